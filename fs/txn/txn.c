/* The transaction object, and its states. */
#include "txn/txn.h"

#include "txn/turns.h"

#include <inttypes.h>

#define BIT(state) (1U << (state))
#define SERVED (BIT(TXN_MOUNTED) | BIT(TXN_RUNNING))
#define IDLE (BIT(TXN_OPEN) | BIT(TXN_INTERRUPTED))
#define OVER (BIT(TXN_COMMITTED) | BIT(TXN_ABORTED))

/*
 * The states that may follow each state, besides itself. A served state can follow another, since a
 * server that dies leaves its state in the record.
 */
static const unsigned successors[TXN_STATES] = {
    [TXN_NEW] = BIT(TXN_OPEN) | SERVED,
    [TXN_OPEN] = IDLE | SERVED | OVER,
    [TXN_INTERRUPTED] = IDLE | SERVED | OVER,
    [TXN_MOUNTED] = BIT(TXN_OPEN) | SERVED | OVER,
    [TXN_RUNNING] = IDLE | BIT(TXN_ENDING) | OVER,
    [TXN_ENDING] = IDLE | SERVED | OVER,
};

struct txn *txn_new(struct store *store, struct record *record)
{
    return NEW(txn, store, record, .claim = -1, .stage_lock = -1, .base_lock = -1,
               .pins = pins_new());
}

int txn_get(struct store *store, const char *name, struct txn **ret)
{
    struct record *record;

    g_assert(store->is_locked && "store lock held");
    TRY(record_check_name(name));
    TRY(record_get(store, name, &record));
    if (!record)
        return ux_remedy(
            ux_error_as("no-transaction", ux_refuse(-ENOENT, "%s has no transaction named %s",
                                                    store->workspace, name)),
            "`uxfs list` shows those that it has");
    *ret = txn_new(store, record);
    return 0;
}

void txn_free(struct txn *txn)
{
    if (!txn)
        return;
    ux_audit_close_writer(txn->audit);
    ux_policy_close(txn->policy);
    stage_close(txn->stage);
    fd_close(&txn->stage_lock);
    fd_close(&txn->base_lock);
    fd_close(&txn->claim);
    pins_free(txn->pins);
    record_free(txn->record);
    g_free(txn);
}

int txn_make_up_name(struct store *store, char **ret)
{
    uint64_t number;

    for (TRY(catalog_next(store, "stage", &number));; number++) {
        g_autofree char *name = g_strdup_printf("t%" PRIu64, number);
        OWNED(record) taken = NULL;

        TRY(record_get(store, name, &taken));
        if (!taken) {
            *ret = g_steal_pointer(&name);
            return 0;
        }
    }
}

int txn_claim(struct txn *txn, bool alone)
{
    txn->claim = record_claim(txn->store, txn->record->name, alone);
    return MIN(txn->claim, 0);
}

bool txn_is_served(const struct record *record)
{
    return BIT(record->state) & (SERVED | BIT(TXN_ENDING));
}

int txn_sync(struct txn *txn)
{
    if (txn->is_synced)
        return 0;

    const int r = stage_sync(txn->stage, txn->record->run_start);
    txn->is_synced = r == 0;
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

static int write_record(struct txn *txn, struct catalog_edit *edit)
{
    struct record *record = txn->record;

    if (record->state == TXN_RUNNING) {
        TRY(record_note_boot(record));
        txn->is_synced = false;
    }
    if (record->state != TXN_MOUNTED)
        *record->mountpoint = '\0';
    TRY(record_note_extras(txn->store, record, edit));
    record_set(edit, record);
    return catalog_write(txn->store, edit);
}

int txn_set_state(struct txn *txn, enum txn_state state, struct catalog_edit *edit)
{
    AUTO(catalog_edit_clear) struct catalog_edit own = {0};
    struct record *record = txn->record;
    const enum txn_state before = record->state;

    g_assert(txn->store->is_locked && "store lock held");
    g_assert((txn->claim >= 0 || before == TXN_NEW) && "transaction claimed");
    g_assert((state == before || successors[before] & BIT(state)) && "transition allowed");
    if (before == TXN_RUNNING && state != before && !(BIT(state) & OVER))
        TRY(txn_sync(txn));
    record->state = state;
    if (state == TXN_RUNNING || state == TXN_MOUNTED)
        record_set_text(&record->reversal, "");

    const int r = state == TXN_COMMITTED ? 0 : write_record(txn, edit ?: &own);
    if (r < 0)
        record->state = before;
    if (r < 0 || !(BIT(state) & OVER))
        return r;
    record_drop_claim(txn->store, record->name);
    turns_leave_news(txn->store, record);
    return 0;
}
