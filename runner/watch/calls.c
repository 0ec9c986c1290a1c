/* Installs the seccomp filter, and answers its notifications. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "ux/error.h"
#include "ux/job.h"
#include "watch/internal.h"

static int install(unsigned flags)
{
    return (int)SYS(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &filter_watched));
}

/* Linux before 5.19 lacks this flag, so there a signal can interrupt a call while it is judged. */
int watch_begin(struct watcher *watcher)
{
    TRY_AS(SYS(getrandom(&watcher->pass, sizeof watcher->pass, 0)), "cannot watch the job");

    int fd = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);

    watcher->judged = g_hash_table_new(NULL, NULL);
    stat(UX_JOB_UXFS, &watcher->own[0]);
    stat(UX_JOB_HELPER, &watcher->own[1]);
    watcher->listener = fd == -EINVAL ? install(0) : fd;
    if (watcher->listener < 0)
        return ux_remedy(ux_fail(watcher->listener, "cannot watch the job's system calls"), "%s",
                         watcher->listener == -EBUSY
                             ? "run it outside the sandbox that watches uxrun's own"
                             : "the kernel needs CONFIG_SECCOMP_FILTER");
    return 0;
}

static const char *name_of(const struct seccomp_data *call)
{
    const struct watched_call *known = watched_calls;

    while (known->name && (known->architecture != call->arch || known->number != call->nr))
        known++;
    return known->name ?: "unknown";
}

/*
 * A call that no job may make fails with ENOSYS, as on a kernel without it, so programs fall back.
 */
static int judge(const struct watcher *watcher, const struct seccomp_notif *call)
{
    const char *name = name_of(&call->data);

    if (strcmp(name, "setns") == 0 && call->data.args[2] == watcher->pass) {
        if ((int)call->data.args[0] == WATCH_NO_NAMESPACE)
            g_hash_table_add(watcher->judged, GUINT_TO_POINTER(call->pid));
        return 0;
    }
    if (g_str_has_prefix(name, "execve"))
        return ux_refuses(watch_judge_program(watcher, call, strcmp(name, "execveat") == 0))
                   ? -EACCES
                   : 0;

    struct ux_event event = {UX_EVENT_SYSCALL, name,
                             .ruling = ux_policy_on_name(watcher->policy, UX_SYSCALL, name)};
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", call->pid),
                    *program = g_file_read_link(link, NULL);
    event.detail = program;
    event.is_quiet = ux_is_built_in(event.ruling) && event.ruling.verdict == UX_BLOCK;
    watch_send_finding(watcher->findings, &event);
    if (!ux_refuses(event.ruling.verdict))
        return 0;
    return ux_is_built_in(event.ruling) && strcmp(name, "TIOCSTI") != 0 ? -ENOSYS : -EPERM;
}

void watch_answer(const struct watcher *watcher)
{
    struct seccomp_notif call = {0};

    if (ioctl(watcher->listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return; /* its caller was killed */

    struct seccomp_notif_resp response = {.id = call.id, .error = judge(watcher, &call)};
    response.flags = response.error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(watcher->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
