/* Making user namespaces, and mapping their ids. */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sandbox/internal.h"
#include "ux/job.h"

/* Under root, the job's ids map to a range that no account or container manager uses. */
enum {
    SHIFT = 0x70000000,
    RANGE = 0x0ffe0000
};

pid_t namespace_fork(int flags)
{
    return (pid_t)SYS(syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL));
}

static int write_setting(pid_t pid, const char *name, const char *text)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return sandbox_write_file(path, text);
}

static int map(pid_t pid, struct identity inside, struct identity outside, unsigned count)
{
    g_autofree char *users = g_strdup_printf("%u %u %u", inside.uid, outside.uid, count);
    g_autofree char *groups = g_strdup_printf("%u %u %u", inside.gid, outside.gid, count);

    if (count == 1)
        TRY(write_setting(pid, "setgroups", "deny"));
    TRY(write_setting(pid, "uid_map", users));
    return write_setting(pid, "gid_map", groups);
}

int namespace_map_outer(pid_t pid, struct identity user)
{
    const struct identity zero = {0}, shifted = {SHIFT, SHIFT};
    int r = user.uid == 0 ? map(pid, zero, shifted, RANGE) : map(pid, zero, user, 1);

    if (r < 0 && user.uid == 0)
        return ux_remedy(ux_fail(r, "cannot give the job ids of its own"),
                         "root in a container often has too few: run as an ordinary user");
    return r < 0 ? namespace_explain(ux_fail(r, "cannot map the job's ids")) : 0;
}

int namespace_map_inner(pid_t pid, struct identity user, bool root)
{
    const struct identity zero = {0};

    return TRY_AS(map(pid, root || user.uid == 0 ? zero : user, zero, user.uid == 0 ? RANGE : 1),
                  "cannot map the command's ids");
}

int namespace_explain(int code)
{
    static const struct {
        const char *path, *bad, *remedy;
    } settings[] = {
        {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
         "AppArmor restricts user namespaces here: install Uncaged, link its share/uncaged/apparmor"
         " to /etc/apparmor.d/uncaged, and as root run `apparmor_parser -r` on that"},
        {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
         "user namespaces are turned off: as root, run `sysctl "
         "kernel.unprivileged_userns_clone=1`"},
    };

    if (code == -ENOSPC || code == -EUSERS)
        return ux_remedy(code, "the limit on namespaces is reached, or is 0: as root, run `sysctl "
                               "user.max_user_namespaces=10000`");
    if (code != -EPERM && code != -EACCES)
        return code;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *value = NULL;
        if (g_file_get_contents(settings[i].path, &value, NULL, NULL) &&
            strcmp(value, settings[i].bad) == 0)
            return ux_remedy(code, "%s", settings[i].remedy);
    }
    return ux_remedy(code, "something forbids user namespaces, or mounts in them: in a container "
                           "or chroot, allow them or run outside it");
}

/* AppArmor lets the namespace be made, and then denies every capability in it. */
int ux_check_namespaces(void)
{
    pid_t child = namespace_fork(CLONE_NEWUSER | CLONE_NEWNS);
    int status = 0;

    if (child == 0)
        _exit(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ? errno : 0);
    if (child < 0)
        return namespace_explain(ux_fail(child, "cannot make a user namespace"));
    waitpid(child, &status, 0);
    if (status != 0)
        return namespace_explain(ux_fail(WIFEXITED(status) ? -WEXITSTATUS(status) : -EPERM,
                                         "cannot mount in a user namespace"));
    return 0;
}
