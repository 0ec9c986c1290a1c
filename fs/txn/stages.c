/* Making, opening and letting go of a transaction's stage, and of its base. */
#include <fcntl.h>
#include <sys/file.h>

#include "git/torn.h"
#include "git/work.h"
#include "persist/persist.h"
#include "source/snapshot.h"
#include "sys/durable.h"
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

int txn_begin_stage(struct txn *txn, bool lazy, struct catalog_edit *edit)
{
    struct record *record = txn->record;
    g_autofree char *path = NULL;
    int r;

    /*
     * A directory may have the next number already, if a crash left it or a TXN_COPY is using it.
     */
    TRY(catalog_next(txn->store, "stage", &record->stage));
    for (;; record->stage++) {
        ux_replace(&path, record_stage_path(txn->store, record->stage));
        r = DURABLE(mkdir(path, 0700));
        if (r != -EEXIST)
            break;
    }
    r = r ?: lock_directory(txn->store, record->stage, &txn->stage_lock)
          ?: stage_create(path, lazy, &txn->stage);
    if (r < 0)
        return store_fail(txn->store, r, "a new stage");
    record->base = record->stage;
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

    TRY(txn_attach_sources(txn));
    ux_replace(&record->head, git_head_note(txn->store->workspace));
    for (int tries = 1;; tries++) {
        const int64_t begun = attr_now() - TICK;

        g_free(record->snapshot);
        g_free(record->why_live);
        record->snapshot = snapshot_take(txn->store->workspace, txn->stage_lock, &record->why_live);
        if (!*record->snapshot || tries == SNAPSHOT_TRIES ||
            !git_is_torn(txn->stage_lock, record->snapshot, begun))
            break;
        TRY_AS(snapshot_set_aside(txn->stage_lock), "cannot remove a snapshot");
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

int txn_open_stage(struct txn *txn)
{
    const struct record *record = txn->record;
    g_autofree char *path = record_stage_path(txn->store, record->stage);

    TRY(described(txn, lock_directory(txn->store, record->stage, &txn->stage_lock)));
    if (record->base != record->stage)
        TRY(described(txn, lock_directory(txn->store, record->base, &txn->base_lock)));
    TRY(described(txn, stage_open(path, &txn->stage)));
    return txn_load_pins(txn);
}

int txn_verify(struct txn *txn, uint32_t generation)
{
    return described(txn, stage_verify(txn->stage, generation));
}

int txn_open_base(const struct txn *txn, const struct base_options *options, struct base **ret)
{
    const struct record *record = txn->record;
    g_autofree char *base_path = record_stage_path(txn->store, record->base);
    g_autofree char *snapshot =
        *record->snapshot ? ux_path_join(base_path, record->snapshot) : NULL;
    g_autofree char *listings = ux_path_join(base_path, "pins");
    g_autoptr(GPtrArray) layers = persist_layers(txn->store, record);
    struct base_options whole = options ? *options : (struct base_options){0};

    TRY(store_check_workspace(txn->store));
    whole.workspace = txn->store->workspace;
    whole.snapshot = snapshot;
    whole.layers = layers;
    whole.gitdir = *record->gitdir ? record->gitdir : NULL;
    whole.extras = (const char *const *)record->extras;
    TRY(base_open(&whole, ret));
    base_attach(*ret, record->sources, txn->store->path, listings);
    return 0;
}

int txn_begin_copy(struct store *store, struct record *record, bool same_base, struct txn **ret)
{
    AUTO(catalog_edit_clear) struct catalog_edit unused = {0};
    OWNED(txn) copy = txn_new(store, record);
    g_autofree char *snapshot = g_strdup(record->snapshot);
    const uint64_t base = record->base;

    record->state = TXN_COPY;
    TRY(txn_begin_stage(copy, true, &unused));
    if (same_base)
        record_set_text(&record->snapshot, snapshot);
    if (base > 0) {
        record->base = base; /* that directory also has the listings of the sources */
        TRY(described(copy, lock_directory(store, base, &copy->base_lock)));
    }
    *ret = g_steal_pointer(&copy);
    return 0;
}

int txn_begin_next(const struct txn *txn, struct catalog_edit *edit, struct txn **ret)
{
    OWNED(txn) next = txn_new(txn->store, record_copy(txn->record));

    g_ptr_array_set_size(next->record->savepoints, 0);
    record_forget_host_actions(next->record, 0);
    record_set_requirements(next->record, &(struct ux_requirements){0});
    next->record->begun = attr_now();
    TRY(txn_begin_stage(next, false, edit));
    TRY(txn_sync(next));
    record_set(edit, next->record);
    *ret = g_steal_pointer(&next);
    return 0;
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
