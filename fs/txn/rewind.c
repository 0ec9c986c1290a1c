/* Giving up a part of a transaction's work, or all of it. */

#include "diff/part.h"
#include "persist/persist.h"
#include "store/marks.h"
#include "txn/accept.h"
#include "txn/approval.h"
#include "txn/edit.h"
#include "txn/reads.h"
#include "txn/trash.h"
#include "txn/turns.h"

static void say_no_room(const struct txn *txn, const char *cause)
{
    if (cause)
        ux_notify("the disk is full, so the trash cannot keep what %s gives up", txn->record->name);
}

/*
 * What a running job's programs keep for themselves: their temporary files and sockets, their
 * caches and an agent's own files. They would not carry on if those went back too.
 */
static GPtrArray *list_spared(const struct txn *txn, GPtrArray *tops)
{
    g_autoptr(GPtrArray) all = persist_paths(txn->record);
    GPtrArray *spared = g_ptr_array_new_null_terminated(4, NULL, true);

    g_ptr_array_add(all, "/tmp");
    g_ptr_array_add(all, "/var/tmp");
    EACH (char, path, all)
        if (!ux_path_within_any(path, UX_STRV(tops)))
            g_ptr_array_add(spared, path);
    return spared;
}

static int plan(struct txn *txn, const struct txn_edit *edit, struct stage_revert how)
{
    how.is_served = edit->user != TXN_USER_NONE;
    return txn_plan_revert(txn, how, edit->rows);
}

/* Takes out of GENERATION what has been committed since. */
static int plan_committed(struct txn *txn, uint32_t generation, struct txn_edit *edit)
{
    AUTO(part_clear) struct part part = {0};
    OWNED(reading) reading = NULL;

    if (generation == 0 || !accept_has_committed(txn, generation))
        return 0;
    TRY(reading_open(txn, generation, false, &reading));
    TRY(accept_select_committed(txn, reading->image, &part));
    TRY(plan(txn, edit,
             (struct stage_revert){generation, .reverted = UX_STRV(part.paths),
                                   .spares_reads = true, .spares_orphans = true}));
    stage_batch_append(edit->rows, g_steal_pointer(&part.rest));
    return 0;
}

/* A job that goes on may still have copies of what it has read, but its base is about to change. */
static int carry_reads(struct txn *txn, uint32_t newest, struct txn_edit *edit)
{
    OWNED(reading) reading = NULL;
    OWNED(base) live = NULL;

    TRY(reading_open(txn, newest, false, &reading));
    TRY(txn_open_live(txn, &live));
    return reads_after_abort(reading->image, live, edit->rows);
}

static int plan_rewind(struct txn *txn, uint32_t generation, struct txn_edit *edit)
{
    g_autoptr(GPtrArray) tops = txn_list_tops(txn), spared = list_spared(txn, tops);
    struct stage_revert how = {STAGE_LATEST, generation};

    /* The reads from before a commit are not those that it left. */
    how.spares_reads =
        edit->user == TXN_USER_JOB || (generation > 0 && txn->record->confirmed > generation);
    if (edit->user == TXN_USER_JOB && spared->len > 0) {
        how.reverted = UX_STRV(tops);
        how.spared = UX_STRV(spared);
        how.may_be_spared = edit->is_outside;
        how.context = edit->context;
    }
    edit->rows = stage_batch_new();
    TRY(plan(txn, edit, how));
    return plan_committed(txn, generation, edit);
}

/* Adds to WRITE the removal of the trash's entries that need more of the stage than GENERATION. */
static int drop_entries(struct txn *txn, uint32_t generation, struct catalog_edit *write)
{
    g_autoptr(GPtrArray) records = NULL;

    TRY(record_all_of_stage(txn->store, txn->record->stage, &records));
    EACH (const struct record, record, records) {
        if (record->stage != txn->record->stage && record->unfilled.generation > generation)
            return ux_remedy(
                ux_refuse(-ENOSPC,
                          "the disk is full, and the fork %s still needs what %s would give up",
                          record->name, txn->record->name),
                "free some space, or abort that fork first");
        if (record->state == TXN_DROPPED && record->dropped.generation > generation)
            record_delete(write, record);
    }
    return 0;
}

/* Rewinds without using any space, since the work that is dropped may be what filled the disk. */
static int erase_newer(struct txn *txn, uint32_t generation, struct txn_edit *edit)
{
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    AUTO(txn_edit_clear) struct txn_edit rest = {.rows = stage_batch_new()};

    TRY(drop_entries(txn, generation, &write));
    g_clear_pointer(&edit->rows, stage_batch_free);
    edit->is_uncertain = true;
    record_set(&write, txn->record);
    stage_free_newer(txn->stage, generation);
    TRY(catalog_write(txn->store, &write));

    const int r = stage_erase_newer(txn->stage, generation);
    TRY(r < 0 ? store_fail(txn->store, r, "the stage") : txn_load_pins(txn));
    TRY(plan_committed(txn, generation, &rest));
    return stage_batch_is_empty(rest.rows) ? 0 : txn_edit_write(txn, &rest);
}

