/*
 * The supervisor's event sources are signals, the time limit, and init's news and findings, all in
 * this file; and keys, questions, the job's requests and the control socket, each in its own. No
 * handler may wait: see ux/loop.h.
 */
#include "job/supervise.h"

#include <fcntl.h>
#include <sys/signalfd.h>

#include "job/control.h"
#include "job/detachment.h"
#include "job/leftovers.h"
#include "job/requests.h"
#include "systemd/scope.h"
#include "terminal/terminal.h"
#include "ux/error.h"
#include "watch/watch.h"

/* Microseconds to wait for a remote host to take the job's last bytes. A job that failed may have
 * given up on that host, and so gets less. */
enum {
    DRAIN_TIME = 5 * G_USEC_PER_SEC,
    DRAIN_TIME_AFTER_FAILURE = G_USEC_PER_SEC / 4
};

struct supervisor {
    struct job *job;
    struct ux_loop *loop;
    struct sandbox_plan plan;
    struct sandbox sandbox;
    struct terminal *terminal;
    struct questions *questions;
    struct requests *requests;
    struct leftovers *leftovers;
    struct job_control control;
    struct detachment detachment;
    struct {
        struct ux_loop_source signals, time_limit, news, findings;
    } sources;
    int signals, processes;
    struct sandbox_news ending; /* once the job is over */
    struct ux_error failure;    /* describes the status in `ending`, if that is negative */
    int stop_signal;            /* by which uxrun is about to stop itself, or 0 */
    bool in_foreground;         /* the job has been given its terminal */
    bool stopping;              /* uxrun was sent SIGTSTP */
    bool is_lingering;          /* the command has ended, and has left processes running */
    bool is_over;
};

void supervise_signals(sigset_t *set)
{
    static const int watched[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP};

    sigemptyset(set);
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
        sigaddset(set, watched[i]);
}

/*
 * A signal from the terminal is meant for the command. Any other means that someone is ending
 * uxrun.
 */
