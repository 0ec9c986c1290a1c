/* Optional set-up: giving a workspace on Btrfs a subvolume of its own. */
#include <btrfsutil.h>
#include <fcntl.h>
#include <stdio.h>

#include "source/snapshot.h"
#include "sys/durable.h"
#include "sys/tree.h"
#include "workspace/workspace.h"

bool ux_is_on_btrfs(const char *path)
{
    return snapshot_is_on_btrfs(path);
}

/* The copy shares all its data with the original, and takes its place in one rename. */
static int copy_and_exchange(int parent, const char *path, const char *spare, uint64_t signature)
{
    g_autofree char *above = g_path_get_dirname(path), *copy = ux_path_join(above, spare);
    const char *name = ux_path_name(path);
    uint64_t now;

    if (btrfs_util_create_subvolume_fd(parent, spare, 0, NULL, NULL) != BTRFS_UTIL_OK)
        return ux_errno();
    TRY(file_tree_copy(parent, name, parent, spare, true));
    TRY(DURABLE(syncfs(parent)));
    TRY(store_expect_copy(path, copy));
    TRY(file_tree_sign(parent, name, true, &now));
    if (now != signature)
        return -ETXTBSY;
    return DURABLE(renameat2(parent, spare, parent, name, RENAME_EXCHANGE));
}

static int convert(const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    g_autofree char *spare = g_strdup_printf(".uxfs-init-%08x", g_random_int());
    AUTO_FD parent =
        TRY_AS(SYS(open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", above);
    uint64_t before, after;
    int r = file_tree_sign(parent, ux_path_name(path), true, &before);

    if (r < 0 || (r = copy_and_exchange(parent, path, spare, before)) < 0) {
        file_tree_remove(parent, spare);
        return ux_remedy(
            ux_fail(r, "cannot make %s a subvolume", path), "%s; or do without: init is optional",
            r == -ETXTBSY ? "stop the programs that are writing in it"
            : r == -EXDEV ? "move the mounts and subvolumes out of it"
                          : "you must own all of it, and be able to write to its parent");
    }
    if (DURABLE(syncfs(parent)) < 0 || file_tree_sign(parent, spare, true, &after) < 0 ||
        after != before || file_tree_remove(parent, spare) < 0)
        ux_notify("the old directory is left as %s/%s: it changed at the last moment, or could "
                  "not be removed",
                  above, spare);
    return 0;
}

static int make_subvolume(struct store *store)
{
    g_autoptr(GPtrArray) records = NULL;

    if (!snapshot_is_on_btrfs(store->workspace))
        return UX_INIT_LIVE;
    if (btrfs_util_is_subvolume(store->workspace) == BTRFS_UTIL_OK)
        return UX_INIT_SUBVOLUME;
    STORE_LOCK(store);
    TRY(record_all(store, &records));
    if (records->len > 0)
        return ux_remedy(ux_refuse(-EBUSY, "%s has open transactions", store->workspace),
                         "commit or abort them first");
    if (ux_path_below(store->path, store->workspace))
        return ux_remedy(ux_refuse(-EBUSY, "%s holds its own store", store->workspace),
                         "do without: init is optional");
    TRY(convert(store->workspace));
    return UX_INIT_CONVERTED;
}

int ux_workspace_init(const char *directory, struct ux_workspace **ret)
{
    OWNED(ux_workspace) workspace = NULL;

    if (SYS(access(directory, F_OK)) == -ENOENT &&
        btrfs_util_create_subvolume(directory, 0, NULL, NULL) != BTRFS_UTIL_OK)
        TRY_AS(SYS(mkdir(directory, 0777)), "cannot create %s", directory);
    TRY(ux_workspace_open(directory, &workspace));
    int kind = TRY(make_subvolume(workspace->store));
    *ret = g_steal_pointer(&workspace);
    return kind;
}
