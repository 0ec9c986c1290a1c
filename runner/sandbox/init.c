/* The job's first process. It sets up the confinement, starts the command, and reaps the job. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "sandbox/internal.h"
#include "ux/announce.h"
#include "ux/job.h"

/* Milliseconds that leftover processes have before SIGTERM, and then before SIGKILL. */
enum {
    GRACE = 3000,
    GRACE_AFTER_TERM = 2000,
    GRACE_AFTER_STOP = 3000,
    GC_CHECK = 200, /* between checks of whether git's gc still runs */
};

/* Milliseconds between write-backs to the view of what programs changed through mappings. */
enum {
    WRITE_BACK = 3000
};

struct init {
    struct streams streams;
    struct watcher watcher;
    struct nested nested;
    int channel, socket_factory, signals, spawner, announcer;
    pid_t command;    /* or 0 if the job has none */
    bool is_stopping; /* the user has asked to end the job */
    int status;       /* the command's exit status, or -1 while it runs */
    bool is_alone;    /* no other process is left */
    bool is_hurried;  /* the wait for leftover processes is to end now */
};

/* Every process of the job descends from init, so it is alone once it has no child. */
static void reap(struct init *init)
{
    int status;
    pid_t child;

    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0) {
        if (child != init->command || init->status >= 0)
            continue;
        if (WIFSTOPPED(status))
            channel_send_news(init->channel,
                              &(struct sandbox_news){SANDBOX_STOPPED, WSTOPSIG(status)});
        else
            init->status =
                WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
    }
    init->is_alone = child < 0;
}

static void signal_leftovers(struct init *init, int number)
{
    if (number == SIGTERM) {
        kill(-1, SIGTERM);
        kill(-1, SIGCONT);
    } else if (number == SIGINT || number == SIGQUIT) {
        channel_send_news(init->channel, &(struct sandbox_news){SANDBOX_INTERRUPTED, number});
    }
    init->is_hurried |= number == SIGINT || number == SIGQUIT || number == SIGKILL;
}

static int handle_message(struct init *init)
{
    struct message message;

    TRY_AS(channel_receive(init->channel, &message), "the supervisor is gone");
    init->is_stopping |= message.kind == MESSAGE_STOP;
    if (message.kind == MESSAGE_STOP || !init->command)
        return 0;
    if (init->status >= 0) {
        if (message.kind == MESSAGE_SIGNAL)
            signal_leftovers(init, message.value);
        return 0;
    }

    pid_t group = getpgid(init->command);
    if (message.kind == MESSAGE_RELEASE && message.value)
        streams_give_terminal(&init->streams, group);
    kill(group > 1 ? -group : init->command,
         message.kind == MESSAGE_RELEASE ? SIGCONT : message.value);
    return 0;
}

/* Only the terminal's signals count, and not those that a process of the job sends. */
static int take_signal(struct init *init)
{
    struct signalfd_siginfo info;

    TRY_AS(SYS(read(init->signals, &info, sizeof info)), "cannot wait for the job");
    if (init->status >= 0 && info.ssi_code == SI_KERNEL)
        signal_leftovers(init, (int)info.ssi_signo);
    return 0;
}

static void make_socket(struct init *init)
{
    int domain;

    if (ux_socket_receive(init->socket_factory, &domain, sizeof domain, NULL, 0) < 0) {
        fd_close(&init->socket_factory);
        return;
    }
    AUTO_FD fd = SYS(socket(domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    ux_socket_send(init->socket_factory, &fd, sizeof fd, &fd, fd >= 0);
}

/* Waits for MILLISECONDS at most, or -1, and answers what has come. */
static int serve(struct init *init, int milliseconds)
{
    struct pollfd fds[] = {{.fd = init->signals, .events = POLLIN},
                           {.fd = init->channel, .events = POLLIN},
                           {.fd = init->socket_factory, .events = POLLIN},
                           {.fd = init->watcher.listener, .events = POLLIN},
                           {.fd = init->spawner, .events = POLLIN},
                           {.fd = init->announcer, .events = POLLIN}};

    TRY_AS(SYS(TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), milliseconds))),
           "cannot wait for the job");
    if (fds[0].revents)
        TRY(take_signal(init));
    if (fds[1].revents)
        TRY(handle_message(init));
    if (fds[2].revents)
        make_socket(init);
    if (fds[3].revents)
        watch_answer(&init->watcher);
    if (fds[4].revents && !monitor_start(init->spawner, &init->nested, &init->watcher))
        fd_close(&init->spawner);
    if (fds[5].revents && !ux_announce_serve(init->announcer, "/"))
        fd_close(&init->announcer);
    reap(init);
    return 0;
}

/*
 * Meanwhile writes back mapped pages. The kernel would take half a minute to do so, and a
 * checkpoint would lack those writes.
 */
