/* Making, opening and letting go of a transaction's stage, and of its base. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "git/torn.h"
#include "git/work.h"
#include "persist/persist.h"
#include "source/snapshot.h"
#include "sys/durable.h"
#include "sys/tree.h"
#include "txn/sweep.h"
#include "txn/txn.h"

static int lock_directory(const struct store *store, uint64_t stage, int *lock)
{
    g_autofree char *path = record_stage_path(store, stage);
    AUTO_FD fd = TRY(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));

    TRY(file_lock_patiently(fd, LOCK_SH));
    fd_close(lock);
    *lock = fd_take(&fd);
    return 0;
}

/* Makes a directory with the next free NUMBER. The error is not described. */
static int make_directory(struct store *store, uint64_t *number)
{
    /* A directory may have that number already, if a crash left it or a TXN_COPY is using it. */
    TRY(catalog_next(store, "stage", number));
    for (;; ++*number) {
        g_autofree char *path = record_stage_path(store, *number);
        const int r = DURABLE(mkdir(path, 0700));

        if (r != -EEXIST)
            return r;
    }
}

int txn_begin_stage(struct txn *txn, bool lazy, struct catalog_edit *edit)
{
    struct record *record = txn->record;
    int r = make_directory(txn->store, &record->stage);
    g_autofree char *path = record_stage_path(txn->store, record->stage);

    r = r ?: lock_directory(txn->store, record->stage, &txn->stage_lock) ?: stage_create(path, lazy, &txn->stage);
    if (r < 0)
        return store_fail(txn->store, r, "a new stage");

    record->base = record->stage;
    record->confirmed = 0;
    record->run_start = 0;
    g_ptr_array_set_size(record->runs, 0);
    record->began_lazy = lazy;
    *record->snapshot = '\0';
    catalog_count(edit, "stage", record->stage);
    return 0;
}

int txn_attach_sources(struct txn *txn)
{
    g_clear_pointer(&txn->record->sources, g_variant_unref);
    return catalog_sources(txn->store, &txn->record->sources);
}

int txn_freeze(struct txn *txn)
{
    enum {
        SNAPSHOT_TRIES = 10
    };
    struct record *record = txn->record;
    const int directory = record->base == record->stage ? txn->stage_lock : txn->base_lock;

    TRY(txn_attach_sources(txn));
    ux_replace(&record->head, git_head_note(txn->store->workspace));
    for (int tries = 1;; tries++) {
        const int64_t begun = attr_now() - TICK;

        g_free(record->snapshot);
        g_free(record->why_live);
        record->snapshot = snapshot_take(txn->store->workspace, directory, &record->why_live);
        if (!*record->snapshot || tries == SNAPSHOT_TRIES ||
            !git_is_torn(directory, record->snapshot, begun))
            break;
        TRY_AS(snapshot_set_aside(directory), "cannot remove a snapshot");
    }
    return 0;
}

static int described(const struct txn *txn, int r)
{
    const struct record *record = txn->record;
    g_autofree char *what = g_strconcat("the stage of ", record->name, NULL);

    if (r >= 0)
        return 0;
    store_fail(txn->store, r, what);
    if (r != UX_DAMAGED && r != -ENOENT)
        return r;
    return record->state == TXN_DROPPED
               ? ux_remedy(r, "it is in the trash, which `uxfs gc --trash-age 0` empties")
               : ux_remedy(r, "`uxfs abort %s` drops it", record->name);
}

int txn_withdraw(struct txn *txn)
{
    uint32_t tentative;

    TRY(described(txn, stage_tentative(txn->stage, &tentative)));
    return tentative > txn->record->confirmed
               ? described(txn, stage_withdraw(txn->stage, tentative))
               : 0;
}