static void on_signal(void *context)
{
    struct supervisor *s = context;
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

static void on_time_limit(void *context)
{
    struct supervisor *s = context;

    if (s->is_lingering) {
        /* The command ended in time. Init gets a second to report what has to be ended. */
        s->is_lingering = false;
        sandbox_signal(&s->sandbox, SIGKILL);
        ux_loop_wake_at(&s->sources.time_limit, g_get_monotonic_time() + G_USEC_PER_SEC);
    } else {
        s->job->result->timed_out = true;
        sandbox_kill(&s->sandbox);
    }
}

static void release(struct supervisor *s)
{
    s->in_foreground |= terminal_update(s->terminal);
    sandbox_release(&s->sandbox, s->in_foreground);
}

/* On the worker. While uxrun is stopped, other commands can read only what it has written. */
static int prepare_to_stop(void *context)
{
    const struct supervisor *s = context;

    ux_server_checkpoint(s->job->server);
    terminal_flush(s->terminal);
    return 0;
}

/* Returns once this process is continued, or at once if it has no shell to do that. */
static void raise_stop(pid_t whom, int number)
{
    sigset_t set, before;

    sigemptyset(&set);
    sigaddset(&set, number);
    kill(whom, number);
    pthread_sigmask(SIG_UNBLOCK, &set, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The worker is between tasks here, so the process does not stop with the store's lock held. */
static void stop_self(void *context, int unused)
{
    struct supervisor *s = context;
    const int number = s->stop_signal;

    s->stop_signal = 0;
    if (s->is_over || s->job->killed_by || s->job->result->timed_out)
        return;
    if (number == SIGTSTP) {
        terminal_release(s->terminal);
        raise_stop(s->stopping ? getpid() : 0, number);
        s->stopping = false;
        release(s);
    } else if (!terminal_update(s->terminal)) {
        raise_stop(0, number);
    }
}

/*
 * uxrun stops when its job does, so that the user's shell sees it, unless no one asked for that. A
 * job that stopped for want of its terminal is continued by before_wait(), once it can have that.
 */
static void on_stopped(struct supervisor *s, int number)
{
    if (s->stop_signal)
        return;
    if (s->terminal && !s->in_foreground && (number == SIGTTIN || number == SIGTTOU)) {
        terminal_note_wanted(s->terminal);
        s->stop_signal = terminal_update(s->terminal) ? 0 : SIGTTIN;
    } else if (terminal_is_engaged(s->terminal) || s->stopping) {
        s->stop_signal = SIGTSTP;
    }
    if (s->stop_signal)
        ux_loop_submit(s->loop, prepare_to_stop, stop_self, s);
}

static void terminate_leftovers(void *context, int unused)
{
    struct supervisor *s = context;
    sandbox_signal(&s->sandbox, SIGTERM);
}

static void exit_loop(void *loop, int unused)
{
    ux_loop_exit(loop, 0);
}

static void on_news(void *context)
{
    struct supervisor *s = context;
    const struct sandbox_news news = sandbox_receive_news(&s->sandbox);

    switch (news.event) {
    case SANDBOX_STARTED:
        if (s->job->options->detached) {
            detachment_finish(&s->detachment);
            s->job->options->detached(s->job->options, s->job->result->transaction,
                                      s->detachment.path);
        }
        break;
    case SANDBOX_STOPPED:
        on_stopped(s, news.signal);
        break;
    case SANDBOX_LINGERING:
        s->is_lingering = true;
        break;
    case SANDBOX_AWAITING_GC:
        ux_loop_notify(s->loop, g_strdup("waiting for git's gc to finish"));
        break;
    case SANDBOX_LEFTOVER:
        job_leftovers_submit(s->leftovers, &news.leftover);
        break;
    case SANDBOX_OVERDUE:
        /* This follows the judging, which must not count what SIGTERM makes the leftovers write. */
        ux_loop_submit(s->loop, NULL, terminate_leftovers, s);
        break;
    case SANDBOX_INTERRUPTED:
        s->job->killed_by = news.signal;
        break;
    case SANDBOX_OVER: /* signals are still taken while the worker finishes its tasks */
        s->is_over = true;
        s->ending = news;
        s->failure = *ux_error();
        ux_loop_remove(&s->sources.news);
        ux_loop_remove(&s->sources.time_limit);
        ux_loop_submit(s->loop, NULL, exit_loop, s->loop);
        break;
    }
}

/* On the worker. Returns whether more findings may come. */
static int collect_findings(void *context)
{
    const struct supervisor *s = context;

    return watch_collect(s->sandbox.findings, ux_server_audit(s->job->server), requests_overhear,
                         s->requests);
}

static void watch_findings(void *context, int has_more)
{
    struct supervisor *s = context;
    ux_loop_watch(&s->sources.findings, has_more ? s->sandbox.findings : -1, POLLIN);
}

static void on_findings(void *context)
{
    struct supervisor *s = context;

    ux_loop_remove(&s->sources.findings);
    ux_loop_submit(s->loop, collect_findings, watch_findings, s);
}

/* Any event may have moved uxrun to the foreground, or opened or closed a question. */
static void before_wait(void *context)
{
    struct supervisor *s = context;

    questions_update(s->questions);
    if (terminal_update(s->terminal) && !s->in_foreground)
        release(s);
    /* What is typed after the job has stopped or ended is for the user's shell. */
    terminal_watch(s->terminal, !s->stop_signal && !s->is_over);
}

static int run_loop(struct supervisor *s, int64_t time_limit)
{
    s->sources.signals = (struct ux_loop_source){s->loop, on_signal, s};
    s->sources.time_limit = (struct ux_loop_source){s->loop, on_time_limit, s};
    s->sources.news = (struct ux_loop_source){s->loop, on_news, s};
    s->sources.findings = (struct ux_loop_source){s->loop, on_findings, s};
    ux_loop_watch(&s->sources.signals, s->signals, POLLIN);
    ux_loop_wake_at(&s->sources.time_limit, time_limit ? g_get_monotonic_time() + time_limit : 0);
    ux_loop_watch(&s->sources.news, s->sandbox.channel, POLLIN);
    watch_findings(s, true);

    s->control =
        (struct job_control){s->job, &s->sandbox, s->questions, s->processes, s->detachment.path};
    job_control_begin(&s->control);
    const int r = ux_loop_run(s->loop, before_wait, s);
    job_control_end(&s->control);
    ux_loop_remove(&s->sources.signals);
    ux_loop_remove(&s->sources.time_limit);
    ux_loop_remove(&s->sources.news);
    ux_loop_remove(&s->sources.findings);
    TRY(r);
    return job_leftovers_check(s->leftovers);
}

static int make_socket(void *sandbox, int domain)
{
    return sandbox_make_socket(sandbox, domain);
}

/* The firewall is set up while init is busy with its mounts. */
static int start_and_watch(struct supervisor *s)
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
    s->processes = handles.processes;
    TRY(requests_new(s->job, s->questions, s->terminal, handles.requests, &s->requests));
    s->leftovers = job_leftovers_new(s->job->server, s->plan.committed, s->processes);
    ux_server_join_init(s->job->server, fcntl(handles.processes, F_DUPFD_CLOEXEC, 0),
                        handles.announcer);
    TRY(terminal_attach(s->terminal, handles.master));
    network.terminal = terminal_copy_inner(s->terminal);
    release(s);
    s->job->started = true;
    TRY(net_start(net, &network));
    return run_loop(s, (int64_t)limits->microseconds);
}

static int conclude(struct job *job, struct sandbox_news news)
{
    struct ux_job_result *result = job->result;

    if (news.exec_failed)
        result->status = news.status == -ENOENT ? UX_STATUS_NOT_FOUND : UX_STATUS_CANNOT_RUN;
    if (news.status < 0 && news.status != -ECHILD)
        job->started = false;
    /* The job may have ended by itself just before it was killed. */
    result->timed_out &= news.status < 0;
    result->job_status = MAX(news.status, -1);
    return job->killed_by || result->timed_out || result->is_stopped ? 0 : MIN(news.status, 0);
}

static int run_confined(struct supervisor *s)
{
    struct ux_job_result *result = s->job->result;
    struct net *net = s->job->plan->net;

    const int spawned = sandbox_spawn(&s->plan, &s->sandbox);
    detachment_pause(&s->detachment);
    TRY(spawned);
    s->questions = questions_new(s->job, net_questions(net), s->terminal);
    const int r = start_and_watch(s), status = s->ending.status;
    const struct ux_error cause = r < 0 ? *ux_error() : s->failure;

    sandbox_kill(&s->sandbox);
    sandbox_finish(&s->sandbox);
    while (s->requests && collect_findings(s))
        continue;
    g_clear_pointer(&s->requests, requests_free);
    g_clear_pointer(&s->questions, questions_free);
    result->typed = terminal_close(g_steal_pointer(&s->terminal));
    g_clear_pointer(&s->leftovers, job_leftovers_free);
    fd_close(&s->processes);
    net_stop(net, r < 0 || status < 0 ? 0 : status ? DRAIN_TIME_AFTER_FAILURE : DRAIN_TIME);
    if (status > 0)
        net_show_quiet_refusals(net);
    result->network = net_take_events(net, &result->network_lost);
    sandbox_close(&s->sandbox);
    *ux_error() = cause;
    return r < 0 ? r : conclude(s->job, s->ending);
}

int supervise_job(struct job *job)
{
    struct supervisor s = {job, ux_server_loop(job->server),
                           job_plan_sandbox(job->plan, job->options), .detachment = {-1, -1},
                           .processes = -1};
    sigset_t set;

    supervise_signals(&set);
    AUTO_FD signals = s.signals =
        TRY_AS(SYS(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)), "cannot watch for signals");

    int r = job->options->detached ? detachment_begin(job->server, &s.detachment) : 0;
    if (r == 0) {
        s.terminal = terminal_open(s.loop, s.plan.on_terminal);
        r = run_confined(&s);
    }
    detachment_clear(&s.detachment);
    g_free(terminal_close(s.terminal)); /* if the job never began */

    return r;
}