static int await_command(struct init *init)
{
    int64_t due = g_get_monotonic_time() / 1000 + WRITE_BACK;
    AUTO_FD root = -1;

    while (init->status < 0 && !init->is_stopping) {
        const int64_t now = g_get_monotonic_time() / 1000;

        if (now >= due) {
            root = root < 0 ? open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : root;
            syncfs(root);
            due = now + WRITE_BACK;
        }
        TRY(serve(init, (int)(due - now)));
    }
    return 0;
}

static bool is_waiting(const struct init *init)
{
    return !init->is_alone && !init->is_hurried;
}

static int await_leftovers(struct init *init, int milliseconds)
{
    const int64_t end = g_get_monotonic_time() / 1000 + milliseconds;

    for (int64_t left; is_waiting(init) && (left = end - g_get_monotonic_time() / 1000) > 0;)
        TRY(serve(init, (int)left));
    return 0;
}

/*
 * Gives leftover processes time to finish, and reports to the supervisor each that has to be ended.
 * The supervisor orders the SIGTERM, so that it can tell what was written before the signal.
 */
static int linger(const struct sandbox_plan *plan, struct init *init)
{
    init->is_hurried =
        init->status == UX_STATUS_SIGNAL + SIGINT || init->status == UX_STATUS_SIGNAL + SIGQUIT;
    streams_take_terminal(&init->streams); /* so that init gets a Ctrl-C */
    channel_send_news(init->channel, &(struct sandbox_news){SANDBOX_LINGERING});
    TRY(await_leftovers(init, GRACE));
    for (bool is_first = true; is_waiting(init) && processes_include_gc(); is_first = false) {
        if (is_first)
            channel_send_news(init->channel, &(struct sandbox_news){SANDBOX_AWAITING_GC});
        TRY(await_leftovers(init, GC_CHECK));
    }
    if (is_waiting(init)) {
        processes_report(plan, init->channel);
        channel_send_news(init->channel, &(struct sandbox_news){SANDBOX_OVERDUE});
        TRY(await_leftovers(init, GRACE_AFTER_TERM));
    }
    if (!init->is_alone)
        processes_report(plan, init->channel);
    return 0;
}

/* The user knows what is running, so nothing is reported as unfinished. */
static int stop_all(struct init *init)
{
    signal_leftovers(init, SIGTERM);
    reap(init);
    TRY(await_leftovers(init, GRACE_AFTER_STOP));
    return init->status >= 0 ? init->status : UX_STATUS_SIGNAL + SIGTERM;
}

/* Gives init one end of a new channel, and the supervisor the other. */
static int open_channel(int *own, int *theirs)
{
    int pair[2];

    TRY_AS(channel_open(pair), "cannot start the job");
    *own = pair[0];
    *theirs = pair[1];
    return 0;
}

static int confine(const struct sandbox_plan *plan, struct identity user, struct init *init)
{
    g_autofree char *resolver = populate_find_resolver();
    int ready[READY_FDS];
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
    TRY(populate_root(plan, resolver, ready));
    TRY_AS(streams_open_terminal(plan, &init->streams, &ready[READY_MASTER]),
           "cannot make the job's terminal");
    init->watcher.policy = plan->policy;
    TRY(open_channel(&init->socket_factory, &ready[READY_SOCKET_FACTORY]));
    TRY(open_channel(&init->watcher.findings, &ready[READY_FINDINGS]));
    TRY(open_channel(&init->announcer, &ready[READY_ANNOUNCER]));
    TRY(open_channel(&init->spawner, &ready[READY_SPAWNER]));
    fcntl(ready[READY_SPAWNER], F_SETFL, O_NONBLOCK);
    ready[READY_PROCESSES] = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
    TRY(watch_begin(&init->watcher));
    TRY(channel_send_fds(init->channel, ready, READY_FDS));

    /* Each command inherits it, since loading it takes as long as a short command does to run. */
    return TRY_AS(SYS(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter_calls)),
                  "cannot filter the job's system calls");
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
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGQUIT);
    init->signals = TRY_AS(SYS(signalfd(-1, &set, SFD_CLOEXEC)), "cannot wait for the job");
    sigaddset(&set, SIGTTOU); /* so that init can hand on the terminal from the background */
    sigprocmask(SIG_BLOCK, &set, NULL);
    const pid_t command = TRY(
        command_start(plan, user, &init->streams, &init->watcher, init->channel, &init->nested));
    init->command = *plan->command ? command : 0;
    channel_send_news(init->channel, &(struct sandbox_news){SANDBOX_STARTED});
    TRY(await_command(init));
    fd_close(&init->spawner);
    if (init->is_stopping)
        return stop_all(init);
    if (!init->is_alone)
        TRY(linger(plan, init));
    return init->status;
}

/* When init exits, the kernel kills the rest of the job, and waits for it. */
void init_run(const struct sandbox_plan *plan, struct identity user, int channel)
{
    struct init init = {.channel = channel, .status = -1};
    int status = confine_and_run(plan, user, &init);

    if (status < 0)
        channel_fail(channel, MESSAGE_FAILED);
    streams_finish(&init.streams);
    channel_send(channel, MESSAGE_EXITED, status);
    _exit(0);
}
