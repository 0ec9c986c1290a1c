/* The commands on savepoints. */
#include "audit/writer.h"
#include "control/reach.h"
#include "txn/edit.h"
#include "txn/trash.h"
#include "workspace/workspace.h"

/*
 * Has the transaction's server run METHOD. If there is none, claims the transaction and opens it.
 */
static int reach(struct ux_workspace *workspace, const char *name, const char *method,
                 const char *label, struct reached *reached)
{
    TRY(reach_check_label(label));
    TRY(reach_transaction(workspace->store, name, method, json_pack("{s:s}", "label", label),
                          reached));
    if (reached->result)
        return 0;
    reached->txn->audit = audit_new_writer(workspace->store, reached->txn->record);
    return reach_open(reached);
}

int ux_transaction_savepoint(struct ux_workspace *workspace, const char *name, const char *label)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    uint32_t generation;

    TRY(reach(workspace, name, "savepoint", label, &reached));
    if (reached.result)
        return 0;
    TRY(txn_newest_generation(reached.txn, &generation));
    return txn_add_savepoint(reached.txn, label, generation, false);
}

int ux_transaction_rewind(struct ux_workspace *workspace, const char *name, const char *label,
                          uint64_t *dropped)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    const struct savepoint *savepoint;

    *dropped = 0;
    TRY(reach(workspace, name, "rewind", label, &reached));
    STORE_LOCK(workspace->store);
    if (reached.result) {
        *dropped = ux_json_number(reached.result, "dropped");
    } else {
        AUTO(txn_edit_clear) struct txn_edit edit = {0};

        TRY(txn_find_savepoint(reached.txn->record, label, &savepoint));
        TRY(txn_verify(reached.txn, STAGE_LATEST));
        TRY(txn_rewind_to_savepoint(reached.txn, savepoint, &edit, dropped));
    }
    reach_clear(&reached);
    trash_tidy(workspace->store, dropped);
    return 0;
}

int ux_transaction_fork(struct ux_workspace *workspace, const char *name, const char *label,
                        const char *fork)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    const struct savepoint *from = NULL;
    uint32_t generation = 0;

    TRY(record_check_name(fork));
    TRY(label ? reach_check_label(label) : 0);
    TRY(reach_transaction(workspace->store, name, "fork",
                          json_pack("{s:s?, s:s}", "label", label, "name", fork), &reached));
    if (reached.result)
        return 0;

    struct txn *txn = reached.txn;
    txn->audit = audit_new_writer(workspace->store, txn->record);
    TRY(reach_open(&reached));
    TRY(label ? txn_find_savepoint(txn->record, label, &from)
              : txn_newest_generation(txn, &generation));

    STORE_LOCK(workspace->store);
    return txn_fork(txn, from ? from->generation : generation, from, fork);
}
