/*
 * The directory snapshots/R has a snapshot, and `top`, a link to the workspace in it. The link is
 * made last, so it shows that the snapshot is complete.
 */
#include "revision/snapshots.h"

#include <btrfsutil.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "source/snapshot.h"
#include "sys/durable.h"
#include "sys/files.h"

static char *name_folder(uint64_t revision)
{
    return g_strdup_printf("snapshots/%" PRIu64, revision);
}

char *revision_discard(struct store *store, const char *path)
{
    g_autofree char *tree = ux_path_join(path, STORE_SWAPPED),
                    *snapshot = ux_path_join(path, SNAPSHOT_NAME);
    g_autofree char *garbage =
        g_strdup_printf("stages/" STORE_GARBAGE "%08x%08x", g_random_int(), g_random_int());

    if (faccessat(store->fd, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
        return NULL;
    /* The sweep knows how to remove a subvolume only under this name. */
    renameat(store->fd, tree, store->fd, snapshot);
    return DURABLE(renameat(store->fd, path, store->fd, garbage)) == 0 ? g_steal_pointer(&garbage)
                                                                       : NULL;
}

/* A snapshot of an enclosing subvolume would retain files that are not the workspace's. */
bool revision_may_have_snapshot(const struct store *store)
{
    return btrfs_util_is_subvolume(store->workspace) == BTRFS_UTIL_OK &&
           snapshot_is_on_btrfs(store->path);
}

bool revision_take_snapshot(struct store *store, uint64_t revision)
{
    g_autofree char *name = name_folder(revision), *folder = ux_path_join(store->path, name),
                    *reason = NULL;

    /* An earlier commit may have left one, and failed to record its revision. */
    g_free(revision_discard(store, name));
    if (!revision_may_have_snapshot(store))
        return false;
    g_mkdir_with_parents(folder, 0700);

    AUTO_FD directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *top = snapshot_take(store->workspace, directory, &reason);
    if (!*top)
        rmdir(folder);
    return *top && symlinkat(top, directory, "top") == 0 && fsync(directory) == 0;
}

char *revision_snapshot(const struct store *store, uint64_t revision)
{
    g_autofree char *name = name_folder(revision), *folder = ux_path_join(store->path, name),
                    *link = ux_path_join(folder, "top"), *top = g_file_read_link(link, NULL);

    return top ? g_canonicalize_filename(top, folder) : NULL;
}

bool revision_snapshot_is_wide(const struct store *store, uint64_t revision)
{
    g_autofree char *top = revision_snapshot(store, revision);

    return top && btrfs_util_is_subvolume(top) != BTRFS_UTIL_OK;
}

GArray *revision_list_folder(const struct store *store, const char *folder)
{
    GArray *numbers = ux_array_of(uint64_t);
    AUTO_FD fd = ux_path_open(store->fd, folder, O_PATH);
    g_autoptr(GPtrArray) names = NULL;

    if (fd < 0 || file_list(fd, &names) < 0)
        return numbers;
    EACH (const struct listed, listed, names)
        g_array_append_vals(numbers, &(uint64_t){g_ascii_strtoull(listed->name, NULL, 10)}, 1);
    g_array_sort(numbers, ux_compare_uint64);
    return numbers;
}
