/* Making mounts, and attaching them. Errors are left for the caller to describe. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "sandbox/internal.h"

int sandbox_mount_new(const char *type, const char *options, unsigned attributes)
{
    AUTO_FD context = TRY(SYS(fsopen(type, FSOPEN_CLOEXEC)));

    EACH_PIECE (each, options, ",") {
        char *value = strchr(each, '=');
        if (value)
            *value++ = '\0';
        TRY(SYS(
            fsconfig(context, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, each, value, 0)));
    }
    TRY(SYS(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)));
    return SYS(fsmount(context, FSMOUNT_CLOEXEC, attributes));
}

int sandbox_mount_bind(int directory, const char *path, unsigned attributes)
{
    AUTO_FD fd = TRY(SYS(open_tree(
        directory, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH)));
    struct mount_attr wanted = {.attr_set = attributes};

    TRY(SYS(mount_setattr(fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &wanted, sizeof wanted)));
    return fd_take(&fd);
}

/* Opens PATH beneath ROOT, following no link, and makes what is missing of it. */
static int open_mount_point(int root, const char *path, bool directory)
{
    g_autofree char *above = g_path_get_dirname(path);
    int fd =
        ux_path_open(root, ux_path_relative(path, "/"), O_PATH | (directory ? O_DIRECTORY : 0));

    if (fd != -ENOENT)
        return fd;
    AUTO_FD parent = TRY(open_mount_point(root, above, true));
    TRY(directory ? SYS(mkdirat(parent, ux_path_name(path), 0755))
                  : SYS(mknodat(parent, ux_path_name(path), S_IFREG | 0644, 0)));
    return ux_path_open(parent, ux_path_name(path), O_PATH);
}

int sandbox_mount_attach(int root, const char *path, int mount)
{
    struct stat status;

    TRY(SYS(fstat(mount, &status)));
    AUTO_FD point = TRY(open_mount_point(root, path, S_ISDIR(status.st_mode)));
    return SYS(move_mount(mount, "", point, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH));
}