/* If this stops halfway, the next try finds the same rows and files again. */
static int fill_fork(struct txn *txn)
{
    struct record *record = txn->record;
    g_autofree char *path = record_stage_path(txn->store, record->unfilled.stage);
    g_autoptr(GArray) pins = ux_array_of(uint32_t);
    OWNED(stage) parent = NULL;
    AUTO_FD lock = -1;

    EACH_OF (const struct fork_point, point, record->fork_points)
        g_array_append_val(pins, point->generation);
    g_array_append_val(pins, record->unfilled.generation);
    g_array_sort(pins, ux_compare_uint32);
    TRY(described(txn, lock_directory(txn->store, record->unfilled.stage, &lock) ?: stage_open(path, &parent) ?: stage_copy_pinned(parent, pins, true, txn->stage) ?: stage_sync(txn->stage, 0)));
    record->unfilled.stage = 0;
    return record_put(txn->store, record);
}

int txn_open_stage(struct txn *txn)
{
    const struct record *record = txn->record;
    g_autofree char *path = record_stage_path(txn->store, record->stage);

    TRY(described(txn, lock_directory(txn->store, record->stage, &txn->stage_lock)));
    if (record->base != record->stage)
        TRY(described(txn, lock_directory(txn->store, record->base, &txn->base_lock)));
    TRY(described(txn, stage_open(path, &txn->stage) ?: stage_verify_counters(txn->stage)));
    if (record->unfilled.stage)
        TRY(fill_fork(txn));
    if (record->state != TXN_DROPPED)
        TRY(txn_withdraw(txn));
    return txn_load_pins(txn);
}

int txn_verify(struct txn *txn, uint32_t generation)
{
    return described(txn, stage_verify(txn->stage, generation));
}

static void describe_base(const struct txn *txn, struct txn_renewal *ret)
{
    const struct record *record = txn->record;
    g_autofree char *directory = record_stage_path(txn->store, record->base);

    ret->snapshot = *record->snapshot ? ux_path_join(directory, record->snapshot) : NULL;
    ret->preserved = record_preserved_path(txn->store, record);
    ret->pins = ux_path_join(directory, "pins");
    ret->base =
        (struct base_renewal){ret->snapshot, ret->preserved, record->sources, txn->store->path,
                              ret->pins,     record->begun,  ret->base.time};
}

void txn_renewal_clear(struct txn_renewal *renewal)
{
    g_free(renewal->snapshot);
    g_free(renewal->preserved);
    g_free(renewal->pins);
}

int txn_open_base(const struct txn *txn, const struct base_options *options, struct base **ret)
{
    const struct record *record = txn->record;
    g_autoptr(GPtrArray) layers = persist_layers(txn->store, record);
    struct base_options whole = options ? *options : (struct base_options){0};
    AUTO(txn_renewal_clear) struct txn_renewal places = {0};

    describe_base(txn, &places);
    TRY(store_check_workspace(txn->store));
    whole.workspace = txn->store->workspace;
    whole.snapshot = places.snapshot;
    whole.preserved = whole.preserved ?: places.preserved;
    whole.layers = layers;
    whole.gitdir = *record->gitdir ? record->gitdir : NULL;
    whole.extras = (const char *const *)record->extras;
    TRY(base_open(&whole, ret));
    base_attach(*ret, record->sources, txn->store->path, places.pins);
    return 0;
}

int txn_begin_copy(struct store *store, struct record *record, bool same_base, struct txn **ret)
{
    AUTO(catalog_edit_clear) struct catalog_edit unused = {0};
    OWNED(txn) copy = txn_new(store, record);
    g_autofree char *snapshot = g_strdup(record->snapshot);
    g_autofree char *preserved = same_base ? record_preserved_path(store, record) : NULL;
    const uint64_t base = record->base;

    record->state = TXN_COPY;
    record_forget_past(record);
    TRY(txn_begin_stage(copy, true, &unused));
    if (same_base)
        record_set_text(&record->snapshot, snapshot);
    if (base > 0) {
        record->base = base; /* that directory also has the listings of the sources */
        TRY(described(copy, lock_directory(store, base, &copy->base_lock)));
    }
    if (preserved) {
        g_autofree char *own = record_preserved_path(store, record);

        TRY(described(copy, SYS(symlink(preserved, own))));
    }
    *ret = g_steal_pointer(&copy);
    return 0;
}

