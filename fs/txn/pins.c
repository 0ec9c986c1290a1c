/* Counting the pins on each generation of a stage, and pruning the versions that no pin reads. */
#include <sys/file.h>

#include "txn/txn.h"

struct pins {
    GMutex lock;
    GArray *counted;  /* a generation is here once for each pin that this process has on it */
    GArray *recorded; /* the pins in the catalog, with STAGE_LATEST for a live transaction */
};

static GArray *generations_new(void)
{
    return ux_array_of(uint32_t);
}

struct pins *pins_new(void)
{
    struct pins *pins = NEW(pins, .counted = generations_new(), .recorded = generations_new());

    g_mutex_init(&pins->lock);
    return pins;
}

void pins_free(struct pins *pins)
{
    g_array_unref(pins->counted);
    g_array_unref(pins->recorded);
    g_mutex_clear(&pins->lock);
    g_free(pins);
}

/* All pinned generations, in ascending order. The caller holds the mutex of PINS. */
static GArray *list_all(const struct pins *pins)
{
    GArray *all = g_array_copy(pins->recorded);

    g_array_append_vals(all, pins->counted->data, pins->counted->len);
    g_array_sort(all, ux_compare_uint32);
    return all;
}

static void update_stage(struct txn *txn)
{
    g_autoptr(GArray) all = list_all(txn->pins);
    uint32_t newest = 0;

    for (unsigned i = 0; i < all->len && g_array_index(all, uint32_t, i) != STAGE_LATEST; i++)
        newest = g_array_index(all, uint32_t, i);
    stage_set_pinned(txn->stage, newest);
}

void txn_pin(struct txn *txn, uint32_t generation)
{
    LOCKED(&txn->pins->lock);

    g_array_append_val(txn->pins->counted, generation);
    update_stage(txn);
}

void txn_unpin(struct txn *txn, uint32_t generation)
{
    GArray *counted = txn->pins->counted;
    LOCKED(&txn->pins->lock);

    for (unsigned i = 0; i < counted->len; i++) {
        if (g_array_index(counted, uint32_t, i) == generation) {
            g_array_remove_index_fast(counted, i);
            update_stage(txn);
            return;
        }
    }
}

GArray *pins_of_record(const struct record *record)
{
    const uint32_t own = record->state == TXN_DROPPED ? record->dropped.generation : STAGE_LATEST;
    GArray *generations = generations_new();

    EACH (const struct savepoint, savepoint, record->savepoints)
        g_array_append_val(generations, savepoint->generation);
    EACH_OF (const struct fork_point, point, record->fork_points)
        if (point->generation <= own)
            g_array_append_val(generations, point->generation);
    g_array_append_val(generations, own);
    g_array_sort(generations, ux_compare_uint32);
    return generations;
}

/* Until a tentative generation is confirmed or withdrawn, the one before it may be the latest. */
static void add_pins(struct txn *txn, const struct record *record)
{
    GArray *recorded = txn->pins->recorded;
    g_autoptr(GArray) own = pins_of_record(record);
    uint32_t tentative = 0;

    if (record->stage != txn->record->stage) {
        g_array_append_val(recorded, record->unfilled.generation);
        EACH_OF (const struct fork_point, point, record->fork_points)
            g_array_append_val(recorded, point->generation);
        return;
    }
    g_array_append_vals(recorded, own->data, own->len);
    if (record->state != TXN_DROPPED && stage_tentative(txn->stage, &tentative) == 0 &&
        tentative > record->confirmed)
        g_array_append_vals(recorded, &(uint32_t){tentative - 1}, 1);
}

int txn_load_pins(struct txn *txn)
{
    g_autoptr(GPtrArray) records = NULL;
    LOCKED(&txn->pins->lock);

    TRY(record_all_of_stage(txn->store, txn->record->stage, &records));
    g_autoptr(GArray) before = txn->pins->recorded;
    txn->pins->recorded = generations_new();
    EACH (const struct record, record, records)
        add_pins(txn, record);

    g_array_sort(txn->pins->recorded, ux_compare_uint32);
    EACH_OF (const uint32_t, pin, before)
        if (!g_array_binary_search(txn->pins->recorded, pin, ux_compare_uint32, NULL))
            txn->has_garbage = true;
    update_stage(txn);
    return 0;
}

int txn_newest_generation(struct txn *txn, uint32_t *ret)
{
    struct stage_counters counters;

    TRY_AS(stage_counters(txn->stage, &counters), "cannot read the stage of %s", txn->record->name);
    *ret = MAX(counters.generation, stage_pinned(txn->stage));
    return 0;
}

/* A failed attempt to upgrade a flock loses the shared lock, so always call share_again() next. */
static bool lock_alone(struct txn *txn)
{
    return flock(txn->stage_lock, LOCK_EX | LOCK_NB) == 0;
}

static void share_again(struct txn *txn)
{
    file_lock_patiently(txn->stage_lock, LOCK_SH);
}

bool txn_has_readers(struct txn *txn)
{
    const bool is_alone = lock_alone(txn);

    share_again(txn);
    return !is_alone;
}

void txn_prune(struct txn *txn, bool is_served)
{
    g_autoptr(GArray) all = NULL;

    {
        LOCKED(&txn->pins->lock);
        if (txn->pins->recorded->len == 0)
            return; /* no record uses the stage, so all of it is about to be swept */
        all = list_all(txn->pins);
    }
    if (lock_alone(txn)) {
        txn->has_garbage = false;
        stage_prune(txn->stage, all, is_served);
    }
    share_again(txn);
}
