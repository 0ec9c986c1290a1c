/* Commands on a transaction: carried out here if no one serves it, and otherwise by its server. */
#include <sys/file.h>

#include "audit/writer.h"
#include "control/commit.h"
#include "control/reach.h"
#include "publish/publish.h"
#include "store/marks.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "txn/trash.h"
#include "workspace/gc.h"
#include "workspace/workspace.h"

int ux_transaction_changes(struct ux_workspace *workspace, const char *name, bool scratch,
                           struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(reach_read(workspace->store, name, scratch, &reading));
    return reading_changes(&reading, ret);
}

int ux_transaction_settle(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_settled *ret)
{
    OWNED(reading) reading = NULL;

    TRY(reach_read_at(workspace->store, name, options->savepoint, &reading));
    return txn_settle(reading, options, ret);
}

int ux_transaction_widen(struct ux_workspace *workspace, const char *name,
                         const struct ux_outside *outside)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};

    json_t *params =
        json_pack("{s:b, s:o}", "extras", outside->extras && *outside->extras, "given_up",
                  ux_json_list((const char *const *)outside->given_up, "path"));

    TRY(reach_transaction(workspace->store, name, "widen", params, &reached));
    if (reached.result)
        return 0;

    struct record *record = reached.txn->record;
    TRY(reach_open(&reached));
    STORE_LOCK(workspace->store);
    record_widen(record, outside->extras, outside->given_up);
    return txn_set_state(reached.txn, record->state, NULL);
}

static int commit_claimed(struct reached *reached, const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit,
                          struct ux_commit_result *result)
{
    struct txn *txn = reached->txn;

    TRY(reach_open(reached));
    if (txn->record->sources) {
        /* While the commit waits for a remote, others may read the transaction but not claim it. */
        STORE_LOCK(txn->store);
        TRY_AS(SYS(flock(txn->claim, LOCK_SH)), "cannot lock %s", txn->record->name);
    }
    TRY(txn_verify(txn, STAGE_LATEST));
    TRY(approval_open_policy(txn->store, txn->record, &txn->policy));
    txn->audit = audit_new_writer(txn->store, txn->record);
    return approval_conclude_commit(txn->audit,
                                    workspace_commit(txn, options, after_commit, result), result);
}

int ux_transaction_commit(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit,
                          struct ux_commit_result *result)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};

    TRY(reach_transaction(workspace->store, name, "commit",
                          control_encode_commit(options, after_commit), &reached));
    if (!reached.result)
        return commit_claimed(&reached, options, after_commit, result);
    control_decode_result(reached.result, result);
    result->swapped = options->swap && result->revision;
    gc_tidy(workspace->store, result->revision, &result->dropped);
    return 0;
}

struct updater {
    struct txn *txn;
    const struct ux_commit_options *options;
    struct ux_commit_result *result;
};

static int update_claimed(void *context)
{
    const struct updater *updater = context;
    AUTO(txn_edit_clear) struct txn_edit edit = {0};
    uint32_t generation;

    TRY(txn_newest_generation(updater->txn, &generation));
    txn_pin(updater->txn, generation);
    const int r = txn_update(updater->txn, generation, updater->options, &edit, updater->result);
    txn_unpin(updater->txn, generation);
    return r;
}

int ux_transaction_update(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};

    TRY(reach_transaction(workspace->store, name, "update",
                          control_encode_commit(options, &(struct ux_postcommit_plan){0}),
                          &reached));
    if (reached.result) {
        control_decode_result(reached.result, result);
        return 0;
    }

    struct txn *txn = reached.txn;
    txn->audit = audit_new_writer(txn->store, txn->record);
    TRY(reach_open(&reached));
    TRY(txn_verify(txn, STAGE_LATEST));
    TRY(publish_dry_run(txn->store, update_claimed, &(struct updater){txn, options, result},
                        result));
    if (!result->conflicts)
        txn_go_on_idle(txn);
    return 0;
}

int ux_transaction_abort(struct ux_workspace *workspace, const char *name,
                         const struct ux_abort_options *options, uint64_t *dropped)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    const char *cause = options->destroys ? NULL : options->rejecter ? "reject" : "abort";
    const int64_t start = g_get_monotonic_time();
    struct store *store = workspace->store;
    json_t *params = json_pack("{s:s?}", "cause", cause);

    *dropped = 0;
    ux_json_set_bytes(params, "by", options->rejecter);
    TRY(reach_transaction(store, name, "abort", params, &reached));
    if (reached.result) {
        *dropped = ux_json_number(reached.result, "dropped");
        gc_tidy(store, false, dropped);
        return 0;
    }
    STORE_LOCK(store);
    TRY(txn_abort_claimed(reached.txn, cause, dropped));

    OWNED(ux_audit) audit = audit_new_writer(store, reached.txn->record);
    approval_conclude_abort(audit, options->rejecter, start);
    trash_tidy(store, dropped);
    return 0;
}

int ux_transaction_note_check(struct ux_workspace *workspace, const char *name, int status)
{
    OWNED(txn) txn = NULL;

    STORE_LOCK(workspace->store);
    TRY(txn_get(workspace->store, name, &txn));

    g_autofree char *stage = record_stage_path(workspace->store, txn->record->stage);
    g_autofree char *reason = g_strdup_printf("it exited with status %d", status);
    int r = marks_clear(stage, MARK_FAILED_CHECK);
    if (status != 0)
        r = marks_add(stage, MARK_FAILED_CHECK, &(struct ux_reason){"check", "", reason});
    return TRY_AS(r, "cannot record the check in %s", stage);
}

int ux_transaction_review(struct ux_workspace *workspace, struct ux_changes *changes, bool is_shown,
                          struct ux_review *ret)
{
    return approval_review_reading(changes->lender, changes, is_shown, ret);
}