/*
 * The records are written first, so that a crash neither loses the dropped work nor leaves a
 * savepoint that is newer than the stage.
 */
static int revert(struct txn *txn, struct txn_edit *edit, struct catalog_edit *write)
{
    record_set(write, txn->record);
    TRY(catalog_write(txn->store, write));
    TRY(txn_load_pins(txn));
    return txn_edit_write(txn, edit);
}

/* A job that is running goes on as a further run. */
static void rewind_record(struct txn *txn, const struct savepoint *to, const struct txn_edit *edit,
                          uint32_t newest)
{
    struct record *record = txn->record;

    turns_note_rewind(record, to);
    record_rewind(record, to);
    if (to->generation == 0 && !to->label)
        g_ptr_array_set_size(record->savepoints, 0);
    if (edit->user != TXN_USER_JOB)
        return;
    if (record->runs->len > 0 && to->generation > record->run_start)
        ((struct run *)record->runs->pdata[record->runs->len - 1])->until = STAGE_LATEST;
    else
        record_add_run(record, &(struct run){record->command, newest + 1, STAGE_LATEST});
}

int txn_rewind(struct txn *txn, const struct savepoint *to, const char *cause,
               struct txn_edit *edit, uint64_t *dropped)
{
    g_assert(txn->claim >= 0 && "transaction claimed");
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    const uint32_t generation = to->generation;
    uint32_t newest;

    TRY(txn_newest_generation(txn, &newest));
    TRY(plan_rewind(txn, generation, edit));
    if (generation == 0 && edit->user == TXN_USER_JOB)
        TRY(carry_reads(txn, newest, edit));
    int r = cause ? trash_add(txn, generation, cause, &write, dropped) : 0;
    TRY(r == -ENOSPC ? 0 : r);
    rewind_record(txn, to, edit, newest);
    r = r ?: revert(txn, edit, &write);
    if (r == -ENOSPC) {
        r = erase_newer(txn, generation, edit);
        if (r == 0)
            say_no_room(txn, cause);
        *dropped = 0;
    }
    TRY(r);

    g_autofree char *path = record_stage_path(txn->store, txn->record->stage);
    marks_rewind(path, generation);
    return 0;
}

int txn_empty(struct txn *txn, const char *cause, struct txn_edit *edit, uint64_t *dropped)
{
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    /* The processes that caused a job's violations go on, and so those stay. */
    g_autoptr(GPtrArray) marks =
        edit->user == TXN_USER_JOB ? ux_list_new() : approval_list_marks(txn);

    TRY(txn_rewind(txn, &(struct savepoint){0}, cause, edit, dropped));
    approval_clear_marks(txn, marks);

    /* The work is gone even if this fails, and the transaction then keeps its old base. */
    OWNED(record) next = record_copy(txn->record);
    g_ptr_array_set_size(next->committed, 0);
    record_forget_past(next);
    if (edit->user == TXN_USER_MOUNT)
        record_set_requirements(next, &(struct ux_requirements){0});
    next->begun = attr_now();
    if (txn_leave_base(txn, next, &write) < 0)
        return false;
    record_set(&write, next);
    if (catalog_write(txn->store, &write) < 0)
        return false;
    txn_edit_conclude(txn, edit, g_steal_pointer(&next), true);
    return true;
}

/* Aborts on a full disk, by destroying the stage along with the trash's entries that use it. */
static int destroy(struct txn *txn)
{
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    g_autofree char *path = record_stage_path(txn->store, txn->record->stage);

    TRY(drop_entries(txn, 0, &write));
    g_clear_pointer(&txn->stage, stage_close);
    stage_destroy(path);
    return txn_set_state(txn, TXN_ABORTED, &write);
}

int txn_abort(struct txn *txn, const char *cause, uint64_t *dropped)
{
    g_assert(txn->claim >= 0 && "transaction claimed");
    AUTO(catalog_edit_clear) struct catalog_edit write = {0};
    const int r = (cause ? trash_add(txn, 0, cause, &write, dropped) : 0)
                      ?: txn_set_state(txn, TXN_ABORTED, &write);

    if (r != -ENOSPC)
        return r;
    *dropped = 0;
    TRY(destroy(txn));
    say_no_room(txn, cause);
    return 0;
}

int txn_abort_claimed(struct txn *txn, const char *cause, uint64_t *dropped)
{
    /* A fork that was never opened has nothing of its own, and a full disk must not keep it alive.
     */
    const bool is_unfilled = txn->record->unfilled.stage;
    const int r = txn_open_stage(txn) ?: txn_verify(txn, STAGE_LATEST);

    /* Nothing could be recovered from a stage that is damaged. */
    if (r == UX_DAMAGED || r == -ENOENT || (r == -ENOSPC && is_unfilled))
        g_clear_pointer(&txn->stage, stage_close);
    else
        TRY(r);
    TRY(txn_abort(txn, txn->stage ? cause : NULL, dropped));
    txn_release_stage(txn);
    return 0;
}
