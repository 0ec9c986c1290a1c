/* The job's root: the view, with a few mounts over it. Runs in init. */
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "sandbox/internal.h"

enum {
    PLAIN = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
    SEALED = PLAIN | MOUNT_ATTR_RDONLY,
};

const char *const sandbox_private_directories[] = {"/dev", "/proc", "/run", "/sys", "/tmp", NULL};

/* A mount that is ready, and not yet attached. */
struct graft {
    char *path;
    int fd;
};

static const struct {
    const char *path, *type, *options;
    unsigned attributes;
} filesystems[] = {
    {"/proc", "proc", "", PLAIN | MOUNT_ATTR_NOEXEC},
    {"/sys", "sysfs", "", SEALED | MOUNT_ATTR_NOEXEC},
    {"/run", "tmpfs", "mode=755", PLAIN},
    {"/dev", "tmpfs", "mode=755", PLAIN},
    {"/dev/shm", "tmpfs", "mode=1777", PLAIN},
    {"/dev/pts", "devpts", "mode=620,ptmxmode=666", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC},
};

static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                      "/dev/random", "/dev/urandom", "/dev/tty"};

static const struct {
    const char *path, *target;
} links[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

static int new_filesystem(const char *type, const char *options, unsigned attributes)
{
    AUTO_FD context = TRY(SYS(fsopen(type, FSOPEN_CLOEXEC)));
    g_auto(GStrv) settings = g_strsplit(options, ",", -1);

    for (char **each = settings; *each; each++) {
        char *value = strchr(*each, '=');
        if (value)
            *value++ = '\0';
        TRY(SYS(
            fsconfig(context, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, *each, value, 0)));
    }
    TRY(SYS(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)));
    return SYS(fsmount(context, FSMOUNT_CLOEXEC, attributes));
}

static int new_bind(int directory, const char *path, unsigned attributes)
{
    AUTO_FD fd = TRY(SYS(open_tree(
        directory, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH)));
    struct mount_attr wanted = {.attr_set = attributes};

    TRY(SYS(mount_setattr(fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &wanted, sizeof wanted)));
    return fd_take(&fd);
}

/* Takes FD, which may be an error. Init exits on any, so nothing here is freed. */
static int add(GArray *grafts, const char *path, int fd)
{
    struct graft graft = {g_strdup(path), fd};

    g_array_append_val(grafts, graft);
    return fd < 0 ? namespace_explain(ux_fail(fd, "cannot prepare the job's %s", path)) : 0;
}

/* While init still has the user's id on the host, and so can reach what the user can. */
static int take_from_host(const struct sandbox_plan *plan, GArray *grafts)
{
    for (const char *const *bind = plan->binds; *bind; bind++)
        TRY(add(grafts, *bind, new_bind(AT_FDCWD, *bind, SEALED)));
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        TRY(add(grafts, devices[i],
                new_bind(AT_FDCWD, devices[i], MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY)));
    if (plan->uxfs)
        TRY(add(grafts, SANDBOX_BIN "/uxfs", new_bind(AT_FDCWD, plan->uxfs, SEALED)));
    return 0;
}

static int become_root(struct identity user)
{
    if (user.uid == 0)
        TRY(SYS(setgroups(0, NULL)));
    TRY(SYS(setresgid(0, 0, 0)));
    return SYS(setresuid(0, 0, 0));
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

static int attach(int root, const struct graft *graft)
{
    struct stat status;

    TRY(SYS(fstat(graft->fd, &status)));
    AUTO_FD point = TRY(open_mount_point(root, graft->path, S_ISDIR(status.st_mode)));
    return SYS(
        move_mount(graft->fd, "", point, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH));
}

static int attach_all(int root, GArray *grafts)
{
    for (unsigned i = 0; i < grafts->len; i++) {
        struct graft *graft = &g_array_index(grafts, struct graft, i);
        TRY_AS(attach(root, graft), "cannot mount the job's %s", graft->path);
        fd_close(&graft->fd);
    }
    return 0;
}

static int make_private(const struct sandbox_plan *plan, int root, GArray *grafts)
{
    bool covered = false;

    for (size_t i = 0; i < G_N_ELEMENTS(filesystems); i++) {
        TRY(add(grafts, filesystems[i].path,
                new_filesystem(filesystems[i].type, filesystems[i].options,
                               filesystems[i].attributes)));
        covered |= ux_path_below(plan->workspace, filesystems[i].path) != NULL;
    }
    /* With the whole host for a workspace, the view has no scratch to keep /tmp in. */
    if (strcmp(plan->workspace, "/") == 0)
        TRY(add(grafts, "/tmp", new_filesystem("tmpfs", "mode=1777", PLAIN)));
    if (!covered)
        return 0;
    AUTO_FD workspace = ux_path_open(root, plan->workspace + 1, O_PATH);
    return add(grafts, plan->workspace, workspace < 0 ? workspace : new_bind(workspace, "", PLAIN));
}

static int mount_view(struct identity user, int channel)
{
    /* The descriptor belongs to the namespace in which it was opened. */
    AUTO_FD device = TRY_AS(SYS(open("/dev/fuse", O_RDWR | O_CLOEXEC)), "cannot open /dev/fuse");
    g_autofree char *options =
        g_strdup_printf("source=uxfs,subtype=uxfs,fd=%d,rootmode=40000,user_id=0,group_id=0,"
                        "allow_other,default_permissions",
                        device);
    int r = become_root(user);
    AUTO_FD view = r < 0 ? r : new_filesystem("fuse", options, MOUNT_ATTR_NODEV);

    /* It has to hang somewhere until it is the root, and nothing more is needed from /dev. */
    r = view < 0 ? view : SYS(move_mount(view, "", AT_FDCWD, "/dev", MOVE_MOUNT_F_EMPTY_PATH));
    if (r < 0)
        return namespace_explain(ux_fail(r, "cannot mount the job's view"));
    TRY_AS(channel_send(channel, &(struct message){.kind = MESSAGE_MOUNTED}, device),
           "cannot hand over the job's view");
    return fd_take(&view);
}

int root_enter(const struct sandbox_plan *plan, struct identity user, int channel)
{
    g_autoptr(GArray) from_host = g_array_new(false, false, sizeof(struct graft));
    g_autoptr(GArray) private = g_array_new(false, false, sizeof(struct graft));
    int r = SYS(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));

    if (r < 0)
        return namespace_explain(ux_fail(r, "cannot mount in a user namespace"));
    TRY(take_from_host(plan, from_host));
    AUTO_FD root = TRY(mount_view(user, channel));
    mode_t mask = umask(0);

    TRY(make_private(plan, root, private));
    TRY(attach_all(root, private));
    TRY(attach_all(root, from_host));
    TRY_AS(SYS(fchdir(root)), "cannot enter the job's root");
    TRY_AS(SYS(syscall(SYS_pivot_root, ".", ".")), "cannot enter the job's root");
    TRY_AS(SYS(umount2(".", MNT_DETACH)), "cannot let go of the host's root");
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        TRY_AS(SYS(symlink(links[i].target, links[i].path)), "cannot make %s", links[i].path);
    umask(mask);
    return 0;
}
