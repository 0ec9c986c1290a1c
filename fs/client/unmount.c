/* Unmounting a view, and waiting until its changes are durable. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include "control/reach.h"
#include "fuse/session.h"
#include "sys/mounts.h"
#include "txn/mounts.h"
#include "workspace/workspace.h"

/*
 * Makes the mount point's path canonical. The mount point itself cannot be entered if its server
 * has died.
 */
static int locate(const char *given, char **ret)
{
    g_autofree char *absolute = g_canonicalize_filename(given, NULL);
    g_autofree char *above = g_path_get_dirname(absolute);
    g_autofree char *parent = NULL;

    *ret = realpath(given, NULL);
    if (*ret)
        return 0;
    TRY(ux_path_directory(above, &parent));
    *ret = ux_path_join(parent, ux_path_name(absolute));
    return 0;
}

static int is_served(struct store *store, const char *name, const char *mountpoint)
{
    OWNED(record) record = NULL;

    STORE_LOCK(store);
    TRY(record_get(store, name, &record));
    if (!record || strcmp(record->mountpoint, mountpoint) != 0)
        return false;
    if (record_is_claimed(store, name))
        return true;
    /* A server that has written everything clears the mount point from its record. */
    return ux_remedy(
        ux_refuse(-EIO, "%s is unmounted, but its last changes could not be saved", mountpoint),
        "check the space on the store's disk; `uxfs status %s` shows what is staged", name);
}

/*
 * A view of history has no record. No revision can be removed until its server has released its
 * lock on the mount point, so this waits for that.
 */
static void await_history(const char *mountpoint)
{
    AUTO_FD uncovered = open(mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    for (int tries = 0; uncovered >= 0 && SYS(flock(uncovered, LOCK_EX | LOCK_NB)) == -EWOULDBLOCK;)
        if (!reach_pause(&tries))
            return;
}

/*
 * Has the server write all that is staged. A server of another release does not understand the
 * request, but in every release an fsync in the view waits until the stage is durable.
 */
static int save_view(struct store *store, const char *name, const char *mountpoint)
{
    const int r = reach_sync(store, name);

    if (r == -ENOTRECOVERABLE) /* the view will never save anything more */
        return 0;
    if (r != -EPROTONOSUPPORT)
        return r;
    AUTO_FD view = TRY_AS(SYS(open(mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
                          "cannot open %s", mountpoint);
    syncfs(view);
    return TRY_AS(SYS(fsync(view)), "cannot save the last changes in %s", name);
}

int ux_unmount(const char *mountpoint)
{
    g_autofree char *path = NULL, *name = NULL, *directory = NULL;
    OWNED(ux_workspace) workspace = NULL;
    g_autoptr(GHashTable) mounts = NULL;

    TRY(locate(mountpoint, &path));
    TRY(mounts_read(&mounts));
    if (!txn_parse_mount(g_hash_table_lookup(mounts, path), &name, &directory))
        return ux_remedy(ux_refuse(-EINVAL, "no view is mounted on %s", path),
                         "`uxfs list --all` shows the mount points");

    g_autofree char *store = store_find_by_view(path, directory);
    if (!store)
        return session_unmount(path, false);
    TRY(ux_workspace_open_store(store, &workspace));
    g_clear_pointer(&mounts, g_hash_table_unref);
    TRY(mounts_read(&mounts));
    if (!g_hash_table_contains(mounts, path))
        return 0; /* the view was dead, and opening the workspace unmounted it */
    /* If the stage cannot be written, the server has the only copy of the changes and must stay. */
    if (TRY(is_served(workspace->store, name, path)))
        TRY(save_view(workspace->store, name, path));
    TRY(session_unmount(path, false));
    for (int tries = 0; TRY(is_served(workspace->store, name, path));)
        if (!reach_pause(&tries))
            return ux_remedy(ux_refuse(-EBUSY, "%s is unmounted here, but still served", path),
                             "unmount its bind mounts, and its copies in other mount namespaces");
    await_history(path);
    return 0;
}

static bool is_dead(const char *mountpoint)
{
    struct statfs ignored;
    return SYS(statfs(mountpoint, &ignored)) == -ENOTCONN;
}

/* Opening the workspace unmounts a dead view, but only once its server has fully exited. */
void ux_clear_dead_view(const char *mountpoint)
{
    for (int tries = 0; is_dead(mountpoint);) {
        OWNED(ux_workspace) workspace = NULL;
        if (ux_workspace_find(mountpoint, &workspace) < 0 || !reach_pause(&tries))
            return;
    }
}

int ux_check_fuse(void)
{
    return session_check_device();
}
