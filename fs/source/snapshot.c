#include "source/snapshot.h"

#include <btrfsutil.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "sys/attr.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"

enum {
    SUBVOLUME_ROOT_INODE = 256
};

bool snapshot_is_on_btrfs(const char *path)
{
    struct statfs filesystem;
    return statfs(path, &filesystem) == 0 && filesystem.f_type == BTRFS_SUPER_MAGIC;
}

/*
 * Finds the top of WORKSPACE's subvolume. -ENOENT if the mount shows only a part of the subvolume.
 */
static int find_subvolume(const char *workspace, char **ret)
{
    g_autofree char *path = g_strdup(workspace);
    struct place start, here;
    struct attr attr;

    TRY(attr_read(AT_FDCWD, path, &attr, &start));
    while (attr.ino != SUBVOLUME_ROOT_INODE) {
        g_autofree char *child = g_steal_pointer(&path);

        path = g_path_get_dirname(child);
        TRY(attr_read(AT_FDCWD, path, &attr, &here));
        if (!place_equal(start, here) || strcmp(path, child) == 0)
            return -ENOENT;
    }
    *ret = g_steal_pointer(&path);
    return 0;
}

static int take(const char *workspace, int directory, char **ret)
{
    g_autofree char *subvolume = NULL;

    TRY(find_subvolume(workspace, &subvolume));
    AUTO_FD fd = TRY(SYS(open(subvolume, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    if (btrfs_util_create_snapshot_fd2(fd, directory, SNAPSHOT_NAME,
                                       BTRFS_UTIL_CREATE_SNAPSHOT_READ_ONLY, NULL,
                                       NULL) != BTRFS_UTIL_OK)
        return ux_errno();
    *ret = ux_path_join(SNAPSHOT_NAME, ux_path_relative(workspace, subvolume));
    return 0;
}

static const char *explain(int code)
{
    switch (code) {
    case -EPERM:
    case -EACCES:
        return "its subvolume is someone else's; `uxfs init` gives it one of its own";
    case -ETXTBSY:
        return "its subvolume has a swap file; `uxfs init` gives it one of its own";
    case -ENOENT:
        return "the top of its subvolume is not mounted; `uxfs init` gives it one of its own";
    case -EXDEV:
    case -ENOTTY:
        return "its store is on another filesystem; set UXFS_STORE to a folder on the same one";
    default:
        return strerror(-code);
    }
}

char *snapshot_take(const char *workspace, int directory, char **why_not)
{
    char *path = NULL;
    int r = snapshot_is_on_btrfs(workspace) ? take(workspace, directory, &path) : 0;

    *why_not = g_strdup(r < 0 ? explain(r) : "");
    return path ?: g_strdup("");
}

static int make_writable(int directory)
{
    AUTO_FD fd = TRY(ux_path_open(directory, SNAPSHOT_NAME, O_RDONLY | O_DIRECTORY));
    return btrfs_util_set_subvolume_read_only_fd(fd, false) ? ux_errno() : 0;
}

int snapshot_delete(int directory)
{
    if (SYS(faccessat(directory, SNAPSHOT_NAME, F_OK, 0)) == -ENOENT)
        return 0;
    if (btrfs_util_delete_subvolume_fd(directory, SNAPSHOT_NAME, 0) == BTRFS_UTIL_OK)
        return 0;
    /* With the mount option user_subvol_rm_allowed, an owner may delete a writable snapshot. */
    TRY(make_writable(directory));
    return btrfs_util_delete_subvolume_fd(directory, SNAPSHOT_NAME, 0) ? ux_errno() : 0;
}

int snapshot_set_aside(int directory)
{
    g_autofree char *id = g_uuid_string_random();

    return snapshot_delete(directory) == 0 ? 0
                                           : SYS(renameat(directory, SNAPSHOT_NAME, directory, id));
}
