/*
 * Converting transactions. The first release stored no state for a transaction and only its last
 * command, and it synced a run only at its end.
 */
#include "migration/migration.h"
#include "remote/remote.h"
#include "txn/txn.h"

static uint8_t infer_state(GVariant *stored)
{
    gboolean interrupted = false;

    g_variant_lookup(stored, "interrupted", "b", &interrupted);
    return *spec_text(stored, "mountpoint") ? TXN_MOUNTED
           : *spec_text(stored, "boot")     ? TXN_RUNNING
           : interrupted                    ? TXN_INTERRUPTED
                                            : TXN_OPEN;
}

/*
 * If the machine stopped during a run that was not synced, nothing that the run wrote is trusted.
 */
static int drop_unsynced_run(struct store *store, struct record *record)
{
    if (record->state != TXN_RUNNING || record->began_lazy || TRY(record_is_of_this_boot(record)))
        return 0;
    OWNED(txn) txn = txn_new(store, record_copy(record));

    TRY(txn_open_stage(txn));
    ux_notify("the machine stopped during a run of %s by an earlier version of Uncaged; what that "
              "run wrote is dropped",
              record->name);
    record_rewind(record, &(struct savepoint){NULL, record->run_start, UINT32_MAX});
    return TRY_AS(stage_erase_newer(txn->stage, record->run_start), "cannot rewind %s",
                  record->name);
}

int migration_convert_transactions(struct store *store, struct catalog_edit *edit)
{
    g_autoptr(GPtrArray) all = NULL;

    TRY(catalog_all(store, CATALOG_TRANSACTION, &all));
    EACH (GVariant, stored, all) {
        OWNED(record) record = NULL;
        gboolean began_lazy = false;

        TRY(record_get(store, spec_text(stored, "name"), &record));
        record->base = record->base ?: record->stage;
        if (!g_variant_lookup(stored, "runs", "a(ayuu)", NULL) && *record->command)
            record_add_run(record, &(struct run){record->command, 0, UINT32_MAX});
        if (g_variant_lookup(stored, "run", "(bb)", &began_lazy, NULL))
            record->began_lazy = began_lazy;
        if (!g_variant_lookup(stored, "state", "y", NULL)) {
            record->state = infer_state(stored);
            record->began_lazy = record->run_start == 0;
            TRY(drop_unsynced_run(store, record));
        }
        record_set(edit, record);
    }
    return 0;
}
