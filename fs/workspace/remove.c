/* Removing a store. */
#include <btrfsutil.h>
#include <fcntl.h>
#include <sys/file.h>

#include "store/binding.h"
#include "store/clean_guard.h"
#include "store/folder.h"
#include "store/record.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "sys/locks.h"
#include "sys/tree.h"

enum {
    SNAPSHOT_DEPTH = 4 /* no snapshot is deeper in a store */
};

static int check_nothing_is_open(const struct ux_store *chosen)
{
    g_autoptr(GPtrArray) records = NULL, pending = NULL;
    OWNED(store) store = NULL;

    int r = store_open(chosen->path, NULL, &store);

    r = r ?: record_all(store, &records) ?: catalog_all(store, CATALOG_PENDING, &pending);
    if (!records || !pending)
        return ux_remedy(r, "--force removes it unread");
    if (records->len + pending->len == 0)
        return 0;
    return ux_remedy(ux_refuse(-EBUSY, "the store %s has %s", chosen->name,
                               records->len ? "transactions that were never committed"
                                            : "commits that a source has yet to get"),
                     "`uxfs stores adopt` gives them to a directory; --force destroys them");
}

static int check_unwanted(const struct ux_store *store)
{
    g_autofree char *catalog = ux_path_join(store->path, "catalog");
    AUTO(binding_clear) struct binding binding = binding_read(store->path);

    if (store->state == UX_STORE_PRESENT || store->state == UX_STORE_MOVED)
        return ux_remedy(ux_refuse(-EBUSY, "the store %s belongs to %s, which is still there",
                                   store->name, store->workspace),
                         "--force destroys its history and its transactions all the same");
    return g_strcmp0(*binding.identities, BINDING_REMOVED) == 0 || access(catalog, F_OK) < 0
               ? 0
               : check_nothing_is_open(store);
}

/*
 * Deletes the snapshots below DIRECTORY. A snapshot that this user may not delete is made writable,
 * so that it can be removed like any other tree.
 */
static void delete_snapshots(int directory, unsigned depth)
{
    g_autoptr(GPtrArray) names = NULL;

    if (depth == 0 || file_list(directory, &names) < 0)
        return;
    EACH (const struct listed, listed, names) {
        AUTO_FD fd = file_open_on_mount(directory, listed->name, O_RDONLY | O_DIRECTORY);

        if (fd < 0)
            continue;
        if (btrfs_util_is_subvolume_fd(fd) != BTRFS_UTIL_OK) {
            delete_snapshots(fd, depth - 1);
            continue;
        }
        btrfs_util_set_subvolume_read_only_fd(fd, false);
        btrfs_util_delete_subvolume_fd(directory, listed->name, 0);
    }
}

/* Removes what a sweeper in the background may be removing too. The sweeper takes the same locks.
 */
static int remove_garbage(int store)
{
    AUTO_FD stages = ux_path_open(store, "stages", O_RDONLY | O_DIRECTORY);
    g_autoptr(GPtrArray) names = NULL;

    if (stages < 0 || file_list(stages, &names) < 0)
        return 0;
    EACH (const struct listed, listed, names) {
        AUTO_FD garbage = ux_path_open(stages, listed->name, O_RDONLY | O_DIRECTORY);

        if (g_str_has_prefix(listed->name, STORE_GARBAGE) && flock(garbage, LOCK_EX) == 0) {
            delete_snapshots(garbage, 1);
            TRY(file_tree_remove(stages, listed->name));
        }
    }
    return 0;
}

/*
 * The store is first marked as removed, and the mark is deleted last, so that no workspace uses a
 * store that is partly gone.
 */
static int destroy(const char *path, int directory)
{
    static const char *const last[] = {"identity", ".git", NULL};
    g_autofree char *outside = clean_guard_outside(path);
    g_autoptr(GPtrArray) names = NULL;

    /* On a full disk the mark cannot be written, but the removal must still go ahead. */
    const int r = binding_write_identities(path, (const char *const[]){BINDING_REMOVED, NULL});
    TRY(r == -ENOSPC ? 0 : r);
    TRY(remove_garbage(directory));
    delete_snapshots(directory, SNAPSHOT_DEPTH);
    TRY(file_list(directory, &names));
    EACH (const struct listed, listed, names)
        if (!g_strv_contains(last, listed->name))
            TRY(file_tree_remove(directory, listed->name));
    TRY(DURABLE(fsync(directory)));
    return file_tree_remove_path(outside);
}

int ux_store_remove(const struct ux_store *store, bool is_forced)
{
    g_autofree char *entry = store_folder_entry(store->name);
    g_autofree char *listed = folder_resolve(store->name, NULL);

    TRY(is_forced ? 0 : check_unwanted(store));
    store_await_background(store->path);
    AUTO_FD directory = TRY_AS(SYS(open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
                               "cannot open the store %s", store->path);
    AUTO_FD lock = ux_path_open(directory, "lock", O_RDWR);
    if ((lock >= 0 && file_lock_patiently(lock, LOCK_EX) < 0) || store_is_served(store->path))
        return ux_remedy(ux_refuse(-EBUSY, "the store %s is in use", store->name),
                         "unmount its views, and wait for its jobs to end");

    const int r = destroy(store->path, directory);
    if (r < 0)
        return ux_remedy(ux_fail(r, "cannot remove all of %s", store->path),
                         "mend the cause, and remove it again");
    if (g_strcmp0(listed, store->path) == 0) {
        unlink(entry);
        folder_index_drop(NULL, store->name);
    }
    return 0;
}
