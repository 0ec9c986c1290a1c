/* Plans and runs a commit's restarts and verification, and undoes the commit if they fail. */
#include "hostaction/postcommit.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "hostaction/verification.h"
#include "systemd/unit.h"
#include "ux/error.h"

struct ux_postcommit *ux_postcommit_new(struct ux_workspace *workspace,
                                        const struct ux_verification *verification)
{
    return NEW(ux_postcommit, workspace, verification, .restarts = ux_host_actions_new(),
               .stopped = ux_host_actions_new(), .agent = g_strdup(""));
}

void ux_postcommit_free(struct ux_postcommit *postcommit)
{
    broker_close(&postcommit->broker);
    g_clear_pointer(&postcommit->task, ux_postcommit_task_free);
    g_ptr_array_unref(postcommit->restarts);
    g_ptr_array_unref(postcommit->stopped);
    g_free(postcommit->transaction);
    g_free(postcommit->agent);
    g_free(postcommit->variables);
    g_free(postcommit->why_not_undone);
    g_free(postcommit);
}

void postcommit_set_transaction(struct ux_postcommit *postcommit, const char *transaction,
                                const char *agent)
{
    g_free(postcommit->transaction);
    g_free(postcommit->agent);
    postcommit->transaction = g_strdup(transaction);
    postcommit->agent = g_strdup(agent ?: "");
}

int postcommit_authorize(struct ux_postcommit *postcommit, GPtrArray *host_actions)
{
    EACH (const struct ux_host_action, action, host_actions) {
        if (ux_host_action_is_install(action) || action->is_scripted)
            continue;
        OWNED(ux_audit) audit = postcommit_open_audit(postcommit);

        TRY(hostaction_record(audit, action, "requested", 0, 0));
        int r = broker_authorize(&postcommit->broker, action, postcommit->agent);
        if (r == UX_NEEDS_PASSWORD)
            r = broker_authenticate(&postcommit->broker, action, postcommit->agent, true, 0);
        TRY(hostaction_conclude(audit, action, "allowed", r, 0));
    }
    return 0;
}

static int plan_restarts(struct ux_postcommit *postcommit)
{
    g_ptr_array_set_size(postcommit->restarts, 0);
    if (!postcommit->verification->units)
        return 0;
    EACH (const char, given, postcommit->verification->units) {
        g_autofree char *unit = NULL;

        TRY(ux_unit_parse_name(given, &unit));
        ux_host_actions_add(postcommit->restarts, &(struct ux_host_action){"restart", unit, ""});
    }
    return postcommit_authorize(postcommit, postcommit->restarts);
}

/* Returns CODE, and adds a further REMEDY to its description. */
static int add_remedy(int code, const char *remedy)
{
    g_autofree char *first = g_strdup(ux_error()->remedy);
    return ux_remedy(code, "%s%s%s", first, *first ? "; or " : "", remedy);
}

/* Plans the actions for REVERSAL, ahead of the restarts that the user named and without repeats. */
static int plan_reversal(struct ux_postcommit *postcommit, const struct ux_reversal *reversal)
{
    g_autoptr(GPtrArray) host_actions = NULL;

    TRY(ux_reversal_host_actions(postcommit->workspace, reversal, &host_actions));
    for (unsigned i = host_actions->len; i-- > 0;) {
        const struct ux_host_action *action = host_actions->pdata[i];

        if (ux_host_actions_have(postcommit->restarts,
                                 &(struct ux_host_action){"restart", action->target, ""}))
            g_ptr_array_remove_index(host_actions, i);
    }
    if (postcommit->restarts->len == 0)
        TRY(postcommit_adopt_agent(postcommit, host_actions));

    const int r = postcommit_authorize(postcommit, host_actions);

    if (r < 0)
        return add_remedy(r, reversal->is_undo
                                 ? "`uxfs undo --no-restart` leaves the service as it is"
                                 : "`uxfs restore --no-restart` leaves the service as it is");
    g_ptr_array_extend_and_steal(host_actions, postcommit->restarts);
    postcommit->restarts = g_steal_pointer(&host_actions);
    return 0;
}

