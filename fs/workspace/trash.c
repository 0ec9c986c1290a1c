/* The commands on the trash. */
#include <inttypes.h>

#include "audit/writer.h"
#include "txn/trash.h"
#include "workspace/listing.h"
#include "workspace/workspace.h"

int ux_trash_list(struct ux_workspace *workspace, GPtrArray **ret)
{
    g_autoptr(GPtrArray) entries = NULL;

    STORE_LOCK(workspace->store);
    trash_expire(workspace->store);
    TRY(record_all_dropped(workspace->store, &entries));
    *ret = ux_list_of(ux_transaction_free);
    for (unsigned i = entries->len; i-- > 0;)
        g_ptr_array_add(*ret, workspace_describe_transaction(workspace->store, entries->pdata[i]));
    return 0;
}

int workspace_read_trash(struct store *store, uint64_t id, struct reading **ret)
{
    struct txn *entry;

    {
        STORE_LOCK(store);
        TRY(trash_open(store, id, &entry));
    }

    const struct dropped *dropped = &entry->record->dropped;
    OWNED(reading) reading = reading_new(entry, true);
    TRY(txn_verify(entry, dropped->generation));
    TRY(reading_load(reading, dropped->generation, dropped->is_scratch));
    *ret = g_steal_pointer(&reading);
    return 0;
}

int ux_trash_changes(struct ux_workspace *workspace, uint64_t id, struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(workspace_read_trash(workspace->store, id, &reading));
    return reading_changes(&reading, ret);
}

int ux_trash_recover(struct ux_workspace *workspace, uint64_t id, const char *name, char **ret)
{
    OWNED(txn) txn = NULL;

    STORE_LOCK(workspace->store);
    TRY(trash_recover(workspace->store, id, name, &txn));
    txn->audit = audit_new_writer(workspace->store, txn->record);
    audit_add(txn->audit, UX_EVENT_RECOVER,
              json_pack("{s:o}", "target", json_sprintf("trash entry %" PRIu64, id)));
    ux_warn_if(audit_flush(txn->audit, true));
    *ret = g_strdup(txn->record->name);
    return 0;
}
