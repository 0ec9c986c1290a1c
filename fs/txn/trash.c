/* Putting work in the trash, and taking it out again. */
#include "txn/trash.h"

#include <inttypes.h>

#include "store/marks.h"
#include "sys/durable.h"
#include "tree/editor.h"
#include "txn/reading.h"
#include "txn/runs.h"

enum {
    /*
     * A stage smaller than this may have only the rows of files that were made and removed again.
     */
    MAYBE_EMPTY_BYTES = 256 << 10,
    MAYBE_EMPTY_ROWS = 2 << 20, /* finding out means loading all rows */
};

static bool is_unchanged(struct txn *txn, uint32_t generation, bool scratch)
{
    OWNED(reading) reading = NULL;

    if (reading_open(txn, generation, scratch, &reading) < 0)
        return false;

    const struct image_node *root = reading->image->root;
    return !root || (g_tree_nnodes(root->names) == 0 && !image_is_changed(root));
}

static bool is_empty(struct txn *txn, uint32_t since, const struct dropped *dropped)
{
    EACH (const struct savepoint, savepoint, txn->record->savepoints)
        if (savepoint->generation > since)
            return false;
    return dropped->bytes == 0 ||
           (dropped->bytes < MAYBE_EMPTY_BYTES && stage_rows_size(txn->stage) < MAYBE_EMPTY_ROWS &&
            !txn->record->sources && is_unchanged(txn, dropped->generation, false) &&
            is_unchanged(txn, dropped->generation, true));
}

static int add_entry(struct store *store, struct record *entry, struct dropped dropped,
                     const char *cause, struct catalog_edit *edit, uint64_t *id)
{
    TRY(catalog_next(store, "trash", &dropped.id));
    dropped.time = attr_now();
    dropped.expires = attr_timespec(dropped.time).tv_sec + TRASH_SECONDS;
    entry->state = TXN_DROPPED;
    entry->dropped = dropped;
    record_set_text(&entry->cause, cause);
    record_set(edit, entry);
    catalog_count(edit, "trash", dropped.id);
    *id = dropped.id;
    return 0;
}

int trash_add(struct txn *txn, uint32_t since, const char *cause, struct catalog_edit *edit,
              uint64_t *id)
{
    g_autofree char *path = record_stage_path(txn->store, txn->record->stage);
    struct dropped dropped = {0};

    *id = 0;
    TRY(txn_newest_generation(txn, &dropped.generation));
    if (since == 0)
        dropped.bytes = dropped.generation ? stage_size(path) : 0;
    else
        TRY_AS(stage_measure_newer(txn->stage, since, &dropped.bytes), "cannot read %s", path);
    if (is_empty(txn, since, &dropped))
        return 0;
    if (txn->record->state == TXN_RUNNING)
        TRY(txn_sync(txn));

    OWNED(record) entry = record_copy(txn->record);
    TRY_AS(marks_export(path, &entry->marks), "cannot read the violations in %s", path);
    return add_entry(txn->store, entry, dropped, cause, edit, id);
}

int trash_add_scratch(struct txn *txn, struct image *scratch, struct catalog_edit *edit,
                      struct txn **copy, uint64_t *id)
{
    struct record *entry = record_copy(txn->record);

    *copy = txn_new(txn->store, entry);
    g_ptr_array_set_size(entry->savepoints, 0);
    record_forget_host_actions(entry, 0);
    record_forget_past(entry);
    record_set_requirements(entry, &(struct ux_requirements){0});
    g_clear_pointer(&entry->sources, g_variant_unref);
    TRY(txn_begin_stage(*copy, true, edit));
    TRY(image_store(scratch, (*copy)->stage));
    TRY(txn_sync(*copy));

    g_autofree char *path = record_stage_path(txn->store, entry->stage);
    struct dropped dropped = {.bytes = stage_size(path), .is_scratch = true};
    TRY(txn_newest_generation(*copy, &dropped.generation));
    return add_entry(txn->store, entry, dropped, "commit", edit, id);
}

int trash_open(struct store *store, uint64_t id, struct txn **ret)
{
    struct record *entry;

    TRY(record_get_dropped(store, id, &entry));
    if (!entry)
        return ux_remedy(
            ux_refuse(-ENOENT, "the trash of %s has no entry %" PRIu64, store->workspace, id),
            "`uxfs list --dropped` shows those that it has");

    OWNED(txn) txn = txn_new(store, entry);
    TRY(txn_open_stage(txn));
    *ret = g_steal_pointer(&txn);
    return 0;
}

static int choose_name(struct txn *txn, const char *given)
{
    struct record *record = txn->record;
    OWNED(record) taken = NULL;

    if (given) {
        TRY(record_check_name(given));
        record_set_text(&record->name, given);
    }
    TRY(record_get(txn->store, record->name, &taken));
    if (taken && given)
        return ux_remedy(ux_refuse(-EEXIST, "transaction %s already exists", given),
                         "give --name another name, or leave it out");
    if (!taken)
        return 0;
    g_clear_pointer(&record->name, g_free);
    return txn_make_up_name(txn->store, &record->name);
}

/* The new stage shares the old one's data files and its base. */
static int copy_out(struct txn *entry, struct txn *txn, struct catalog_edit *edit)
{
    g_autoptr(GArray) pins = pins_of_record(entry->record);
    struct record *record = txn->record;

    TRY(txn_begin_stage(txn, true, edit));
    runs_share(entry, entry->record->dropped.generation, txn);
    record->base = entry->record->base;
    record_set_text(&record->snapshot, entry->record->snapshot);

    g_autofree char *path = record_stage_path(txn->store, record->stage);
    g_autofree char *preserved = record_preserved_path(txn->store, record);
    const int r = (preserved ? DURABLE(mkdir(preserved, 0700)) : 0) ?: stage_copy_pinned(entry->stage, pins, true, txn->stage)
                      ?: marks_import(path, entry->record->marks);
    return r < 0 ? store_fail(txn->store, r, "a new stage") : txn_sync(txn);
}

int trash_recover(struct store *store, uint64_t id, const char *name, struct txn **ret)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    OWNED(txn) entry = NULL;

    TRY(trash_open(store, id, &entry));
    TRY(txn_verify(entry, entry->record->dropped.generation));

    OWNED(txn) txn = txn_new(store, record_copy(entry->record));
    txn->record->state = TXN_NEW;
    TRY(choose_name(txn, name));
    TRY(copy_out(entry, txn, &edit));
    record_delete(&edit, entry->record);
    TRY(txn_set_state(txn, TXN_OPEN, &edit));
    txn_release_stage(entry);
    *ret = g_steal_pointer(&txn);
    return 0;
}
