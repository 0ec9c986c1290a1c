/* The start of the job's command. Runs in init, and in its child. */
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "sandbox/internal.h"

/*
 * A user id other than 0 loses its capabilities at exec, and no_new_privs keeps it from regaining
 * any.
 */
static int prepare(const struct sandbox_plan *plan, int channel)
{
    struct message mapped;
    sigset_t none;

    TRY_AS(SYS(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)), "cannot set no_new_privs");
    TRY_AS(SYS(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter_calls)),
           "cannot filter the job's system calls");
    TRY_AS(SYS(close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC)),
           "cannot close descriptors");
    TRY_AS(channel_receive(channel, &mapped), "the job's init is gone");
    TRY_AS(SYS(chdir(plan->directory)), "cannot enter %s in the job", plan->directory);
    sigemptyset(&none);
    return TRY_AS(SYS(sigprocmask(SIG_SETMASK, &none, NULL)), "cannot unblock signals");
}

static _Noreturn void run(const struct sandbox_plan *plan, int channel)
{
    if (prepare(plan, channel) < 0)
        channel_fail(channel, MESSAGE_FAILED);
    environ = (char **)plan->environment;
    execvp(plan->command[0], plan->command);

    int r = ux_fail(ux_errno(), "cannot run %s", plan->command[0]);
    ux_error_advise("%s", r == -ENOENT
                              ? "check its name and PATH; for a command line, use `sh -c`. "
                                "A job's /tmp starts out empty"
                              : "check that it is a program, and that you may run it");
    channel_fail(channel, MESSAGE_EXEC_FAILED);
}

/* Init must answer the watcher meanwhile, since the command's own exec is a watched call. */
static void watch_until_readable(const struct watcher *watcher, int channel)
{
    struct pollfd fds[] = {{.fd = channel, .events = POLLIN},
                           {.fd = watcher->listener, .events = POLLIN}};

    while (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) > 0 && !fds[0].revents)
        watch_answer(watcher);
}

/*
 * The child prepares itself while the supervisor does, and executes the command once the supervisor
 * has released it. Init has one thread, so its child may allocate.
 */
pid_t command_start(const struct sandbox_plan *plan, struct identity user,
                    const struct streams *streams, const struct watcher *watcher, int supervisor)
{
    struct message message;
    int pair[2];

    TRY_AS(channel_open(pair), "cannot start the command");
    AUTO_FD channel = pair[0];
    pid_t command = namespace_fork(CLONE_NEWUSER | CLONE_NEWNS);

    if (command == 0) {
        close(supervisor);
        close(channel);
        run(plan, pair[1]);
    }
    close(pair[1]);
    if (command < 0)
        return namespace_explain(ux_fail(command, "cannot make the command's namespaces"));
    TRY(namespace_map_inner(command, user, plan->root));
    TRY_AS(SYS(setpgid(command, command)), "cannot start a process group");
    /* Init's memory has the user's whole environment. */
    TRY_AS(SYS(prctl(PR_SET_DUMPABLE, 0)), "cannot protect the job's init");
    TRY_AS(channel_receive(supervisor, &message), "the supervisor is gone");
    if (message.value)
        streams_give_terminal(streams, command);
    channel_send(channel, MESSAGE_MAPPED, 0);
    watch_until_readable(watcher, channel);
    if (channel_receive(channel, &message) == 0) {
        *ux_error() = message.error;
        channel_fail(supervisor, message.kind);
    }
    return command;
}
