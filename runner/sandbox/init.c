/* The job's first process, and the start of its command. */
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "sandbox/internal.h"
#include "ux/job.h"

static _Noreturn void fail(int channel, int kind)
{
    channel_send(channel, &(struct message){.kind = kind, .error = *ux_error()}, -1);
    _exit(UX_STATUS_FAILED);
}

static int raise_loopback(void)
{
    AUTO_FD fd = TRY(SYS(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)));
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    return SYS(ioctl(fd, SIOCSIFFLAGS, &request));
}

/* An id other than 0 loses its capabilities at exec, and no_new_privs keeps it from regaining any.
 */
static int prepare_command(const struct sandbox_plan *plan, int channel)
{
    struct message mapped;
    sigset_t none;

    TRY_AS(channel_receive(channel, &mapped, NULL), "the job's init is gone");
    TRY_AS(SYS(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)), "cannot set no_new_privs");
    TRY_AS(SYS(setpgid(0, 0)), "cannot start a process group");
    TRY_AS(SYS(close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC)),
           "cannot close descriptors");
    TRY_AS(SYS(chdir(plan->directory)), "cannot enter %s in the job", plan->directory);
    sigemptyset(&none);
    return TRY_AS(SYS(sigprocmask(SIG_SETMASK, &none, NULL)), "cannot unblock signals");
}

static _Noreturn void run_command(const struct sandbox_plan *plan, int channel)
{
    if (prepare_command(plan, channel) < 0)
        fail(channel, MESSAGE_FAILED);
    environ = (char **)plan->environment;
    execvp(plan->command[0], plan->command);

    int r = ux_fail(ux_errno(), "cannot run %s", plan->command[0]);
    ux_error_advise("%s", r == -ENOENT
                              ? "check its name and PATH; for a command line, use `sh -c`. "
                                "A job's /tmp starts out empty"
                              : "check that it is a program, and that you may run it");
    fail(channel, MESSAGE_EXEC_FAILED);
}

/* Returns once the command has been executed. What went wrong is passed on to the supervisor. */
static pid_t start_command(const struct sandbox_plan *plan, struct identity user, int supervisor)
{
    struct message news;
    int pair[2];

    TRY_AS(SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)),
           "cannot start the command");
    AUTO_FD channel = pair[0];
    pid_t command = namespace_fork(CLONE_NEWUSER | CLONE_NEWNS);

    if (command == 0) {
        close(supervisor);
        close(channel);
        run_command(plan, pair[1]);
    }
    close(pair[1]);
    if (command < 0)
        return namespace_explain(ux_fail(command, "cannot make the command's namespaces"));
    TRY(namespace_map_inner(command, user, plan->root));
    /* Init's memory has the user's whole environment. */
    TRY_AS(SYS(prctl(PR_SET_DUMPABLE, 0)), "cannot protect the job's init");
    TRY_AS(channel_send(channel, &(struct message){.kind = MESSAGE_MAPPED}, -1),
           "cannot start the command");
    if (channel_receive(channel, &news, NULL) == 0) {
        *ux_error() = news.error;
        fail(supervisor, news.kind);
    }
    return command;
}

/* Reaps until COMMAND ends, and returns its status. */
static int supervise(pid_t command, int channel, int children)
{
    struct pollfd fds[] = {{.fd = children, .events = POLLIN}, {.fd = channel, .events = POLLIN}};
    struct signalfd_siginfo ignored;
    struct message message;
    int status;

    for (;;) {
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
            if (ended == command)
                return WIFEXITED(status) ? WEXITSTATUS(status)
                                         : UX_STATUS_SIGNAL + WTERMSIG(status);
        TRY_AS(SYS(TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1))),
               "cannot wait for the job");
        if (fds[0].revents)
            TRY_AS(SYS(read(children, &ignored, sizeof ignored)), "cannot wait for the job");
        if (fds[1].revents) {
            TRY_AS(channel_receive(channel, &message, NULL), "the supervisor is gone");
            if (kill(-command, message.value) < 0)
                kill(command, message.value);
        }
    }
}

static int confine_and_run(const struct sandbox_plan *plan, struct identity user, int channel)
{
    struct message mapped;
    sigset_t child;

    close_range(STDERR_FILENO + 1, channel - 1, 0);
    close_range(channel + 1, ~0U, 0);
    TRY_AS(channel_receive(channel, &mapped, NULL), "the supervisor is gone");
    /* With no controlling terminal, a job can neither type into the user's nor signal its shell. */
    TRY_AS(SYS(setsid()), "cannot start a session");
    TRY(root_enter(plan, user, channel));
    /* After root_enter(), whose change of id resets both. */
    TRY_AS(SYS(prctl(PR_SET_PDEATHSIG, SIGKILL)), "cannot tie the job to its supervisor");
    TRY_AS(SYS(prctl(PR_SET_DUMPABLE, 1)), "cannot let init map the command's ids");
    TRY_AS(raise_loopback(), "cannot bring up the job's loopback");

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    AUTO_FD children = TRY_AS(SYS(signalfd(-1, &child, SFD_CLOEXEC)), "cannot wait for the job");
    return supervise(TRY(start_command(plan, user, channel)), channel, children);
}

/* When init exits, the kernel kills the rest of the job, and waits for it. */
void init_run(const struct sandbox_plan *plan, struct identity user, int channel)
{
    int status = confine_and_run(plan, user, channel);

    if (status < 0)
        fail(channel, MESSAGE_FAILED);
    channel_send(channel, &(struct message){.kind = MESSAGE_EXITED, .value = status}, -1);
    _exit(0);
}