static int authorize_queue(struct ux_postcommit *postcommit, const char *name, bool is_skipped)
{
    OWNED(ux_transaction) transaction = NULL;

    TRY(ux_transaction_choose(postcommit->workspace, name, &transaction));
    postcommit_set_transaction(postcommit, name, transaction->agent);

    const int r = is_skipped ? 0 : postcommit_authorize(postcommit, transaction->host_actions);
    if (r == 0)
        return 0;

    g_autofree char *remedy =
        g_strdup_printf("`uxfs commit %s --no-restart` commits without it", name);
    return add_remedy(r, remedy);
}

int ux_postcommit_prepare(struct ux_postcommit *postcommit, const char *transaction,
                          bool is_partial)
{
    const bool skips_queue = postcommit->verification->skips_queue;

    if (transaction)
        TRY(authorize_queue(postcommit, transaction, skips_queue || is_partial));
    TRY(plan_restarts(postcommit));
    if (postcommit->verification->reversal && !skips_queue)
        TRY(plan_reversal(postcommit, postcommit->verification->reversal));
    if (!postcommit->task)
        TRY(ux_postcommit_task_claim(postcommit->workspace, &postcommit->task));
    if (postcommit->verification->command && !postcommit->variables)
        postcommit->variables = verification_save_variables();
    postcommit->plan = (struct ux_postcommit_plan){
        postcommit->task->id,  postcommit->restarts, postcommit->verification->command,
        postcommit->variables, skips_queue,          postcommit->verification->is_final};
    return 0;
}

const struct ux_postcommit_plan *ux_postcommit_get_plan(const struct ux_postcommit *postcommit)
{
    return &postcommit->plan;
}

/* A Ctrl-C was meant for the verification command, and must not stop the rollback too. */
static void discard_signals(void)
{
    sigset_t pending;

    sigpending(&pending);
    while (sigtimedwait(&pending, NULL, &(struct timespec){0}) > 0)
        continue;
}

/* Returns the command's status. If it is interrupted, the task remains for the next command. */
static int verify(const struct ux_postcommit *postcommit, uint64_t revision,
                  enum ux_verify_step step)
{
    const struct ux_verification *verification = postcommit->verification;
    OWNED(ux_audit) audit = postcommit_open_audit(postcommit);

    postcommit_announce(postcommit, step, NULL);
    const int status =
        verification_run(verification->command, ux_workspace_path(postcommit->workspace),
                         postcommit->variables, verification->output);
    if (status < 0)
        return ux_remedy(
            ux_refuse(status, "the commit is made, but its verification was cut short"),
            "the next uxfs or uxrun command here finishes it");

    json_t *number = revision ? json_integer((json_int_t)revision) : NULL;
    json_t *fields = json_pack("{s:o*, s:i}", "revision", number, "status", status);
    ux_warn_if(ux_audit_record(audit, UX_EVENT_VERIFY, verification->command, fields));
    return status;
}

/*
 * systemd compares times, and so does not notice that a unit file has gone back to an older
 * version.
 */
static void reload_units(struct ux_workspace *workspace, uint64_t number)
{
    OWNED(ux_revision) revision = NULL;

    if (geteuid() != 0 || !number || ux_revision_get(workspace, number, &revision) < 0)
        return;
    for (size_t i = 0; i < revision->count; i++) {
        g_autofree char *path = g_build_filename(ux_workspace_path(workspace),
                                                 ux_revision_change(revision, i).path, NULL);
        if (strstr(path, "/systemd/system/")) {
            unit_reload_all();
            return;
        }
    }
}

/*
 * Carries out the actions on units, and returns 1 if any fails. INVERSES gains the actions that
 * would undo them, latest first. If INVERSES is NULL, this is already a rollback, and continues
 * past failures.
 */
