/* What makes the job's private directories look like a machine's. Runs in init, inside the root. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sandbox/internal.h"
#include "ux/job.h"

#define HOSTS "/run/uxfs/hosts"

static const struct {
    const char *path, *target;
} links[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

int sandbox_write_file(const char *path, const char *text)
{
    AUTO_FD fd = TRY(SYS(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644)));
    return MIN(SYS((int)write(fd, text, strlen(text))), 0);
}

static int make_file(const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path);

    return TRY_AS(SYS(g_mkdir_with_parents(directory, 0755)) ?: sandbox_write_file(path, text),
                  "cannot make %s in the job", path);
}

static int cover(const char *path, const char *with)
{
    AUTO_FD mount = TRY(sandbox_mount_bind(AT_FDCWD, with, MOUNT_SEALED));
    return SYS(
        move_mount(mount, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS));
}

static int make_helper(GBytes *executable)
{
    size_t size;
    const void *bytes = g_bytes_get_data(executable, &size);
    AUTO_FD fd = TRY(SYS(open(UX_JOB_HELPER, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755)));

    TRY((size_t)TRY(SYS(write(fd, bytes, size))) == size ? 0 : -ENOSPC);
    return cover(UX_JOB_HELPER, UX_JOB_HELPER);
}

char *populate_find_resolver(void)
{
    g_autofree char *path = realpath("/etc/resolv.conf", NULL);
    return path && ux_path_below(path, "/run") ? g_steal_pointer(&path) : NULL;
}

static int make_files(const struct sandbox_plan *plan, const char *resolver, int ready[READY_FDS])
{
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        TRY_AS(SYS(symlink(links[i].target, links[i].path)), "cannot make %s", links[i].path);
    TRY_AS(SYS(g_mkdir_with_parents(SANDBOX_BIN, 0755))
               ?: SYS(g_mkdir_with_parents("/run/lock", 01777)),
           "cannot populate the job's /run");
    if (plan->uxfs && plan->root)
        TRY_AS(SYS(symlink("uxfs", SANDBOX_BIN "/sudo")), "cannot make the job's sudo");
    if (plan->helper)
        TRY_AS(make_helper(plan->helper), "cannot make %s", UX_JOB_HELPER);
    if (resolver)
        TRY(make_file(resolver, "nameserver 127.0.0.53\n"));
    for (const char *const *file = plan->files; file && *file; file += 2)
        TRY(make_file(file[0], file[1]));
    if (plan->hosts) {
        TRY(make_file(HOSTS, plan->hosts));
        TRY_AS(cover("/etc/hosts", HOSTS), "cannot mount the job's /etc/hosts");
    }
    if (plan->defers_units)
        TRY_AS(SYS(g_mkdir_with_parents("/run/systemd/system", 0755)),
               "cannot populate the job's /run");
    ready[READY_AGENT] = plan->agent ? TRY_AS(ux_socket_listen(SANDBOX_AGENT, SOCK_STREAM),
                                              "cannot forward the ssh agent")
                                     : -1;
    ready[READY_REQUESTS] = TRY_AS(ux_socket_listen(SANDBOX_REQUESTS, SOCK_SEQPACKET),
                                   "cannot listen for the job's requests");
    return 0;
}

int populate_root(const struct sandbox_plan *plan, const char *resolver, int ready[READY_FDS])
{
    mode_t mask = umask(0);
    int r = make_files(plan, resolver, ready);

    umask(mask);
    TRY(r);
    /* The command has no capability over its network namespace, and may want port 80. */
    TRY_AS(sandbox_write_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0"),
           "cannot open the job's low ports");
    return TRY_AS(cover("/proc/sys", "/proc/sys"), "cannot make /proc/sys read-only");
}
