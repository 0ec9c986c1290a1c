/*
 * Applying the retention limits. The records are deleted first, in one write. Their files are then
 * garbage, which this sweep or a later one removes.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "audit/writer.h"
#include "publish/publish.h"
#include "revision/packer.h"
#include "txn/sweep.h"
#include "txn/trash.h"
#include "workspace/gc.h"
#include "workspace/listing.h"
#include "workspace/packing.h"
#include "workspace/workspace.h"

#define NANOSECONDS INT64_C(1000000000)

enum {
    DAY = 24 * 3600,
    /* An automatic gc spares this much history, whatever the limits and the clock say. */
    SPARED_REVISIONS = 100,
    SPARED_DAYS = 30,
};

static const struct ux_retention default_limits = {.revisions = 1000,
                                                   .age = 90 * DAY,
                                                   .size = UINT64_C(10) << 30,
                                                   .transactions = 50,
                                                   .transaction_age = 30 * DAY,
                                                   .trash_age = TRASH_SECONDS};

struct collector {
    struct store *store;
    struct ux_retention limits;
    bool is_automatic, is_dry;
    struct catalog_edit edit;
    struct ux_gc_result *result;
    /* An open transaction may need to merge with files that were displaced after this time. */
    int64_t needed_since;
    uint64_t count, total; /* the number and the bytes of the revisions that stay */
};

static int read_retention(struct store *store, struct ux_retention *ret)
{
    g_autoptr(GVariant) stored = NULL;

    *ret = default_limits;
    TRY(catalog_get(store, CATALOG_COUNTERS, "retention", &stored));
    if (stored)
        g_variant_lookup(stored, "limits", "(ttttt)", &ret->revisions, &ret->age, &ret->size,
                         &ret->transactions, &ret->transaction_age);
    return 0;
}

static bool is_older(int64_t time, uint64_t seconds)
{
    return time <= attr_now() && (uint64_t)((attr_now() - time) / NANOSECONDS) >= seconds;
}

/* When the transaction's stage was last written. */
static int64_t last_used(const struct store *store, const struct record *record)
{
    g_autofree char *stage = record_stage_path(store, record->stage),
                    *rows = ux_path_join(stage, "rows");
    struct attr attr = {0};

    attr_read(AT_FDCWD, rows, &attr, NULL);
    return MAX(attr.mtime, record->begun);
}

/* Whether gc may drop the transaction. One with an earlier run's work was kept on purpose. */
static bool is_leftover(struct store *store, const struct record *record)
{
    const char *state = workspace_transaction_state(store, record);
    return record->run_start == 0 && record->savepoints->len == 0 &&
           (strcmp(state, "refused") == 0 || strcmp(state, "interrupted") == 0) &&
           !record_is_claimed(store, record->name);
}

static int newest_first(const void *a, const void *b)
{
    const int64_t first = (*(struct record *const *)a)->begun,
                  second = (*(struct record *const *)b)->begun;
    return (first < second) - (first > second);
}

/* Returns false if the transaction is in use after all. */
static int move_to_trash(struct collector *collector, const struct record *record)
{
    OWNED(txn) txn = txn_new(collector->store, record_copy(record));
    uint64_t id;

    if (txn_claim(txn, true) < 0)
        return false;
    g_ptr_array_add(collector->result->transactions, g_strdup(record->name));
    TRY(collector->is_dry ? 0 : txn_abort_claimed(txn, "gc", &id));
    return true;
}

/* An automatic gc drops no transaction, since each is work that no one has given up. */
static int collect_transactions(struct collector *collector)
{
    const struct ux_retention *limits = &collector->limits;
    g_autoptr(GPtrArray) records = NULL;
    uint64_t count = 0, bytes = 0;

    TRY(record_all(collector->store, &records));
    g_ptr_array_sort(records, newest_first);
    EACH (const struct record, record, records) {
        const bool may_drop = !collector->is_automatic && is_leftover(collector->store, record);

        count += may_drop;
        bytes += may_drop ? txn_size(collector->store, record) : 0;
        const bool is_due =
            may_drop && (count > limits->transactions || bytes > limits->size ||
                         is_older(last_used(collector->store, record), limits->transaction_age));
        if (!is_due || !TRY(move_to_trash(collector, record)))
            collector->needed_since = MIN(collector->needed_since, record->begun);
    }
    return 0;
}