static int restart(struct ux_postcommit *postcommit, GPtrArray *host_actions, uint64_t revision,
                   GPtrArray *inverses, struct ux_verified *result)
{
    OWNED(ux_audit) audit = postcommit_open_audit(postcommit);
    unsigned count = 0;
    int status = 0;

    EACH (const struct ux_host_action, action, host_actions) {
        const char *reverse = NULL;

        if (ux_host_action_is_install(action) || (status && inverses))
            continue;
        if (count++ == 0)
            reload_units(postcommit->workspace, revision);
        postcommit_announce(postcommit, inverses ? UX_RESTARTING : UX_RESTARTING_AGAIN, action);
        int r = hostaction_record(audit, action, "begun", 0, revision);
        if (r == 0 || !inverses)
            r = broker_restart(&postcommit->broker, action, postcommit->agent, &reverse);
        status |= hostaction_conclude(audit, action, reverse ? "done" : "skipped", r, revision) < 0;
        if (r < 0 && !result->status) {
            g_strlcpy(result->unit, action->target, sizeof result->unit);
            g_strlcpy(result->why, ux_error()->message, sizeof result->why);
        }
        if (inverses && reverse) {
            ux_host_actions_add(inverses, &(struct ux_host_action){reverse, action->target, "",
                                                                   strcmp(reverse, "stop") == 0});
            g_ptr_array_insert(inverses, 0, g_ptr_array_steal_index(inverses, inverses->len - 1));
        }
    }
    return status;
}

/*
 * The workspace must not stay broken, so the undo displaces any edit made during the verification,
 * and history retains that edit. A resumed task never forces its undo, because by then the user has
 * been working on top of the commit.
 */
static int undo(struct ux_postcommit *postcommit, uint64_t revision, GPtrArray *inverses,
                struct ux_verified *result)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result undone = {0};
    struct ux_reversal reversal = {.is_undo = true, .revision = revision};
    g_autofree char *message =
        g_strconcat(*result->unit ? result->unit : "verification", " failed", NULL);
    const struct ux_commit_options options = {message};

    postcommit->plan = (struct ux_postcommit_plan){
        postcommit->task->id, inverses, *result->unit ? NULL : postcommit->verification->command,
        postcommit->variables, .is_final = true};
    discard_signals();
    TRY(ux_postcommit_reverse(postcommit, &reversal, &options, &undone));
    if (undone.conflicts && postcommit->is_resumed) {
        const struct ux_conflict *edited = undone.conflicts->pdata[0];

        postcommit->why_not_undone =
            g_strdup_printf("undoing it would replace a later edit of %s", edited->path);
        return 0;
    }
    if (undone.conflicts) {
        result->replaced = undone.conflicts->len;
        reversal.is_forced = true;
        ux_commit_result_clear(&undone);
        TRY(ux_postcommit_reverse(postcommit, &reversal, &options, &undone));
    }
    result->undone_by = undone.revision;
    if (!undone.conflicts)
        return 0;
    const struct ux_conflict *first = undone.conflicts->pdata[0];
    return ux_refuse(-EAGAIN, "%s: %s", first->path, first->reason);
}

/*
 * Takes back the undo. A resumed verification that also fails on the old files is no evidence
 * against the commit: a secret may have changed, or a server that it needs may be down.
 */
