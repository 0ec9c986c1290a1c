/*
 * A request goes through these steps, and ends at the first that fails:
 *
 *   the policy -> the user, if the policy says `ask` -> polkit -> its prompt -> the action
 *
 * The request passes between three threads, and only one has it at a time. The loop's worker judges
 * and records it, the loop asks the user, and a second worker waits for uxd. That wait can last as
 * long as an install, during which the control socket must still be answered.
 */
#include "job/requests.h"
#include "job/agent.h"
#include "job/control.h"
#include "job/inside.h"
#include "net/net.h"

#include <inttypes.h>
#include <string.h>

#include "hostaction/postcommit.h"
#include "ux/path.h"
#include "ux/rpc.h"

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
    struct ux_audit *audit;
    struct ux_loop *loop;
    struct ux_worker *uxd_worker;
    struct ux_rpc_service *service;
    unsigned count;

    /* The request in progress. Unless the step is IDLE, the audit log awaits its outcome. */
    enum step step;
    struct ux_rpc_call *call;
    struct ux_host_action action; /* points into the call */
    char ticket[32];
    bool on_terminal;        /* polkit may prompt there */
    bool is_calling_uxd;     /* the second worker has the request */
    struct ux_error outcome; /* of the latest step */
    uint64_t revision;
    char *approver;      /* of a connection */
    GHashTable *refused; /* the set of the destinations that a person has said no to */

    struct agent_told told;
};

/* Sets what the job is told on success. Takes MESSAGE. */
static int succeed(struct requests *requests, json_t *message)
{
    return json_object_set_new(requests->call->result, "message", message);
}

static int say_queued(struct requests *requests)
{
    return succeed(requests,
                   json_sprintf("%s will be restarted after the commit", requests->action.target));
}

/* Records an action that is allowed. A restart is then queued, and an install is still to make. */
static int accept_action(struct requests *requests)
{
    const struct ux_host_action *action = &requests->action;

    TRY(hostaction_record(requests->audit, action, "allowed", 0, 0));
    TRY(ux_server_add_host_action(requests->job->server, action));
    if (ux_host_action_is_install(action))
        return 0;
    hostaction_conclude(requests->audit, action, "queued", 0, 0);
    return say_queued(requests);
}

/* If uxd gave no answer, the package may have been installed, so its record stays. */
static int conclude_install(struct requests *requests)
{
    const struct ux_host_action *action = &requests->action;

    if (requests->outcome.code != UX_UNREACHABLE && !requests->revision)
        ux_server_remove_install(requests->job->server, action->ticket);
    *ux_error() = requests->outcome;
    TRY(requests->outcome.code);
    hostaction_conclude(requests->audit, action, requests->revision ? "done" : "skipped", 0,
                        requests->revision);
    ux_server_catch_up(requests->job->server);
    return succeed(requests,
                   json_sprintf("%s %s", action->target,
                                requests->revision ? "is installed" : "was installed already"));
}

/* On the worker: acts on the outcome of a step. The next step is then INSTALLING or IDLE. */
static int record_step(void *context)
{
    struct requests *requests = context;
    const bool was_installing = requests->step == INSTALLING;
    int r = requests->outcome.code;

    if (r == UX_UNREACHABLE) /* uxd may still be at work, and hanging up stops it */
        broker_close(requests->broker);
    *ux_error() = requests->outcome;
    if (was_installing)
        r = conclude_install(requests);
    else if (r >= 0)
        r = accept_action(requests);
    if (r < 0)
        hostaction_conclude(requests->audit, &requests->action, NULL, r, 0);
    requests->step = r >= 0 && !was_installing && ux_host_action_is_install(&requests->action)
                         ? INSTALLING
                         : IDLE;
    return r;
}

static void begin_uxd_call(void *context, int unused);

static void on_step_recorded(void *context, int result)
{
    struct requests *requests = context;

    if (requests->step == INSTALLING)
        begin_uxd_call(requests, 0);
    else
        ux_rpc_reply(requests->call, result);
}

static void end_step(struct requests *requests, int result)
{
    requests->outcome = *ux_error();
    requests->outcome.code = result;
    ux_loop_submit(requests->loop, record_step, on_step_recorded, requests);
}

/* On the second worker. */
static int call_uxd(void *context)
{
    struct requests *requests = context;
    const struct ux_host_action *action = &requests->action;
    const char *agent = requests->job->postcommit->agent;

    if (requests->step == AUTHORIZING)
        return broker_authorize(requests->broker, action, agent);
    if (requests->step == AUTHENTICATING)
        return broker_authenticate(requests->broker, action, agent, requests->on_terminal,
                                   requests->job->options->limits.answer);
    return broker_install(requests->broker, action, agent, &requests->revision);
}

