#include "job/supervise.h"

#include <fcntl.h>
#include <sys/signalfd.h>

#include "job/backstop.h"
#include "job/leftovers.h"
#include "job/requests.h"
#include "systemd/scope.h"
#include "terminal/terminal.h"
#include "ux/error.h"
#include "watch/watch.h"

/* Microseconds to wait for a server to take a job's last bytes. A failed job may have given up on
 * it. */
enum {
    PATIENCE = 5 * G_USEC_PER_SEC,
    FAILED_PATIENCE = G_USEC_PER_SEC / 4
};

struct supervisor {
    struct job *job;
    struct sandbox_plan plan;
    struct sandbox sandbox;
    struct terminal *terminal;
    struct questions *questions;
    struct requests *requests;
    struct leftovers *leftovers;
    struct backstop *backstop; /* NULL unless there is a time limit */
    int signals, processes;
    int64_t deadline;   /* or 0 */
    bool in_foreground; /* the job has been given its terminal */
    bool stopping;      /* it was sent SIGTSTP */
    bool is_lingering;  /* the command has ended, and left some running */
    bool is_hurried;    /* the time limit has cut short the wait for its leftovers */
};

void supervise_signals(sigset_t *set)
{
    static const int watched[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP};

    sigemptyset(set);
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
        sigaddset(set, watched[i]);
}

/* What the terminal sends is for the command. Anything else is someone ending uxrun. */
static void on_signal(struct supervisor *s)
{
    struct signalfd_siginfo info;

    if (read(s->signals, &info, sizeof info) != sizeof info)
        return;
    int number = (int)info.ssi_signo;

    s->stopping |= number == SIGTSTP;
    if (number == SIGWINCH && s->terminal) {
        terminal_resize(s->terminal);
    } else if (number == SIGWINCH || number == SIGTSTP ||
               (info.ssi_code == SI_KERNEL && number != SIGHUP)) {
        sandbox_signal(&s->sandbox, number);
    } else {
        s->job->killed_by = number;
        sandbox_kill(&s->sandbox);
    }
}

