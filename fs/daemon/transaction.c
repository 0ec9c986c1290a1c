/* Commands on a transaction: carried out here if no one serves it, and otherwise by its server. */
#include <sys/file.h>

#include "audit/trail.h"
#include "daemon/control.h"
#include "daemon/workspace.h"

int ux_transaction_changes(struct ux_workspace *workspace, const char *name, bool scratch,
                           struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(transaction_read(workspace, name, scratch, &reading));
    return reading_changes(&reading, ret);
}

int ux_transaction_settle(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_settled *ret)
{
    OWNED(reading) reading = NULL;

    TRY(transaction_read(workspace, name, false, &reading));
    return transaction_settle(reading, options, ret);
}

int ux_transaction_widen(struct ux_workspace *workspace, const char *name,
                         const struct ux_outside *outside)
{
    AUTO(reached_clear) struct reached reached = {.connection = -1};

    TRY(transaction_reach(workspace->store, name, g_variant_new_parsed("{'op': <'widen'>}"),
                          &reached));

    struct record *record = reached.txn->record;
    TRY(reach_open(&reached));
    STORE_LOCK(workspace->store);
    record_widen(record, outside->extras, outside->given_up);
    return txn_enter(reached.txn, record->state, NULL);
}

/* A mount's server has no one to tell what is removed, so that is done here. */
static void tidy_after_server(struct store *store, bool has_committed, uint64_t *dropped)
{
    if (store_lock(store) < 0)
        return;
    if (has_committed)
        gc_run_by_itself(store);
    trash_tidy(store, dropped);
    store_unlock(store);
}

static int commit_claimed(struct reached *reached, const struct ux_commit_options *options,
                          struct ux_commit_result *result)
{
    struct txn *txn = reached->txn;

    TRY(reach_open(reached));
    if (txn->record->sources) {
        /* Others may read the transaction while its commit waits for a remote, but not take it. */
        STORE_LOCK(txn->store);
        TRY_AS(SYS(flock(txn->claim, LOCK_SH)), "cannot lock %s", txn->record->name);
    }
    TRY(txn_verify(txn, STAGE_LATEST));
    TRY(gate_open_policy(txn->store, txn->record, &txn->policy));
    txn->trail = trail_new(txn->store, txn->record);
    return gate_conclude_commit(txn->trail, transaction_commit_and_end(txn, options, result),
                                result);
}

int ux_transaction_commit(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    AUTO(reached_clear) struct reached reached = {.connection = -1};

    TRY(transaction_reach(workspace->store, name, control_encode_commit(options), &reached));
    if (!reached.reply)
        return commit_claimed(&reached, options, result);
    control_decode_result(reached.reply, result);
    result->swapped = options->swap && result->revision;
    tidy_after_server(workspace->store, result->revision, &result->dropped);
    return 0;
}

int transaction_abort_claimed(struct txn *txn, const char *cause, uint64_t *dropped)
{
    const int r = txn_open_stage(txn) ?: txn_verify(txn, STAGE_LATEST);

    /* Nothing could be recovered from a stage that is damaged. */
    if (r == -EBADMSG || r == -ENOENT)
        g_clear_pointer(&txn->stage, stage_close);
    else
        TRY(r);
    TRY(txn_abort(txn, txn->stage ? cause : NULL, NULL, dropped));
    txn_release_stage(txn);
    return 0;
}

int ux_transaction_abort(struct ux_workspace *workspace, const char *name,
                         const struct ux_abort_options *options, uint64_t *dropped)
{
    AUTO(reached_clear) struct reached reached = {.connection = -1};
    const char *cause = options->destroys ? NULL : options->rejecter ? "reject" : "abort";
    const int64_t start = g_get_monotonic_time();
    struct store *store = workspace->store;

    *dropped = 0;
    TRY(transaction_reach(store, name,
                          g_variant_new_parsed("{'op': <'abort'>, 'by': <%^ay>, 'cause': <%^ay>}",
                                               options->rejecter ?: "", cause ?: ""),
                          &reached));
    if (reached.reply) {
        g_variant_lookup(reached.reply, "dropped", "t", dropped);
        tidy_after_server(store, false, dropped);
        return 0;
    }
    STORE_LOCK(store);
    TRY(transaction_abort_claimed(reached.txn, cause, dropped));

    OWNED(ux_trail) trail = trail_new(store, reached.txn->record);
    gate_conclude_abort(trail, options->rejecter, start);
    trash_tidy(store, dropped);
    return 0;
}

int ux_transaction_answer(struct ux_workspace *workspace, const char *name,
                          const struct ux_answer *answer, char **answered)
{
    AUTO(reached_clear) struct reached reached = {.connection = -1};

    TRY(transaction_reach(
        workspace->store, name,
        g_variant_new_parsed("{'op': <'answer'>, 'yes': <%b>, 'by': <%^ay>, 'destination': <%^ay>}",
                             answer->yes, answer->by, answer->destination ?: ""),
        &reached));
    if (!reached.reply || !g_variant_lookup(reached.reply, "destination", "^ay", answered))
        return ux_remedy(
            ux_refuse(-ENOENT, "no job is running in %s, so none is waiting for an answer", name),
            "`uxfs status %s` shows what it left", name);
    return 0;
}
