/* Giving up a part of a transaction's work, or all of it. */
#include "store/marks.h"
#include "txn/trash.h"

static void say_no_room(const struct txn *txn, const char *cause)
{
    if (cause)
        ux_notify("the disk is full, so the trash cannot keep what %s gives up", txn->record->name);
}

/* Rewinds without using any space, since the work that is dropped may be what filled the disk. */
static int erase_newer(struct txn *txn, uint32_t generation)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    g_autoptr(GPtrArray) records = NULL;

    TRY(record_all_of_stage(txn->store, txn->record->stage, &records));
    EACH (const struct record, record, records)
        if (record->state == TXN_DROPPED && record->dropped.generation > generation)
            record_delete(&edit, record);
    record_set(&edit, txn->record);
    stage_free_newer(txn->stage, generation);
    TRY(catalog_write(txn->store, &edit));

    const int r = stage_erase_newer(txn->stage, generation);
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

/*
 * The records are written first, so that a crash neither loses the dropped work nor leaves a
 * savepoint that is newer than the stage.
 */
static int revert(struct txn *txn, uint32_t generation, struct catalog_edit *edit)
{
    record_set(edit, txn->record);
    TRY(catalog_write(txn->store, edit));
    TRY(txn_load_pins(txn));

    const int r = stage_revert(txn->stage, generation);
    return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
}

int txn_rewind(struct txn *txn, const struct savepoint *to, const char *cause, uint64_t *dropped)
{
    g_assert(txn->claim >= 0 && "transaction claimed");
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    const uint32_t generation = to->generation;
    int r = cause ? trash_add(txn, generation, cause, &edit, dropped) : 0;

    TRY(r == -ENOSPC ? 0 : r);
    record_rewind(txn->record, to);
    r = r ?: revert(txn, generation, &edit);
    if (r == -ENOSPC) {
        say_no_room(txn, cause);
        *dropped = 0;
        r = erase_newer(txn, generation) ?: txn_load_pins(txn);
    }
    TRY(r);

    g_autofree char *path = record_stage_path(txn->store, txn->record->stage);
    marks_rewind(path, generation);
    return 0;
}

static int end(struct txn *txn, struct catalog_edit *edit, struct txn **next)
{
    if (!next)
        return txn_set_state(txn, TXN_ABORTED, edit);
    g_clear_pointer(next, txn_free);
    TRY(txn_begin_next(txn, edit, next));
    return catalog_write(txn->store, edit);
}

/* Aborts on a full disk, by destroying the stage along with the trash's entries that use it. */
static int destroy(struct txn *txn, struct txn **next)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    g_autofree char *path = record_stage_path(txn->store, txn->record->stage);
    g_autoptr(GPtrArray) records = NULL;

    TRY(record_all_of_stage(txn->store, txn->record->stage, &records));
    EACH (const struct record, record, records)
        if (record->state == TXN_DROPPED)
            record_delete(&edit, record);
    if (next) {
        stage_free_newer(txn->stage, 0); /* a view still reads its rows */
    } else {
        g_clear_pointer(&txn->stage, stage_close);
        stage_destroy(path);
    }
    return end(txn, &edit, next);
}

int txn_abort(struct txn *txn, const char *cause, struct txn **next, uint64_t *dropped)
{
    g_assert(txn->claim >= 0 && "transaction claimed");
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    const int r = (cause ? trash_add(txn, 0, cause, &edit, dropped) : 0) ?: end(txn, &edit, next);

    if (r != -ENOSPC)
        return r;
    say_no_room(txn, cause);
    *dropped = 0;
    return destroy(txn, next);
}

int txn_abort_claimed(struct txn *txn, const char *cause, uint64_t *dropped)
{
    const int r = txn_open_stage(txn) ?: txn_verify(txn, STAGE_LATEST);

    /* Nothing could be recovered from a stage that is damaged. */
    if (r == UX_DAMAGED || r == -ENOENT)
        g_clear_pointer(&txn->stage, stage_close);
    else
        TRY(r);
    TRY(txn_abort(txn, txn->stage ? cause : NULL, NULL, dropped));
    txn_release_stage(txn);
    return 0;
}