static void take_back_terminal(const struct requests *requests)
{
    if (requests->step == AUTHENTICATING && requests->on_terminal && requests->terminal)
        terminal_end_question(requests->terminal);
}

static void on_uxd_answer(void *context, int result)
{
    struct requests *requests = context;

    requests->is_calling_uxd = false;
    take_back_terminal(requests);
    if (requests->step != AUTHORIZING || result != UX_NEEDS_PASSWORD) {
        end_step(requests, result);
        return;
    }
    requests->step = AUTHENTICATING;
    requests->on_terminal = !requests->terminal || terminal_lend(requests->terminal);
    /* By way of the worker, so that the job's output has been paused before polkit prompts. */
    ux_loop_submit(requests->loop, NULL, begin_uxd_call, requests);
}

/* Connecting does not wait. It comes first so that requests_free() can interrupt the call. */
static void begin_uxd_call(void *context, int unused)
{
    struct requests *requests = context;
    const int r = broker_is_needed(&requests->action) ? broker_connect(requests->broker) : 0;

    requests->is_calling_uxd = r == 0;
    if (r == 0)
        ux_worker_submit(requests->uxd_worker, call_uxd, on_uxd_answer, requests);
    else
        on_uxd_answer(requests, r);
}

static int refuse_unapproved(const char *by)
{
    return ux_refuse(UX_NOT_ALLOWED, "%s",
                     by ? "the user said no" : "the user did not answer in time");
}

static void on_user_answer(void *context, bool yes, const char *by)
{
    struct requests *requests = context;

    requests->step = AUTHORIZING;
    if (yes)
        begin_uxd_call(requests, 0);
    else
        end_step(requests, refuse_unapproved(by));
}

static void ask_user(struct ux_rpc_call *call)
{
    struct requests *requests = call->context;
    questions_ask(requests->questions, &requests->action, on_user_answer, requests);
}

static void ask_polkit(struct ux_rpc_call *call)
{
    on_user_answer(call->context, true, NULL);
}