/* The state of the last removed revision stays, since the next revision starts from it. */
static int retain_last_state(struct collector *collector, uint64_t revision)
{
    OWNED(versions) versions = NULL;

    catalog_count(&collector->edit, "pruned", revision);
    catalog_count(&collector->edit, "bytes", collector->total);
    catalog_count(&collector->edit, "garbage", 1);
    TRY(versions_get(collector->store, revision, &versions));
    if (versions && versions->state)
        return versions_set(&collector->edit,
                            &(struct versions){revision, .state = versions->state});
    catalog_set(&collector->edit, CATALOG_VERSIONS, catalog_number(revision).text, NULL);
    return 0;
}

/* An automatic gc removes a tenth of the limit at a time, so that most commits remove nothing. */
static int choose_revisions(struct collector *collector)
{
    const struct ux_retention *limits = &collector->limits;
    struct ux_gc_result *result = collector->result;
    uint64_t last, most = limits->revisions;

    TRY(revision_range(collector->store, &result->first, &last));
    TRY(revision_account_total(collector->store, &collector->total));
    collector->count = last + 1 - result->first;
    if (collector->is_automatic && collector->count > most)
        most -= most / 10;
    for (uint64_t next = result->first;
         collector->count > (collector->is_automatic ? SPARED_REVISIONS : 0); next++) {
        struct account account = {0};
        g_autoptr(GVariant) unsettled = NULL;

        TRY(revision_account_get(collector->store, next, &account));
        TRY(catalog_get(collector->store, CATALOG_UNSETTLED, catalog_number(next).text,
                        &unsettled));
        if ((collector->count <= most && collector->total <= limits->size &&
             !is_older(account.time, limits->age)) ||
            (collector->is_automatic && !is_older(account.time, SPARED_DAYS * DAY)))
            break;
        result->is_blocked = unsettled || TRY(publish_is_pending(collector->store, next)) ||
                             account.time >= collector->needed_since;
        if (result->is_blocked)
            break;
        catalog_set(&collector->edit, CATALOG_REVISION, catalog_number(next).text, NULL);
        catalog_set(&collector->edit, CATALOG_VERSIONS, catalog_number(next - 1).text, NULL);
        catalog_set(&collector->edit, CATALOG_ACCOUNT, catalog_number(next).text, NULL);
        collector->total -= MIN(collector->total, account.bytes);
        collector->count--;
        result->bytes += account.bytes;
        result->revisions++;
    }
    return result->revisions > 0
               ? retain_last_state(collector, result->first + result->revisions - 1)
               : 0;
}

static void record_removal(const struct collector *collector)
{
    const struct ux_gc_result *result = collector->result;
    OWNED(ux_audit) audit = audit_new_writer(collector->store, NULL);

    EACH (const char, name, result->transactions)
        audit_add(audit, UX_EVENT_OUTCOME,
                  json_pack("{s:s, s:s}", "transaction", name, "outcome", "expired"));
    if (result->revisions > 0)
        audit_add(audit, UX_EVENT_GC,
                  json_pack("{s:o}", "target",
                            json_sprintf("r%" PRIu64 "..r%" PRIu64, result->first,
                                         result->first + result->revisions - 1)));
    ux_warn_if(audit_flush(audit, true));
}

