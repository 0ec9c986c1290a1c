/*
 * A request goes through these steps, and ends at the first that fails:
 *
 *   the policy -> the user, if that says `ask` -> polkit -> its prompt, if need be -> the action
 *
 * The last three wait for uxd, and so run on a thread.
 */
#include "job/requests.h"

#include <inttypes.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "hostaction/postcommit.h"
#include "hostaction/request.h"
#include "ux/path.h"

enum {
    MOST_REQUESTS = 1000 /* each is synced to the audit log, and may put a prompt before the user */
};

enum step {
    IDLE,
    ASKING,
    AUTHORIZING,
    AUTHENTICATING,
    INSTALLING,
};

struct requests {
    struct job *job;
    struct questions *questions;
    struct terminal *terminal;
    struct broker *broker;
    struct ux_audit_writer *audit;
    int listener, client, finished;
    unsigned count;

    enum step step;
    struct request_message message;
    char ticket[32];
    struct ux_host_action action;
    bool on_terminal;

    GThread *thread; /* which alone has these two while it runs */
    struct ux_error outcome;
    uint64_t revision;
};

struct requests *requests_new(struct job *job, struct questions *questions,
                              struct terminal *terminal)
{
    struct requests *requests = g_new(struct requests, 1);

    *requests = (struct requests){
        job, questions, terminal, &job->postcommit->broker, ux_server_audit(job->server),
        -1,  -1,        -1};
    return requests;
}

void requests_listen(struct requests *requests, int listener)
{
    requests->listener = listener;
}

/* With ux_error()'s message, which says what was done if CODE is 0. No stale byte goes with it. */
static void reply(struct requests *requests, int code)
{
    struct ux_error answer = {code};

    g_strlcpy(answer.message, ux_error()->message, sizeof answer.message);
    g_strlcpy(answer.remedy, ux_error()->remedy, sizeof answer.remedy);
    send(requests->client, &answer, sizeof answer, MSG_DONTWAIT | MSG_NOSIGNAL);
    fd_close(&requests->client);
    requests->step = IDLE;
}

static void *wait_for_uxd(void *context)
{
    struct requests *requests = context;
    const struct ux_host_action *action = &requests->action;
    const char *agent = requests->job->postcommit->agent;
    int r;

    if (requests->step == AUTHORIZING)
        r = broker_authorize(requests->broker, action, agent);
    else if (requests->step == AUTHENTICATING)
        r = broker_authenticate(requests->broker, action, agent, requests->on_terminal,
                                requests->job->options->limits.answer);
    else
        r = broker_install(requests->broker, action, agent, &requests->revision);
    requests->outcome = *ux_error();
    requests->outcome.code = r;
    eventfd_write(requests->finished, 1);
    return NULL;
}

/* These return -EINPROGRESS until it is time to reply. */
static int begin(struct requests *requests, enum step step)
{
    if (broker_is_needed(&requests->action))
        TRY(broker_connect(requests->broker));
    requests->finished = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot wait for uxd");
    requests->step = step;
    requests->thread = g_thread_new("request", wait_for_uxd, requests);
    return -EINPROGRESS;
}

/* If uxd may still be at it, then hanging up is what stops it. */
static int finish(struct requests *requests)
{
    g_thread_join(g_steal_pointer(&requests->thread));
    fd_close(&requests->finished);
    if (requests->step == AUTHENTICATING && requests->on_terminal && requests->terminal)
        terminal_end_question(requests->terminal);
    if (requests->outcome.code == UX_UNREACHABLE)
        broker_close(requests->broker);
    *ux_error() = requests->outcome;
    return requests->outcome.code;
}

static int say_queued(const struct ux_host_action *action)
{
    return ux_refuse(0, "%s will be restarted after the commit", action->target);
}

static int act(struct requests *requests)
{
    const struct ux_host_action *action = &requests->action;

    TRY(hostaction_record(requests->audit, action, "allowed", 0, 0));
    TRY(ux_server_add_host_action(requests->job->server, action));
    if (ux_host_action_is_install(action))
        return begin(requests, INSTALLING);
    hostaction_conclude(requests->audit, action, "queued", 0, 0);
    return say_queued(action);
}

/* With no answer it may have been installed, and so stays on the books. */
static int conclude_install(struct requests *requests, int code)
{
    const struct ux_host_action *action = &requests->action;
    const struct ux_error cause = *ux_error();

    if (code != UX_UNREACHABLE && !requests->revision)
        ux_server_remove_install(requests->job->server, action->ticket);
    *ux_error() = cause;
    TRY(code);
    hostaction_conclude(requests->audit, action, requests->revision ? "done" : "skipped", 0,
                        requests->revision);
    ux_server_catch_up(requests->job->server);
    return ux_refuse(0, "%s %s", action->target,
                     requests->revision ? "is installed" : "was installed already");
}

static int advance(struct requests *requests)
{
    const int r = finish(requests);

    if (requests->step == INSTALLING)
        return conclude_install(requests, r);
    if (requests->step == AUTHENTICATING || r != UX_NEEDS_PASSWORD)
        return r < 0 ? r : act(requests);
    requests->on_terminal = !requests->terminal || terminal_lend(requests->terminal);
    return begin(requests, AUTHENTICATING);
}