/* Returns UX_ALLOW or UX_ASK. A refusal goes to the audit log, which counts its repeats. */
static int judge(struct requests *requests, const struct ux_host_action *action)
{
    const enum ux_action kind = ux_host_action_is_install(action) ? UX_INSTALL : UX_RESTART;
    const char *name = ux_action_names[kind];
    const struct ux_ruling given =
        ux_policy_on_name(ux_server_policy(requests->job->server), kind, action->target);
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

/* On the worker. The caller has checked TARGET, and set the ticket. */
static int begin_request(struct ux_rpc_call *call, const char *verb, const char *target)
{
    struct requests *requests = call->context;
    const struct ux_host_action *action = &requests->action;

    requests->call = call;
    requests->action = (struct ux_host_action){verb, target, requests->ticket};
    requests->revision = 0;
    if (!ux_host_action_is_install(action) &&
        ux_host_actions_have(ux_server_host_actions(requests->job->server), action))
        return say_queued(requests);

    const enum ux_verdict verdict = TRY(judge(requests, action));
    TRY(hostaction_record(requests->audit, action, "requested", 0, 0));
    requests->step = ASKING;
    call->resume = verdict == UX_ASK ? ask_user : ask_polkit;
    return 0;
}

/* A ticket starts with the time, so that installs sort by age. */
static int on_install(struct ux_rpc_call *call)
{
    struct requests *requests = call->context;
    const char *package = ux_json_text(call->params, "target");

    TRY(ux_package_check_name(package));
    g_snprintf(requests->ticket, sizeof requests->ticket, "%014" PRIx64 "%08x",
               (uint64_t)g_get_real_time(), g_random_int());
    return begin_request(call, "install", package);
}

static int on_restart(struct ux_rpc_call *call)
{
    struct requests *requests = call->context;
    const char *unit = ux_json_text(call->params, "target");

    TRY(ux_unit_check_name(unit));
    *requests->ticket = '\0';
    return begin_request(call, "restart", unit);
}

/* On the worker. The answer may have come from `uxfs allow`, which has done this already. */
static int allow_connection(void *context)
{
    struct requests *requests = context;
    g_autofree char *by = g_steal_pointer(&requests->approver);
    const char *destination = requests->action.target;

    if (!TRY(net_is_allowed(requests->job->plan->net, destination)))
        TRY(job_control_allow_connect(requests->job, destination, by));
    return succeed(requests, json_sprintf("the job may connect to %s", destination));
}

static void on_connection_allowed(void *context, int result)
{
    ux_rpc_reply(((struct requests *)context)->call, result);
}

static void on_connection_answer(void *context, bool yes, const char *by)
{
    struct requests *requests = context;

    requests->approver = yes ? g_strdup(by) : NULL;
    if (!yes && by)
        g_hash_table_add(requests->refused, g_ascii_strdown(requests->action.target, -1));
    if (yes)
        ux_loop_submit(requests->loop, allow_connection, on_connection_allowed, requests);
    else
        ux_rpc_reply(requests->call, refuse_unapproved(by));
}

static void ask_about_connection(struct ux_rpc_call *call)
{
    struct requests *requests = call->context;

    g_autofree char *destination = g_ascii_strdown(requests->action.target, -1);

    if (g_hash_table_contains(requests->refused, destination))
        ux_rpc_reply(call, ux_refuse(UX_NOT_ALLOWED, "the user has already said no to that"));
    else
        questions_ask(requests->questions, &requests->action, on_connection_answer, requests);
}

/* A person is asked about one host at a time, so that a hasty yes opens no more than that. */
static int on_connect(struct ux_rpc_call *call)
{
    struct requests *requests = call->context;
    const char *destination = ux_json_text(call->params, "target");

    TRY(job_inside_check_connect(requests->job, destination));
    if (strpbrk(destination, "*/"))
        return ux_remedy(ux_refuse(-EINVAL, "a job can ask for one host at a time"),
                         "write HOST or HOST:PORT");
    requests->call = call;
    requests->action = (struct ux_host_action){"connect", destination, ""};
    if (TRY(net_is_allowed(requests->job->plan->net, destination)))
        return allow_connection(requests);
    if (requests->job->options->is_trial || requests->count++ >= MOST_REQUESTS)
        return ux_refuse(UX_NOT_ALLOWED, "%s",
                         requests->job->options->is_trial ? "a check cannot ask"
                                                          : "the job has made too many requests");
    call->resume = ask_about_connection;
    return 0;
}

static int on_changes(struct ux_rpc_call *call)
{
    return job_inside_list_changes(((struct requests *)call->context)->job, call);
}

static int on_savepoint(struct ux_rpc_call *call)
{
    return job_inside_add_savepoint(((struct requests *)call->context)->job, call);
}

static int on_why(struct ux_rpc_call *call)
{
    return job_inside_explain(((struct requests *)call->context)->job, call);
}

static int on_hook(struct ux_rpc_call *call)
{
    struct requests *requests = call->context;

    return agent_answer_hook(requests->job, &requests->told, call);
}

/* All that a job may ask of its supervisor. */
static const struct ux_rpc_method methods[] = {
    {"install", on_install},     {"restart", on_restart},
    {"connect", on_connect},     {"changes", on_changes},
    {"savepoint", on_savepoint}, {"why", on_why},
    {"hook", on_hook},           {0},
};

int requests_new(struct job *job, struct questions *questions, struct terminal *terminal,
                 int listener, struct requests **ret)
{
    struct ux_loop *loop = ux_server_loop(job->server);
    AUTO_FD owned = listener;
    struct ux_worker *worker;

    TRY(ux_worker_new(loop, "request", &worker));
    struct requests *requests = *ret = g_new(struct requests, 1);
    const struct ux_rpc_options options = {methods, requests, .is_hostile = true};

    *requests = (struct requests){job, questions, terminal, .loop = loop, .uxd_worker = worker};
    requests->broker = &job->postcommit->broker;
    requests->audit = ux_server_audit(job->server);
    requests->refused = ux_table_new(NULL);
    requests->service = ux_rpc_serve(loop, fd_take(&owned), options);
    return 0;
}

void requests_overhear(void *context, const struct ux_event *event)
{
    struct requests *requests = context;
    struct ux_server *server = requests->job->server;

    if (!requests->job->plan->defers_units || !event->detail || event->kind != UX_EVENT_EXEC ||
        ux_refuses(event->ruling.verdict) || strcmp(ux_path_name(event->target), "systemctl") != 0)
        return;

    g_autoptr(GPtrArray) host_actions = hostaction_parse_systemctl(event->detail);
    EACH (const struct ux_host_action, action, host_actions)
        if (!ux_host_actions_have(ux_server_host_actions(server), action) &&
            judge(requests, action) >= 0 &&
            hostaction_conclude(requests->audit, action, "queued",
                                ux_server_add_host_action(server, action), 0) < 0)
            ux_warn("cannot %s %s: %s", action->verb, action->target, ux_error()->message);
}

void requests_free(struct requests *requests)
{
    if (requests->is_calling_uxd && requests->broker->bus)
        broker_interrupt(requests->broker);
    ux_worker_free(requests->uxd_worker);
    if (requests->is_calling_uxd)
        broker_close(requests->broker);
    take_back_terminal(requests);
    if (requests->step != IDLE)
        hostaction_conclude(requests->audit, &requests->action, NULL,
                            ux_refuse(-ECANCELED, "the job ended first"), 0);
    ux_rpc_close(requests->service);
    g_hash_table_unref(requests->refused);
    agent_told_clear(&requests->told);
    g_free(requests);
}