static int reinstate(struct ux_postcommit *postcommit, struct ux_verified *result)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result redone = {0};
    const struct ux_reversal reversal = {.is_undo = true, .revision = result->undone_by};
    GPtrArray *host_actions = postcommit->skips_restarts ? NULL : postcommit->task->host_actions;
    const struct ux_commit_options options = {"verification failed on the old files too"};
    const struct ux_postcommit_plan plan = {postcommit->task->id, host_actions,
                                            postcommit->verification->command,
                                            postcommit->variables, .is_final = true};

    discard_signals();
    ux_warn_if(ux_history_reverse(postcommit->workspace, &reversal, &options, &plan, &redone));
    if (!redone.revision)
        return 0;
    postcommit->why_not_undone =
        g_strdup_printf("the verification fails on the old files too (r%" PRIu64
                        " undid it to try that, and r%" PRIu64 " brought it back)",
                        result->undone_by, redone.revision);
    result->undone_by = 0;
    if (host_actions)
        restart(postcommit, host_actions, redone.revision, NULL, result);
    TRY(verify(postcommit, redone.revision, UX_VALIDATING)); /* the command may reload a service */
    return 0;
}

static int roll_back(struct ux_postcommit *postcommit, uint64_t revision, GPtrArray *inverses,
                     struct ux_verified *result)
{
    g_autofree char *missing = postcommit->is_resumed && !*result->unit
                                   ? verification_find_missing(postcommit->variables)
                                   : NULL;

    if (missing) {
        postcommit->why_not_undone =
            g_strconcat("the verification lacked variables that it first had: ", missing, NULL);
        return 0;
    }
    postcommit_announce(postcommit, UX_ROLLING_BACK, NULL);
    EACH (const struct ux_host_action, start, postcommit->stopped)
        ux_host_actions_add(inverses, start);

    const int r = undo(postcommit, revision, inverses, result);
    if (r < 0)
        return ux_remedy(ux_refuse(r, "r%" PRIu64 " failed its %s, and still stands: %s", revision,
                                   *result->unit ? "restart" : "verification", ux_error()->message),
                         "mend that, then run `uxfs undo r%" PRIu64 "`", revision);
    if (postcommit->why_not_undone)
        return 0;
    result->status_after = restart(postcommit, inverses, result->undone_by, NULL, result);
    if (*result->unit)
        return 0;

    const int status = TRY(verify(postcommit, result->undone_by, UX_REVALIDATING));
    result->status_after = status ?: result->status_after;
    return status && postcommit->is_resumed && result->undone_by ? reinstate(postcommit, result)
                                                                 : 0;
}

static void record_not_undone(const struct ux_postcommit *postcommit, uint64_t revision)
{
    OWNED(ux_audit) audit = postcommit_open_audit(postcommit);
    json_t *fields = json_pack("{s:I}", "revision", (json_int_t)revision);
    g_autofree char *detail =
        g_strdup_printf("r%" PRIu64 " stays, because %s", revision, postcommit->why_not_undone);

    ux_json_set_bytes(fields, "detail", detail);
    ux_warn_if(ux_audit_record(audit, UX_EVENT_RECOVERY, NULL, fields));
}

int ux_postcommit_run(struct ux_postcommit *postcommit, uint64_t revision,
                      struct ux_verified *result)
{
    g_autoptr(GPtrArray) inverses = ux_host_actions_new();
    const GPtrArray *units = postcommit->verification->units;
    struct ux_postcommit_task *task = postcommit->task;

    ux_commit_block_signals();
    TRY(ux_postcommit_task_read(postcommit->workspace, task));
    /* A reversal that changed nothing leaves each service with the same files as before. */
    postcommit->skips_restarts |=
        !revision && postcommit->verification->reversal && !(units && units->len > 0);
    if (!postcommit->skips_restarts)
        result->status = restart(postcommit, task->host_actions, revision,
                                 task->is_final ? NULL : inverses, result);
    if (result->status == 0 && postcommit->verification->command)
        result->status =
            TRY(verify(postcommit, revision, task->is_final ? UX_REVALIDATING : UX_VALIDATING));
    if (result->status != 0 && revision && !task->is_final)
        TRY(roll_back(postcommit, revision, inverses, result));
    if (postcommit->why_not_undone)
        record_not_undone(postcommit, revision);
    discard_signals();
    return ux_postcommit_task_end(postcommit->workspace, task,
                                  result->status == 0 || postcommit->why_not_undone);
}
