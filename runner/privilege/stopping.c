/*
 * Stopping services ahead of an undo or a restore: one that is to stay stopped, so that it shuts
 * down while it has its files, and one that holds a file which would be displaced. Only root can.
 */
#include <string.h>

#include "privilege/followup.h"
#include "systemd/unit.h"
#include "ux/error.h"

/* Whether each conflict is over a file that a unit in ERRANDS holds. The set HOLDERS gains those.
 */
static bool find_holders(struct ux_workspace *workspace, GPtrArray *errands, GPtrArray *conflicts,
                         GHashTable *holders)
{
    g_autoptr(GHashTable) held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    EACH (const struct ux_conflict, conflict, conflicts)
        if (conflict->kind != UX_CONFLICT_IN_USE)
            return false;
    EACH (struct ux_errand, errand, errands) {
        g_autoptr(GHashTable) files = unit_list_open_files(errand->target);

        EACH (const struct ux_conflict, conflict, conflicts) {
            g_autofree char *path =
                g_canonicalize_filename(conflict->path, ux_workspace_path(workspace));

            if (g_hash_table_contains(files, path)) {
                g_hash_table_add(holders, errand);
                g_hash_table_add(held, g_strdup(conflict->path));
            }
        }
    }
    EACH (const struct ux_conflict, conflict, conflicts)
        if (!g_hash_table_contains(held, conflict->path))
            return false;
    return true;
}

bool ux_reversal_stops_holders(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                               const struct ux_commit_result *preview)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) errands = NULL;

    return geteuid() == 0 && preview->conflicts &&
           ux_reversal_errands(workspace, reversal, &errands) == 0 &&
           find_holders(workspace, errands, preview->conflicts, holders);
}

/*
 * Fills STARTS with what would start each running unit that is to be stopped first, and AFTER with
 * ERRANDS, changed so that they start a holder again. Nothing is stopped for a reversal that has
 * other conflicts.
 */
static int choose(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                  GPtrArray *errands, GPtrArray *starts, GPtrArray *after)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result preview = {0};
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    OWNED(ux_changes) changes = NULL;

    TRY(ux_history_preview(workspace, reversal, &preview, &changes));
    const bool goes_ahead = preview.conflicts
                                ? find_holders(workspace, errands, preview.conflicts, holders)
                                : ux_changes_list(changes)->len > 0;

    EACH (const struct ux_errand, errand, errands) {
        const struct ux_errand start = {"stop-or-restart", errand->target, ""};
        const bool stays_stopped = strcmp(errand->verb, "stop") == 0;
        const bool is_stopped = goes_ahead && (g_hash_table_contains(holders, errand) ||
                                               (stays_stopped && unit_is_running(errand->target)));

        if (is_stopped && !ux_errands_have(starts, &start))
            ux_errands_add(starts, &start);
        ux_errands_add(after, is_stopped && !stays_stopped ? &start : errand);
    }
    return 0;
}

static int carry_out(struct ux_followup *followup, enum ux_verify_step step,
                     const struct ux_errand *errand)
{
    OWNED(ux_trail) trail = followup_open_trail(followup);
    const char *reverse;

    followup_announce(followup, step, errand);
    TRY(errand_record(trail, errand, "begun", 0, 0));
    return errand_conclude(trail, errand, "done", unit_carry_out(errand, &reverse), 0);
}

static int stop_all(struct ux_followup *followup, GPtrArray *starts)
{
    EACH (const struct ux_errand, start, starts) {
        const int r =
            carry_out(followup, UX_STOPPING, &(struct ux_errand){"stop", start->target, "", true});

        if (r < 0)
            return ux_remedy(ux_refuse(r, "cannot stop %s: %s", start->target, ux_error()->message),
                             "stop it yourself, or leave it running with --no-restart");
    }
    return 0;
}

static void start_all(struct ux_followup *followup, GPtrArray *starts)
{
    for (unsigned i = starts->len; i-- > 0;) {
        const struct ux_errand *start = starts->pdata[i];

        if (carry_out(followup, UX_RESTARTING_AGAIN, start) < 0)
            g_message("%s was stopped, and has not come back: %s", start->target,
                      ux_error()->message);
    }
}

/* A duty of its own has the next command start the units again, should this one die meanwhile. */
static int reverse_while_stopped(struct ux_followup *followup, const struct ux_reversal *reversal,
                                 const struct ux_commit_options *options,
                                 struct ux_commit_result *result)
{
    OWNED(ux_duty) duty = NULL;

    ux_commit_hold_signals();
    TRY(ux_duty_claim(followup->workspace, &duty));
    TRY(ux_duty_record(followup->workspace, duty, followup->stopped));

    const int r = stop_all(followup, followup->stopped)
                      ?: ux_history_reverse(followup->workspace, reversal, options, result);
    const struct ux_error cause = *ux_error();

    if (r < 0 || !result->revision) {
        start_all(followup, followup->stopped);
        g_ptr_array_set_size(followup->stopped, 0);
    }
    if (ux_duty_end(followup->workspace, duty, false) < 0)
        g_message("%s", ux_error()->message);
    *ux_error() = cause;
    return r;
}

int ux_followup_reverse(struct ux_followup *followup, const struct ux_reversal *reversal,
                        const struct ux_commit_options *given, struct ux_commit_result *result)
{
    g_autoptr(GPtrArray) after = ux_errands_new();
    struct ux_commit_options options = *given;

    g_ptr_array_set_size(followup->stopped, 0);
    if (geteuid() == 0 && given->order.errands && given->order.errands->len > 0)
        TRY(choose(followup->workspace, reversal, given->order.errands, followup->stopped, after));
    if (followup->stopped->len == 0)
        return ux_history_reverse(followup->workspace, reversal, given, result);
    options.order.errands = after;
    return reverse_while_stopped(followup, reversal, &options, result);
}