/* Returns once this process is continued, or at once if it has no shell to do that. */
static void stop_self(struct supervisor *s, pid_t whom, int number)
{
    sigset_t set, before;

    ux_server_checkpoint(s->job->server); /* which is all that others can read meanwhile */
    terminal_release(s->terminal);
    sigemptyset(&set);
    sigaddset(&set, number);
    kill(whom, number);
    pthread_sigmask(SIG_UNBLOCK, &set, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void release(struct supervisor *s)
{
    s->in_foreground |= terminal_update(s->terminal);
    sandbox_release(&s->sandbox, s->in_foreground);
}

/* uxrun stops when its job does, so that the user's shell sees it; unless no one asked for that. */
static void on_stopped(struct supervisor *s, int number)
{
    bool engaged = terminal_is_engaged(s->terminal);

    if (s->terminal && !s->in_foreground && (number == SIGTTIN || number == SIGTTOU)) {
        terminal_note_wanted(s->terminal);
        if (!terminal_update(s->terminal))
            stop_self(s, 0, SIGTTIN);
        if (terminal_update(s->terminal))
            release(s);
    } else if (engaged || s->stopping) {
        stop_self(s, s->stopping ? getpid() : 0, SIGTSTP);
        s->stopping = false;
        release(s);
    }
}

static int check_deadline(struct supervisor *s, int milliseconds)
{
    int64_t left = s->deadline - g_get_monotonic_time();

    if (s->deadline && left <= 0 && s->is_lingering && !s->is_hurried) {
        /* The command ended in time. Init gets a moment to say what has to be ended. */
        s->is_hurried = true;
        left = G_USEC_PER_SEC;
        s->deadline = g_get_monotonic_time() + left;
        sandbox_signal(&s->sandbox, SIGKILL);
    } else if (s->deadline && left <= 0) {
        s->deadline = 0;
        s->job->result->timed_out = true;
        sandbox_kill(&s->sandbox);
    }
    if (!s->deadline)
        return milliseconds;
    return (int)MIN(left / 1000 + 1, milliseconds < 0 ? G_MAXINT : milliseconds);
}

static int on_news(struct supervisor *s, const struct sandbox_news *news)
{
    switch (news->event) {
    case SANDBOX_STOPPED:
        on_stopped(s, news->signal);
        break;
    case SANDBOX_LINGERING:
        s->is_lingering = true;
        break;
    case SANDBOX_AWAITING_GC:
        ux_notify("waiting for git's gc to finish");
        break;
    case SANDBOX_LEFTOVER:
        return leftovers_judge(s->leftovers, &news->leftover);
    case SANDBOX_OVERDUE:
        sandbox_signal(&s->sandbox, SIGTERM);
        break;
    case SANDBOX_INTERRUPTED:
        s->job->killed_by = news->signal;
        break;
    case SANDBOX_OVER:
        break;
    }
    return 0;
}

static bool collect(struct supervisor *s)
{
    return watch_collect(s->sandbox.findings, ux_server_audit(s->job->server), requests_overhear,
                         s->requests);
}

static int watch(struct supervisor *s, struct sandbox_news *ret)
{
    for (;;) {
        struct pollfd fds[5 + TERMINAL_FDS] = {{.fd = s->signals, .events = POLLIN},
                                               {.fd = s->sandbox.channel, .events = POLLIN},
                                               {.fd = s->sandbox.findings, .events = POLLIN}};
        unsigned for_keys = terminal_watch(s->terminal, fds + 5),
                 for_answers = questions_watch(s->questions, fds + 3);
        int milliseconds =
            check_deadline(s, (int)MIN(for_keys, for_answers)); /* so -1 is the longest */

        requests_watch(s->requests, fds + 4);
        TRY(ux_server_wait(s->job->server, fds, G_N_ELEMENTS(fds), milliseconds));
        terminal_serve(s->terminal, fds + 5);
        requests_serve(s->requests, fds + 4);
        questions_serve(s->questions, fds + 3);
        if (fds[2].revents && !collect(s))
            fd_close(&s->sandbox.findings);
        if (fds[0].revents)
            on_signal(s);
        if (fds[1].revents) {
            *ret = sandbox_hear(&s->sandbox);
            if (ret->event == SANDBOX_OVER)
                return 0;
            TRY(on_news(s, ret));
        }
        if (terminal_update(s->terminal) && !s->in_foreground)
            release(s);
    }
}

static int make_socket(void *sandbox, int domain)
{
    return sandbox_make_socket(sandbox, domain);
}

/* The firewall is set up while init is busy with its mounts. */
static int start(struct supervisor *s)
{
    struct net_job network = {.make_socket = make_socket, .context = &s->sandbox};
    const struct ux_job_limits *limits = &s->job->options->limits;
    struct net *net = s->job->plan->net;
    struct sandbox_handles handles;
    int sockets[NET_SOCKETS];

    TRY(scope_enter(s->sandbox.init, limits));
    int device = TRY(sandbox_mount(&s->sandbox, &s->plan, sockets));
    TRY(ux_server_attach(s->job->server, device, s->sandbox.single_id));
    TRY(net_confine(net, sockets));
    TRY(sandbox_await(&s->sandbox, &handles));
    network.agent = handles.agent;
    requests_listen(s->requests, handles.requests);
    s->processes = handles.processes;
    s->leftovers = leftovers_new(s->job->server, s->plan.committed, s->processes);
    ux_server_see_processes(s->job->server, fcntl(handles.processes, F_DUPFD_CLOEXEC, 0));
    TRY(terminal_attach(s->terminal, handles.master));
    network.terminal = terminal_copy_inner(s->terminal);
    release(s);
    s->job->started = true;
    s->deadline = limits->microseconds ? g_get_monotonic_time() + (int64_t)limits->microseconds : 0;
    s->backstop = s->deadline ? backstop_start(&s->sandbox, s->deadline) : NULL;
    return net_start(net, &network);
}

static int conclude(struct job *job, struct sandbox_news news)
{
    struct ux_job_result *result = job->result;

    if (news.exec_failed)
        result->status = news.status == -ENOENT ? UX_STATUS_NOT_FOUND : UX_STATUS_CANNOT_RUN;
    if (news.status < 0 && news.status != -ECHILD)
        job->started = false;
    result->timed_out &= news.status < 0; /* or it ended in time after all */
    result->job_status = MAX(news.status, -1);
    return job->killed_by || result->timed_out ? 0 : MIN(news.status, 0);
}

static int run_confined(struct supervisor *s)
{
    struct ux_job_result *result = s->job->result;
    struct net *net = s->job->plan->net;
    struct sandbox_news news = {0};

    TRY(sandbox_spawn(&s->plan, &s->sandbox));
    s->questions = questions_new(s->job, net_questions(net), s->terminal);
    s->requests = requests_new(s->job, s->questions, s->terminal);
    int r = start(s) ?: watch(s, &news);
    struct ux_error cause = *ux_error();

    result->timed_out |= backstop_stop(g_steal_pointer(&s->backstop));
    sandbox_kill(&s->sandbox);
    sandbox_finish(&s->sandbox);
    while (collect(s))
        continue;
    g_clear_pointer(&s->requests, requests_free);
    g_clear_pointer(&s->questions, questions_free);
    result->typed = terminal_close(g_steal_pointer(&s->terminal));
    g_clear_pointer(&s->leftovers, leftovers_free);
    fd_close(&s->processes);
    net_stop(net, r < 0 || news.status < 0 ? 0 : news.status ? FAILED_PATIENCE : PATIENCE);
    if (news.status > 0)
        net_tell_quiet(net);
    result->network = net_take_events(net, &result->network_lost);
    sandbox_close(&s->sandbox);
    *ux_error() = cause;
    return r < 0 ? r : conclude(s->job, news);
}

int supervise(struct job *job)
{
    struct supervisor s = {
        .job = job, .plan = job_plan_sandbox(job->plan, job->options), .processes = -1};
    sigset_t set;

    supervise_signals(&set);
    AUTO_FD signals = s.signals =
        TRY_AS(SYS(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)), "cannot watch for signals");

    s.terminal = terminal_open(s.plan.on_terminal);
    int r = run_confined(&s);
    g_free(terminal_close(s.terminal)); /* if the job never began */

    return r;
}
