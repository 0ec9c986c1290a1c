/* The job's root: the view, with a few mounts over it. Runs in init. */
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "sandbox/internal.h"
#include "ux/job.h"

const char *const sandbox_private_directories[] = {"/dev", "/proc", "/run", "/sys", "/tmp", NULL};

/* A mount that is ready, and not yet attached. */
struct pending_mount {
    char *path;
    int fd;
};

static const struct {
    const char *path, *type, *options;
    unsigned attributes;
} filesystems[] = {
    {"/proc", "proc", "", MOUNT_PLAIN | MOUNT_ATTR_NOEXEC},
    {"/sys", "sysfs", "", MOUNT_SEALED | MOUNT_ATTR_NOEXEC},
    {"/run", "tmpfs", "mode=755", MOUNT_PLAIN},
    {"/dev", "tmpfs", "mode=755", MOUNT_PLAIN},
    {"/dev/shm", "tmpfs", "mode=1777", MOUNT_PLAIN},
    {"/dev/pts", "devpts", "mode=620,ptmxmode=666", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC},
};

static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                      "/dev/random", "/dev/urandom", "/dev/tty"};

/* Takes FD, which may be an error. Init exits on any error, so nothing here is freed. */
static int add(GArray *mounts, const char *path, int fd)
{
    struct pending_mount added = {g_strdup(path), fd};

    g_array_append_val(mounts, added);
    return fd < 0 ? namespace_explain(ux_fail(fd, "cannot prepare the job's %s", path)) : 0;
}

/* This runs while init still has the user's id on the host, and so can reach what the user can. */
static int take_from_host(const struct sandbox_plan *plan, GArray *mounts)
{
    for (const char *const *bind = plan->binds; *bind; bind++)
        TRY(add(mounts, *bind, sandbox_mount_bind(AT_FDCWD, *bind, MOUNT_SEALED)));
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        TRY(add(mounts, devices[i],
                sandbox_mount_bind(AT_FDCWD, devices[i], MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY)));
    if (plan->uxfs)
        TRY(add(mounts, UX_JOB_UXFS, sandbox_mount_bind(AT_FDCWD, plan->uxfs, MOUNT_SEALED)));
    return 0;
}

static int become_root(struct identity user)
{
    if (user.uid == 0)
        TRY(SYS(setgroups(0, NULL)));
    TRY(SYS(setresgid(0, 0, 0)));
    return SYS(setresuid(0, 0, 0));
}

static int attach_all(int root, GArray *mounts)
{
    EACH_OF (struct pending_mount, each, mounts) {
        TRY_AS(sandbox_mount_attach(root, each->path, each->fd), "cannot mount the job's %s",
               each->path);
        fd_close(&each->fd);
    }
    return 0;
}

static bool is_covered(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(filesystems); i++)
        if (ux_path_below(path, filesystems[i].path))
            return true;
    return false;
}

static int uncover(const char *const *paths, int root, GArray *mounts)
{
    for (const char *const *path = paths; *path; path++) {
        if (!is_covered(*path))
            continue;
        AUTO_FD top = ux_path_open(root, *path + 1, O_PATH);
        TRY(add(mounts, *path, top < 0 ? top : sandbox_mount_bind(top, "", MOUNT_PLAIN)));
    }
    return 0;
}

static int make_private(const struct sandbox_plan *plan, int root, GArray *mounts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(filesystems); i++)
        TRY(add(mounts, filesystems[i].path,
                sandbox_mount_new(filesystems[i].type, filesystems[i].options,
                                  filesystems[i].attributes)));
    /* With the whole host for a workspace, the view has no scratch to keep /tmp in. */
    if (strcmp(plan->committed[0], "/") == 0)
        TRY(add(mounts, "/tmp", sandbox_mount_new("tmpfs", "mode=1777", MOUNT_PLAIN)));
    TRY(uncover(plan->repositories, root, mounts));
    return uncover(plan->committed, root, mounts);
}

static int hand_over(const struct sandbox_plan *plan, int device, int channel)
{
    int fds[UX_SOCKET_FDS] = {device};

    for (size_t i = 0; i < plan->socket_count; i++)
        fds[1 + i] =
            socket(plan->sockets[i][0], plan->sockets[i][1] | SOCK_CLOEXEC, plan->sockets[i][2]);
    return channel_send_fds(channel, fds, 1 + plan->socket_count);
}

static int mount_view(const struct sandbox_plan *plan, struct identity user, int channel)
{
    /* The descriptor belongs to the namespace in which it was opened. */
    AUTO_FD device = TRY_AS(SYS(open("/dev/fuse", O_RDWR | O_CLOEXEC)), "cannot open /dev/fuse");
    g_autofree char *options =
        g_strdup_printf("source=uxfs,subtype=uxfs,fd=%d,rootmode=40000,user_id=0,group_id=0,"
                        "allow_other,default_permissions",
                        device);
    int r = become_root(user);
    AUTO_FD view = r < 0 ? r : sandbox_mount_new("fuse", options, MOUNT_ATTR_NODEV);

    /*
     * The view must be attached somewhere before it becomes the root, and /dev is needed no more.
     */
    r = view < 0 ? view : SYS(move_mount(view, "", AT_FDCWD, "/dev", MOVE_MOUNT_F_EMPTY_PATH));
    if (r < 0)
        return namespace_explain(ux_fail(r, "cannot mount the job's view"));
    TRY(hand_over(plan, fd_take(&device), channel));
    return fd_take(&view);
}

int root_enter(const struct sandbox_plan *plan, struct identity user, int channel)
{
    g_autoptr(GArray) from_host = ux_array_of(struct pending_mount);
    g_autoptr(GArray) private = ux_array_of(struct pending_mount);

    TRY(take_from_host(plan, from_host));
    AUTO_FD root = TRY(mount_view(plan, user, channel));
    mode_t mask = umask(0);

    TRY(make_private(plan, root, private));
    TRY(attach_all(root, private));
    TRY(attach_all(root, from_host));
    TRY_AS(SYS(fchdir(root)), "cannot enter the job's root");
    TRY_AS(SYS(syscall(SYS_pivot_root, ".", ".")), "cannot enter the job's root");
    TRY_AS(SYS(umount2(".", MNT_DETACH)), "cannot let go of the host's root");

    umask(mask);
    return 0;
}
