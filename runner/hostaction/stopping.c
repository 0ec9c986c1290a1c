/*
 * Stops services before an undo or a restore, which only root can do. A service that is to stay
 * stopped is stopped early so that it still has its files while it shuts down. A service that has
 * an affected file open is stopped so that the file can be replaced.
 */
#include <string.h>

#include "hostaction/postcommit.h"
#include "systemd/unit.h"
#include "ux/error.h"

/*
 * Whether every conflict is over a file that a unit in HOST_ACTIONS has open. The set OPENERS gains
 * the actions of those units.
 */
static bool find_openers(struct ux_workspace *workspace, GPtrArray *host_actions,
                         GPtrArray *conflicts, GHashTable *openers)
{
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL); /* a set of conflicts */

    EACH (const struct ux_conflict, conflict, conflicts)
        if (conflict->kind != UX_CONFLICT_IN_USE)
            return false;
    EACH (struct ux_host_action, action, host_actions) {
        g_autoptr(GHashTable) files = unit_list_open_files(action->target);

        EACH (struct ux_conflict, conflict, conflicts) {
            g_autofree char *path =
                g_canonicalize_filename(conflict->path, ux_workspace_path(workspace));

            if (g_hash_table_contains(files, path)) {
                g_hash_table_add(openers, action);
                g_hash_table_add(explained, conflict);
            }
        }
    }
    return g_hash_table_size(explained) == conflicts->len;
}

bool ux_reversal_stops_openers(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                               const struct ux_commit_result *preview)
{
    g_autoptr(GHashTable) openers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) host_actions = NULL;

    return geteuid() == 0 && preview->conflicts &&
           ux_reversal_host_actions(workspace, reversal, &host_actions) == 0 &&
           find_openers(workspace, host_actions, preview->conflicts, openers);
}

/*
 * Chooses the running units to stop first, and fills STARTS with the actions that would start them
 * again. Fills AFTER with HOST_ACTIONS, changed so that they restart each unit that was stopped
 * only for an open file. Nothing is stopped for a reversal that has other conflicts.
 */
static int choose_stops(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                        GPtrArray *host_actions, GPtrArray *starts, GPtrArray *after)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result preview = {0};
    g_autoptr(GHashTable) openers = g_hash_table_new(NULL, NULL);
    OWNED(ux_changes) changes = NULL;

    TRY(ux_history_preview(workspace, reversal, &preview, &changes));
    const bool goes_ahead = preview.conflicts
                                ? find_openers(workspace, host_actions, preview.conflicts, openers)
                                : ux_changes_list(changes)->len > 0;

    EACH (const struct ux_host_action, action, host_actions) {
        const struct ux_host_action start = {"stop-or-restart", action->target, ""};
        const bool stays_stopped = strcmp(action->verb, "stop") == 0;
        const bool is_stopped = goes_ahead && (g_hash_table_contains(openers, action) ||
                                               (stays_stopped && unit_is_running(action->target)));

        if (is_stopped && !ux_host_actions_have(starts, &start))
            ux_host_actions_add(starts, &start);
        ux_host_actions_add(after, is_stopped && !stays_stopped ? &start : action);
    }
    return 0;
}

static int run_recorded(struct ux_postcommit *postcommit, enum ux_verify_step step,
                        const struct ux_host_action *action)
{
    OWNED(ux_audit) audit = postcommit_open_audit(postcommit);
    const char *reverse;

    postcommit_announce(postcommit, step, action);
    TRY(hostaction_record(audit, action, "begun", 0, 0));
    return hostaction_conclude(audit, action, "done", unit_carry_out(action, &reverse), 0);
}

static int stop_all(struct ux_postcommit *postcommit, GPtrArray *starts)
{
    EACH (const struct ux_host_action, start, starts) {
        const int r = run_recorded(postcommit, UX_STOPPING,
                                   &(struct ux_host_action){"stop", start->target, "", true});

        if (r < 0)
            return ux_remedy(ux_refuse(r, "cannot stop %s: %s", start->target, ux_error()->message),
                             "stop it yourself, or leave it running with --no-restart");
    }
    return 0;
}

static void start_all(struct ux_postcommit *postcommit, GPtrArray *starts)
{
    for (unsigned i = starts->len; i-- > 0;) {
        const struct ux_host_action *start = starts->pdata[i];

        if (run_recorded(postcommit, UX_RESTARTING_AGAIN, start) < 0)
            ux_warn("%s was stopped, and has not come back: %s", start->target,
                    ux_error()->message);
    }
}

/* A separate task makes the next command start the units again, if this process dies meanwhile. */
static int reverse_while_stopped(struct ux_postcommit *postcommit,
                                 const struct ux_reversal *reversal,
                                 const struct ux_commit_options *options,
                                 const struct ux_postcommit_plan *plan,
                                 struct ux_commit_result *result)
{
    OWNED(ux_postcommit_task) task = NULL;

    ux_commit_block_signals();
    TRY(ux_postcommit_task_claim(postcommit->workspace, &task));
    TRY(ux_postcommit_task_record(postcommit->workspace, task, postcommit->stopped));

    int r = stop_all(postcommit, postcommit->stopped);

    if (r == 0)
        r = ux_history_reverse(postcommit->workspace, reversal, options, plan, result);
    PRESERVE_ERROR();

    if (r < 0 || !result->revision) {
        start_all(postcommit, postcommit->stopped);
        g_ptr_array_set_size(postcommit->stopped, 0);
    }
    ux_warn_if(ux_postcommit_task_end(postcommit->workspace, task, false));
    return r;
}

int ux_postcommit_reverse(struct ux_postcommit *postcommit, const struct ux_reversal *reversal,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    g_autoptr(GPtrArray) after = ux_host_actions_new();
    struct ux_postcommit_plan plan = postcommit->plan;

    g_ptr_array_set_size(postcommit->stopped, 0);
    if (geteuid() == 0 && plan.host_actions && plan.host_actions->len > 0)
        TRY(choose_stops(postcommit->workspace, reversal, plan.host_actions, postcommit->stopped,
                         after));
    if (postcommit->stopped->len == 0)
        return ux_history_reverse(postcommit->workspace, reversal, options, &plan, result);
    plan.host_actions = after;
    return reverse_while_stopped(postcommit, reversal, options, &plan, result);
}
