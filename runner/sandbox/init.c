/* The job's first process. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "sandbox/internal.h"
#include "ux/job.h"

struct init {
    struct streams streams;
    struct watcher watcher;
    int channel, maker, children;
    pid_t command;
};

/* The command's status, or -EAGAIN while it lasts. */
static int reap(const struct init *init)
{
    int status;

    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (child != init->command)
            continue;
        if (!WIFSTOPPED(status))
            return WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
        channel_send(init->channel, MESSAGE_STOPPED, WSTOPSIG(status));
    }
    return -EAGAIN;
}

static int obey(const struct init *init)
{
    struct message message;

    TRY_AS(channel_receive(init->channel, &message), "the supervisor is gone");
    pid_t group = getpgid(init->command);

    if (message.kind == MESSAGE_RELEASE && message.value)
        streams_give_terminal(&init->streams, group);
    kill(group > 1 ? -group : init->command,
         message.kind == MESSAGE_RELEASE ? SIGCONT : message.value);
    return 0;
}

static void make_socket(struct init *init)
{
    int domain;

    if (ux_socket_receive(init->maker, &domain, sizeof domain, NULL, 0) < 0) {
        fd_close(&init->maker);
        return;
    }
    AUTO_FD fd = SYS(socket(domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    ux_socket_send(init->maker, &fd, sizeof fd, &fd, fd >= 0);
}

/* Until the command ends. Returns its status. */
static int serve(struct init *init)
{
    struct signalfd_siginfo ignored;
    int status;

    while ((status = reap(init)) == -EAGAIN) {
        struct pollfd fds[] = {{.fd = init->children, .events = POLLIN},
                               {.fd = init->channel, .events = POLLIN},
                               {.fd = init->maker, .events = POLLIN},
                               {.fd = init->watcher.listener, .events = POLLIN}};

        TRY_AS(SYS(TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1))),
               "cannot wait for the job");
        if (fds[0].revents)
            TRY_AS(SYS(read(init->children, &ignored, sizeof ignored)), "cannot wait for the job");
        if (fds[1].revents)
            TRY(obey(init));
        if (fds[2].revents)
            make_socket(init);
        if (fds[3].revents)
            watch_answer(&init->watcher);
    }
    return status;
}

static int confine(const struct sandbox_plan *plan, struct identity user, struct init *init)
{
    g_autofree char *resolver = furnish_find_resolver();
    int ready[READY_FDS], pair[2];
    int r = SYS(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));

    if (r < 0)
        return namespace_explain(ux_fail(r, "cannot mount in a user namespace"));
    /* In a session of its own, a job can neither type into the user's terminal nor signal its
     * shell. */
    TRY_AS(SYS(setsid()), "cannot start a session");
    streams_protect(&init->streams);
    TRY(root_enter(plan, user, init->channel));
    /* After root_enter(), whose change of id resets both. */
    TRY_AS(SYS(prctl(PR_SET_PDEATHSIG, SIGKILL)), "cannot tie the job to its supervisor");
    TRY_AS(SYS(prctl(PR_SET_DUMPABLE, 1)), "cannot let init map the command's ids");
    TRY(furnish(plan, resolver, ready));
    TRY_AS(streams_open_terminal(plan, &init->streams, &ready[READY_MASTER]),
           "cannot make the job's terminal");
    TRY_AS(channel_open(pair), "cannot start the job");
    init->maker = pair[0];
    ready[READY_MAKER] = pair[1];
    TRY_AS(channel_open(pair), "cannot start the job");
    init->watcher = (struct watcher){plan->policy, .findings = pair[0]};
    ready[READY_FINDINGS] = pair[1];
    ready[READY_PROCESSES] = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
    TRY(watch_begin(&init->watcher));
    return channel_hand_over(init->channel, ready, READY_FDS);
}

static int confine_and_run(const struct sandbox_plan *plan, struct identity user, struct init *init)
{
    struct message message;
    sigset_t set;

    close_range(STDERR_FILENO + 1, init->channel - 1, 0);
    close_range(init->channel + 1, ~0U, 0);
    TRY_AS(channel_receive(init->channel, &message), "the supervisor is gone");
    TRY(confine(plan, user, init));

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    init->children = TRY_AS(SYS(signalfd(-1, &set, SFD_CLOEXEC)), "cannot wait for the job");
    sigaddset(&set, SIGTTOU); /* or it could not hand on the terminal from the background */
    sigprocmask(SIG_BLOCK, &set, NULL);
    init->command = TRY(command_start(plan, user, &init->streams, &init->watcher, init->channel));
    return serve(init);
}

/* When init exits, the kernel kills the rest of the job, and waits for it. */
void init_run(const struct sandbox_plan *plan, struct identity user, int channel)
{
    struct init init = {.channel = channel};
    int status = confine_and_run(plan, user, &init);

    if (status < 0)
        channel_fail(channel, MESSAGE_FAILED);
    streams_finish(&init.streams);
    channel_send(channel, MESSAGE_EXITED, status);
    _exit(0);
}
