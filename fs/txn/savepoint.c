/* Making savepoints and rewinding to them. A savepoint is a pin, so making one copies nothing. */
#include "txn/edit.h"
#include "txn/turns.h"

static void note(struct ux_audit *audit, enum ux_event_kind kind, const char *label)
{
    json_t *fields = ux_json_object("target", label, NULL);

    ux_warn_if(ux_audit_record(audit, kind, NULL, fields));
}

static int write_savepoint(struct txn *txn, const char *label)
{
    TRY(record_put(txn->store, txn->record));
    TRY(txn_load_pins(txn));
    note(txn->audit, UX_EVENT_SAVEPOINT, label);
    return 0;
}

int txn_add_savepoint(struct txn *txn, const char *label, uint32_t generation, bool is_jobs)
{
    STORE_LOCK(txn->store);

    record_add_savepoint(txn->record, label, generation, is_jobs);
    return write_savepoint(txn, label);
}

int txn_begin_turn(struct txn *txn, const char *prompt, uint32_t generation)
{
    STORE_LOCK(txn->store);

    TRY(turns_make_room(txn->record));
    return write_savepoint(txn, turns_begin(txn->record, prompt, generation));
}

int txn_find_savepoint(const struct record *record, const char *label, const struct savepoint **ret)
{
    *ret = record_find_savepoint(record, label);
    if (*ret)
        return 0;
    return ux_remedy(ux_error_as("no-savepoint", ux_refuse(-ENOENT, "%s has no savepoint '%.200s'",
                                                           record->name, label)),
                     "`uxfs savepoint %s --list` lists those that it has", record->name);
}

int txn_rewind_to_savepoint(struct txn *txn, const struct savepoint *savepoint,
                            struct txn_edit *edit, uint64_t *dropped)
{
    if (savepoint->turn == UX_TURN_ACCEPTED)
        return ux_remedy(ux_refuse(-EINVAL, "the turn '%s' has been committed", savepoint->label),
                         "`uxfs undo` takes a revision back");
    TRY(txn_rewind(txn, savepoint, "rewind", edit, dropped));
    note(txn->audit, UX_EVENT_REWIND, savepoint->label);
    return 0;
}
