/* What the next command does for a process that died while it served a transaction. */
#include "commit/commit.h"
#include "txn/approval.h"
#include "txn/mounts.h"
#include "txn/sweep.h"

/* Until a new stage is first synced, a power cut can leave anything at all in it. */
static bool is_lost(const struct txn *txn)
{
    g_autofree char *path = record_stage_path(txn->store, txn->record->stage);
    return txn->record->began_lazy && !stage_was_synced(path);
}

/* The stage is at the run's last checkpoint, but may also have data files that no row names. */
static int recover_run(struct txn *txn)
{
    struct record *record = txn->record;
    const bool has_rebooted = !TRY(record_is_of_this_boot(record));

    if (has_rebooted && is_lost(txn)) {
        ux_notify("the machine stopped before a run of %s had saved anything", record->name);
        return txn_set_state(txn, TXN_ABORTED, NULL);
    }
    TRY(txn_open_stage(txn));
    TRY(txn_set_state(txn, TXN_INTERRUPTED, NULL));
    if (txn_verify(txn, STAGE_LATEST) == 0 && txn_load_pins(txn) == 0)
        txn_prune(txn, false);
    return 0;
}

bool recovery_run_one(struct store *store, const struct record *record)
{
    const int64_t start = g_get_monotonic_time();

    if (!txn_is_served(record))
        return false;

    OWNED(txn) txn = txn_new(store, record_copy(record));
    if (txn_claim(txn, true) < 0)
        return false; /* its server is alive */

    const int r = record->state == TXN_MOUNTED   ? txn_clear_dead_mount(txn)
                  : record->state == TXN_RUNNING ? recover_run(txn)
                                                 : txn_set_state(txn, TXN_INTERRUPTED, NULL);

    /* One transaction's trouble must not keep the user from the others, or from aborting it. */
    if (ux_warn_if(r) >= 0)
        approval_note_recovery(
            store, record,
            record->state == TXN_MOUNTED ? "a mount's server died" : "a run was cut short", start);
    return true;
}

int recovery_run(struct store *store)
{
    const int64_t start = g_get_monotonic_time();
    g_autoptr(GPtrArray) records = NULL;

    if (TRY(commit_recover(store)))
        approval_note_recovery(store, NULL, "a commit was rolled back", start);
    TRY(record_all(store, &records));
    EACH (struct record, record, records)
        recovery_run_one(store, record);
    sweep_stages(store, false);
    return 0;
}