static int collect(struct collector *collector)
{
    struct ux_gc_result *result = collector->result;

    collector->needed_since = INT64_MAX;
    *collector->result = (struct ux_gc_result){.transactions = ux_list_new()};
    TRY(collect_transactions(collector));
    if (!collector->is_automatic)
        TRY(trash_empty(collector->store, collector->limits.trash_age, collector->is_dry,
                        &result->dropped, &result->bytes));

    const int r = choose_revisions(collector);
    if (r < 0 || collector->is_dry || (collector->is_automatic && !collector->edit.rows)) {
        catalog_edit_clear(&collector->edit);
        return r;
    }
    TRY(catalog_write(collector->store, &collector->edit));
    record_removal(collector);
    sweep_stages(collector->store, !collector->is_automatic);
    return 0;
}

static void say_outcome(const struct collector *collector)
{
    const struct ux_gc_result *result = collector->result;
    const struct ux_retention *limits = &collector->limits;
    g_autofree char *freed = g_format_size_full(result->bytes, G_FORMAT_SIZE_IEC_UNITS),
                    *total = g_format_size_full(collector->total, G_FORMAT_SIZE_IEC_UNITS);

    if (result->revisions > 0)
        ux_notify("gc removed r%" PRIu64 "..r%" PRIu64 " (%s) from the history", result->first,
                  result->first + result->revisions - 1, freed);
    if (collector->count <= limits->revisions && collector->total <= limits->size)
        return;
    const char *plural = collector->count == 1 ? "" : "s";
    if (result->is_blocked)
        ux_notify("the history is over its limit, with %" PRIu64 " revision%s and %s, since an "
                  "open transaction or a source may need r%" PRIu64 "; see `uxfs list`",
                  collector->count, plural, total, result->first + result->revisions);
    else
        ux_notify("the history is over its limit, with %" PRIu64 " revision%s and %s, since the "
                  "last %d days and %d revisions are spared; `uxfs gc` applies the limit",
                  collector->count, plural, total, SPARED_DAYS, SPARED_REVISIONS);
}

void gc_run_automatic(struct store *store)
{
    struct ux_gc_result result = {0};
    struct collector collector = {store, .is_automatic = true, .result = &result};
    PRESERVE_ERROR();

    if (read_retention(store, &collector.limits) < 0 || collect(&collector) < 0)
        ux_warn("old history is not removed: %s", ux_error()->message);
    else
        say_outcome(&collector);
    g_clear_pointer(&result.transactions, g_ptr_array_unref);
    packing_start(store);
}

int ux_retention_get(struct ux_workspace *workspace, struct ux_retention *ret)
{
    STORE_LOCK(workspace->store);
    return read_retention(workspace->store, ret);
}

int ux_retention_set(struct ux_workspace *workspace, const struct ux_retention *limits)
{
    STORE_LOCK(workspace->store);
    return catalog_put(workspace->store, CATALOG_COUNTERS, "retention",
                       g_variant_new_parsed("{'limits': <(%t, %t, %t, %t, %t)>}", limits->revisions,
                                            limits->age, limits->size, limits->transactions,
                                            limits->transaction_age));
}

static int collect_locked(struct collector *collector)
{
    STORE_LOCK(collector->store);
    return collect(collector);
}

/* A failure to pack is only a warning: it fails on a full disk, just when gc is needed most. */
int ux_gc(struct ux_workspace *workspace, const struct ux_retention *limits, bool is_dry,
          struct ux_gc_result *result)
{
    struct store *store = workspace->store;
    AUTO_FD lock = TRY(packer_lock(store));

    if (packing_run(store) < 0 || packer_measure(store) < 0)
        ux_warn("%s", ux_error()->message);
    TRY(collect_locked(&(struct collector){store, *limits, .is_dry = is_dry, .result = result}));
    if (is_dry)
        return 0;
    TRY(packer_sweep(store));
    return packer_collect(store, 0);
}

void gc_tidy(struct store *store, bool has_committed, uint64_t *dropped)
{
    if (store_lock(store) < 0)
        return;
    if (has_committed)
        gc_run_automatic(store);
    trash_tidy(store, dropped);
    store_unlock(store);
}
