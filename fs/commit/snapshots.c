/* snapshots/R has a snapshot, and last of all `top`: a link to the workspace in it. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "commit/revision.h"
#include "source/snapshot.h"

char *revision_snapshot_folder(const struct store *store, uint64_t revision)
{
    return g_strdup_printf("%s/snapshots/%" PRIu64, store->path, revision);
}

void revision_discard(struct store *store, const char *folder, uint64_t revision)
{
    g_autofree char *path = g_strdup_printf("%s/%" PRIu64, folder, revision);
    g_autofree char *tree = ux_path_join(path, SWAP_KEPT),
                    *snapshot = ux_path_join(path, SNAPSHOT_NAME);
    g_autofree char *garbage =
        g_strdup_printf("stages/" STORE_GARBAGE "%08x%08x", g_random_int(), g_random_int());

    renameat(store->fd, tree, store->fd, snapshot); /* which the sweep knows how to remove */
    (void)DURABLE(renameat(store->fd, path, store->fd, garbage));
}

bool revision_take_snapshot(struct store *store, uint64_t revision, char **why_not)
{
    g_autofree char *folder = revision_snapshot_folder(store, revision), *reason = NULL;

    if (!snapshot_is_on_btrfs(store->workspace))
        return false;
    revision_discard(store, "snapshots", revision); /* of a commit that was then rolled back */
    g_mkdir_with_parents(folder, 0700);

    AUTO_FD directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *top = snapshot_take(store->workspace, directory, &reason);
    if (why_not)
        *why_not = g_steal_pointer(&reason);
    if (!*top)
        rmdir(folder);
    return *top && symlinkat(top, directory, "top") == 0 && fsync(directory) == 0;
}

char *revision_snapshot(const struct store *store, uint64_t revision)
{
    g_autofree char *folder = revision_snapshot_folder(store, revision),
                    *link = ux_path_join(folder, "top");
    g_autofree char *top = g_file_read_link(link, NULL);

    return top ? g_strdup_printf("../../snapshots/%" PRIu64 "/%s", revision, top) : NULL;
}
