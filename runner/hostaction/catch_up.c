/* Finishes the host actions that an earlier command left, and undoes installs that are orphaned. */
#include <inttypes.h>
#include <signal.h>

#include "hostaction/postcommit.h"
#include "hostaction/verification.h"
#include "ux/error.h"

static void report_step(void *unused, enum ux_verify_step step, const struct ux_host_action *action)
{
    if (action)
        ux_notify("left from a commit that was cut short: %s %s", action->verb, action->target);
    else if (step != UX_ROLLING_BACK)
        ux_notify("left from a commit that was cut short: its verification%s",
                  step == UX_REVALIDATING ? ", on the old files" : "");
}

/* The command that takes REVISION back, from wherever the user is. For g_free(). */
static char *describe_undo(const struct ux_postcommit *postcommit, uint64_t revision)
{
    const char *workspace = ux_workspace_path(postcommit->workspace);
    g_autofree char *here = g_get_current_dir(), *quoted = g_shell_quote(workspace);

    return strcmp(here, workspace) == 0
               ? g_strdup_printf("uxfs undo r%" PRIu64, revision)
               : g_strdup_printf("uxfs -C %s undo r%" PRIu64, quoted, revision);
}

static void report_outcome(const struct ux_postcommit *postcommit,
                           const struct ux_verified *verified)
{
    const struct ux_postcommit_task *task = postcommit->task;
    g_autofree char *undo = describe_undo(postcommit, verified->undone_by ?: task->revision);

    if (*verified->unit)
        ux_notify("%s failed: %s", verified->unit, verified->why);
    else if (verified->status != 0)
        ux_notify("the verification exited with status %d", verified->status);
    else if (task->verify)
        ux_notify("the verification passed");
    if (verified->undone_by)
        ux_notify("so r%" PRIu64 " is undone by r%" PRIu64 "; on the old files it %s",
                  task->revision, verified->undone_by,
                  verified->status_after ? "fails too"
                  : *verified->unit      ? "runs"
                                         : "passes");
    if (postcommit->why_not_undone)
        ux_notify("r%" PRIu64 " stays, because %s", task->revision, postcommit->why_not_undone);
    if (postcommit->why_not_undone || verified->undone_by)
        ux_notify("hint: `%s` %s", undo,
                  postcommit->why_not_undone ? "takes it back" : "brings the changes back");
}

/* If polkit cannot be asked now, the task is left for a later command. */
static int resume(struct ux_postcommit *postcommit)
{
    const struct ux_postcommit_task *task = postcommit->task;
    struct ux_verified verified = {0};

    if (!*(task->transaction ?: "")) /* only an undo or a restore has none */
        TRY(postcommit_adopt_agent(postcommit, task->host_actions));

    const int r = postcommit_authorize(postcommit, task->host_actions);

    if (r == UX_NOT_ALLOWED) {
        ux_warn("a restart that was to follow r%" PRIu64 " is given up: %s", task->revision,
                ux_error()->message);
        postcommit->skips_restarts = true;
    } else {
        TRY(r);
    }
    TRY(ux_postcommit_run(postcommit, task->revision, &verified));
    report_outcome(postcommit, &verified);
    return 0;
}

static int resume_all(struct ux_workspace *workspace)
{
    g_autoptr(GPtrArray) tasks = NULL;

    TRY(ux_postcommit_task_find_abandoned(workspace, &tasks));
    while (tasks->len > 0 && !verification_pending_signal()) {
        struct ux_postcommit_task *task = g_ptr_array_steal_index(tasks, 0);
        g_autofree char *command = g_strdup(task->verify);
        const struct ux_verification verification = {command, STDERR_FILENO,
                                                     .progress = report_step};
        OWNED(ux_postcommit) postcommit = ux_postcommit_new(workspace, &verification);

        postcommit->task = task;
        postcommit->is_resumed = true;
        postcommit->variables = g_strdup(task->variables);
        postcommit_set_transaction(postcommit, task->transaction, task->agent);
        if (resume(postcommit) < 0)
            ux_warn("a %s is still to follow r%" PRIu64 ": %s",
                    command ? "verification" : "restart", task->revision, ux_error()->message);
    }
    return 0;
}

static int undo_install(struct ux_workspace *workspace, struct broker *broker,
                        const struct ux_orphan *orphan)
{
    OWNED(ux_audit) audit = ux_audit_open_writer(workspace, orphan->transaction, orphan->agent);
    const struct ux_host_action action = {"install", orphan->package, orphan->ticket};
    uint64_t revision = 0;

    TRY(hostaction_record(audit, &action, "undoing", 0, 0));
    const int r = broker_undo_install(broker, orphan->ticket, &revision);
    if (hostaction_conclude(audit, &action, "undone", r, revision) == UX_UNREACHABLE)
        return r;
    if (r < 0)
        ux_notify("%s stays installed: %s; %s", orphan->package, ux_error()->message,
                  *ux_error()->remedy ? ux_error()->remedy : "an administrator can remove it");
    else if (revision)
        ux_notify("the install of %s is undone", orphan->package);
    return ux_orphan_forget(workspace, orphan);
}

/* An older install cannot be undone before a newer one. */
static int undo_all(struct ux_workspace *workspace)
{
    AUTO(broker_close) struct broker broker = {0};
    g_autoptr(GPtrArray) orphans = NULL;

    TRY(ux_orphans_find(workspace, &orphans));
    EACH (const struct ux_orphan, orphan, orphans) {
        const int r = undo_install(workspace, &broker, orphan);
        if (r < 0)
            return ux_refuse(r, "the install of %s is still to be undone: %s", orphan->package,
                             ux_error()->message);
    }
    return 0;
}

void ux_postcommit_catch_up(struct ux_workspace *workspace)
{
    PRESERVE_ERROR();
    sigset_t before;

    pthread_sigmask(SIG_BLOCK, NULL, &before);
    if (resume_all(workspace) < 0 || undo_all(workspace) < 0)
        ux_warn("%s", ux_error()->message);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