int txn_leave_base(const struct txn *txn, struct record *next, struct catalog_edit *edit)
{
    g_autofree char *stages = ux_path_join(txn->store->path, "stages");

    ux_replace(&next->head, git_head_note(txn->store->workspace));
    if (!*next->snapshot && !next->sources && !*next->parent)
        return 0;

    int r = make_directory(txn->store, &next->base) ?: durable_sync_path(stages);
    g_autofree char *preserved = record_preserved_path(txn->store, next);
    g_autofree char *stage = record_stage_path(txn->store, next->stage);

    if (preserved && r == 0)
        r = SYS(g_mkdir_with_parents(preserved, 0700)) ?: durable_sync_path(stage);
    *next->snapshot = '\0';
    catalog_count(edit, "stage", next->base);
    return r < 0 ? store_fail(txn->store, r, "a new base") : 0;
}

static int freeze_again(struct txn *txn)
{
    g_autoptr(GVariant) before = g_variant_ref_sink(record_encode(txn->record));

    TRY(txn_freeze(txn));
    g_autoptr(GVariant) after = g_variant_ref_sink(record_encode(txn->record));
    return g_variant_equal(before, after) ? 0 : record_put(txn->store, txn->record);
}

int txn_renew_base(struct txn *txn, struct txn_renewal *ret)
{
    struct record *record = txn->record;
    STORE_LOCK(txn->store);

    ret->base.time = attr_now();
    if (record->base != record->stage)
        TRY(described(txn, lock_directory(txn->store, record->base, &txn->base_lock)));
    if (ux_warn_if(freeze_again(txn)) < 0)
        *record->snapshot = '\0';
    describe_base(txn, ret);
    return 0;
}

/* The first snapshot is in the stage's own directory, which no sweep removes while it has rows. */
static void release_first_snapshot(struct txn *txn)
{
    g_autofree char *garbage =
        g_strdup_printf("stages/" STORE_GARBAGE "%08x%08x", g_random_int(), g_random_int());
    g_autoptr(GPtrArray) records = NULL;

    if (faccessat(txn->stage_lock, SNAPSHOT_NAME, F_OK, 0) < 0 ||
        record_all_with_dropped(txn->store, &records) < 0)
        return;
    EACH (const struct record, record, records)
        if (record->base == txn->record->stage)
            return;
    if (snapshot_delete(txn->stage_lock) < 0)
        renameat(txn->stage_lock, SNAPSHOT_NAME, txn->store->fd, garbage);
}

void txn_release_bases(struct txn *txn)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);
    g_autofree char *preserved = record_preserved_path(txn->store, txn->record);
    PRESERVE_ERROR();

    if (txn->record->base == txn->record->stage)
        return;
    if (!txn_has_readers(txn)) {
        release_first_snapshot(txn);
        EACH_NAME_IN (name, stage)
            if (preserved && g_str_has_prefix(name, "preserved-") &&
                strcmp(name, ux_path_name(preserved)) != 0)
                file_tree_remove(txn->stage_lock, name);
    }
    sweep_stages(txn->store, false);
}

void txn_rotate(struct txn *txn, struct txn *next)
{
    struct txn old = *txn;

    *txn = *next;
    txn->policy = g_steal_pointer(&old.policy);
    txn->audit = g_steal_pointer(&old.audit);
    txn->claim = fd_take(&old.claim);
    *next = old;
}

void txn_release_stage(struct txn *txn)
{
    PRESERVE_ERROR();

    if (txn->stage && txn->record->state != TXN_COPY && txn_load_pins(txn) == 0)
        txn_prune(txn, false);
    g_clear_pointer(&txn->stage, stage_close);
    fd_close(&txn->stage_lock);
    fd_close(&txn->base_lock);
    sweep_stages(txn->store, false);
}

uint64_t txn_size(const struct store *store, const struct record *record)
{
    g_autofree char *stage = record_stage_path(store, record->stage);
    return record->state == TXN_DROPPED ? record->dropped.bytes : stage_size(stage);
}