/* Of a request that is on record. */
static void settle(struct requests *requests, int code)
{
    if (code == -EINPROGRESS)
        return;
    if (code < 0)
        hostaction_conclude(requests->audit, &requests->action, NULL, code, 0);
    reply(requests, code);
}

static void on_answer(void *context, bool yes, bool was_answered)
{
    struct requests *requests = context;

    settle(requests,
           yes ? begin(requests, AUTHORIZING)
               : ux_refuse(UX_NOT_ALLOWED, "%s",
                           was_answered ? "the user said no" : "the user did not answer in time"));
}

/* Returns UX_ALLOW or UX_ASK. A refusal is noted, and folds if it is repeated. */
static int judge(struct requests *requests, const struct ux_host_action *action)
{
    const enum ux_action kind = ux_host_action_is_install(action) ? UX_INSTALL : UX_RESTART;
    const char *name = ux_action_names[kind];
    const struct ux_ruling given =
        ux_server_judge_name(requests->job->server, kind, action->target);
    struct ux_ruling ruling = {UX_BLOCK};

    if (ux_refuses(given.verdict))
        ruling = given;
    else if (requests->job->options->is_trial)
        ruling.reason = "a check changes nothing";
    else if (given.verdict == UX_ASK && action->is_scripted)
        ruling.reason = "a package's script does not wait for an answer";
    else if (requests->count++ >= MOST_REQUESTS)
        ruling.reason = "the job has made too many requests";
    else
        return given.verdict;
    ux_audit_note(requests->audit,
                  &(struct ux_event){ux_event_find(name), action->target, .ruling = ruling});
    ux_refuse(UX_NOT_ALLOWED, "the policy refuses to %s %s: %s", name, action->target,
              ruling.reason);
    return ux_refuses(given.verdict)
               ? ux_remedy(UX_NOT_ALLOWED, "it takes a rule such as `allow %s %s`", name,
                           action->target)
               : UX_NOT_ALLOWED;
}

/* A ticket starts with the time, so that installs sort by age. */
static int parse(struct requests *requests)
{
    struct request_message *message = &requests->message;

    if (recv(requests->client, message, sizeof *message, MSG_DONTWAIT | MSG_TRUNC) !=
        sizeof *message)
        *message = (struct request_message){0};
    message->verb[sizeof message->verb - 1] = message->target[sizeof message->target - 1] = '\0';
    requests->action = (struct ux_host_action){message->verb, message->target, requests->ticket};
    requests->revision = 0;
    *requests->ticket = '\0';
    if (strcmp(message->verb, "restart") == 0)
        return ux_unit_check_name(message->target);
    if (strcmp(message->verb, "install") != 0)
        return ux_refuse(UX_USAGE, "a request is to install or to restart");
    g_snprintf(requests->ticket, sizeof requests->ticket, "%014" PRIx64 "%08x",
               (uint64_t)g_get_real_time(), g_random_int());
    return ux_package_check_name(message->target);
}

static int receive(struct requests *requests)
{
    const struct ux_host_action *action = &requests->action;

    TRY(parse(requests));
    if (!ux_host_action_is_install(action) &&
        ux_host_actions_have(ux_server_host_actions(requests->job->server), action))
        return say_queued(action);

    const enum ux_verdict verdict = TRY(judge(requests, action));
    TRY(hostaction_record(requests->audit, action, "requested", 0, 0));
    requests->step = ASKING;
    if (verdict == UX_ASK)
        questions_ask(requests->questions, action, on_answer, requests);
    else
        on_answer(requests, true, true);
    return -EINPROGRESS;
}

void requests_watch(const struct requests *requests, struct pollfd *fd)
{
    *fd = (struct pollfd){requests->step != IDLE  ? requests->finished
                          : requests->client >= 0 ? requests->client
                                                  : requests->listener,
                          POLLIN};
}

void requests_serve(struct requests *requests, const struct pollfd *fd)
{
    if (!fd->revents)
        return;
    if (requests->thread) {
        settle(requests, advance(requests));
    } else if (requests->client < 0) {
        requests->client = accept4(requests->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    } else {
        const int r = receive(requests);
        if (r != -EINPROGRESS)
            reply(requests, r);
    }
}

void requests_overhear(void *context, const struct ux_event *event)
{
    struct requests *requests = context;
    struct ux_server *server = requests->job->server;

    if (!requests->job->plan->defers_units || !event->detail || event->kind != UX_EVENT_EXEC ||
        ux_refuses(event->ruling.verdict) || strcmp(ux_path_name(event->target), "systemctl") != 0)
        return;

    g_autoptr(GPtrArray) host_actions = scripts_parse(event->detail);
    EACH (const struct ux_host_action, action, host_actions)
        if (!ux_host_actions_have(ux_server_host_actions(server), action) &&
            judge(requests, action) >= 0 &&
            hostaction_conclude(requests->audit, action, "queued",
                                ux_server_add_host_action(server, action), 0) < 0)
            ux_warn("cannot %s %s: %s", action->verb, action->target, ux_error()->message);
}

void requests_free(struct requests *requests)
{
    if (requests->thread) {
        if (requests->broker->bus)
            broker_interrupt(requests->broker);
        finish(requests);
        broker_close(requests->broker);
    }
    if (requests->step != IDLE)
        settle(requests, ux_refuse(-ECANCELED, "the job ended first"));
    fd_close(&requests->client);
    fd_close(&requests->listener);
    g_free(requests);
}
