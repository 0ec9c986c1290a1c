/* Taking entries out of the trash for good: when their time is up, or when the disk runs low. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "audit/writer.h"
#include "txn/sweep.h"
#include "txn/trash.h"
#include "txn/unstage.h"
#include "ux/text.h"

enum {
    DAY = 24 * 3600,
    /* If an entry is overdue by more than this, the clock was wrong then or is wrong now. */
    MOST_OVERDUE = 30 * DAY,
    SNAPSHOT_GUESS = 32 << 20, /* the space that a snapshot pins cannot be measured */
    LEAST_WEIGHT = 1 << 20,    /* a smaller trash is not worth evicting from */
};

/* A disk is low if less than a tenth of it is free, and less than this. */
static const uint64_t LOW_BYTES = UINT64_C(2) << 30;

#define ENTRY(index, i) (&g_array_index(index, struct dropped_summary, i))

static void note(struct store *store, const struct record *entry, const char *why)
{
    OWNED(ux_audit) audit = audit_new_writer(store, entry);

    audit_add(audit, UX_EVENT_GC,
              json_pack("{s:o, s:s}", "target",
                        json_sprintf("trash entry %" PRIu64, entry->dropped.id), "detail", why));
    audit_flush(audit, false);
}

/* If the disk has no room even for this write, first destroys the stage, unless it is shared. */
static int delete_record(struct txn *entry)
{
    g_autofree char *path = record_stage_path(entry->store, entry->record->stage);
    g_autoptr(GPtrArray) users = NULL;
    struct catalog_edit edit = {0};

    record_delete(&edit, entry->record);
    const int r = catalog_write(entry->store, &edit);
    if (r != -ENOSPC || record_all_of_stage(entry->store, entry->record->stage, &users) < 0 ||
        users->len > 1)
        return r;
    stage_destroy(path);
    record_delete(&edit, entry->record);
    return catalog_write(entry->store, &edit);
}

/*
 * Whether any process has the stage open. That may be this process, and LMDB cannot be opened twice
 * in one process, so such a stage is left alone.
 */
static bool is_in_use(const struct store *store, uint64_t stage)
{
    g_autofree char *path = record_stage_path(store, stage);
    AUTO_FD fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0;
}

/*
 * Removes an entry's record, and prunes its stage if other records use it. Otherwise a later sweep
 * removes the stage.
 */
static int remove_entry(struct store *store, uint64_t id, const char *why)
{
    g_autoptr(GPtrArray) others = NULL;
    struct record *record;

    TRY(record_get_dropped(store, id, &record));

    OWNED(txn) entry = txn_new(store, record);
    TRY(delete_record(entry));
    note(store, record, why);
    TRY(record_all_of_stage(store, record->stage, &others));
    if (others->len > 0 && !is_in_use(store, record->stage) && txn_open_stage(entry) == 0)
        txn_prune(entry, false);
    return 0;
}

int trash_empty(struct store *store, uint64_t seconds, bool is_dry, uint64_t *count,
                uint64_t *bytes)
{
    const int64_t now = attr_timespec(attr_now()).tv_sec;
    g_autoptr(GArray) index = NULL;

    TRY(record_summarize_dropped(store, &index));
    for (unsigned i = 0; i < index->len; i++) {
        const int64_t age = now - (ENTRY(index, i)->expires - TRASH_SECONDS);

        if ((uint64_t)MAX(age, 0) < seconds)
            continue;
        TRY(is_dry ? 0 : remove_entry(store, ENTRY(index, i)->id, "it was removed by gc"));
        ++*count;
        *bytes += ENTRY(index, i)->bytes;
    }
    return 0;
}

static int expire(struct store *store)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    const int64_t now = attr_timespec(attr_now()).tv_sec;
    g_autoptr(GArray) index = NULL;
    bool any = false;

    TRY(record_summarize_dropped(store, &index));
    for (unsigned i = 0; i < index->len; i++) {
        const struct dropped_summary *entry = ENTRY(index, i);

        if (now > entry->expires + MOST_OVERDUE || entry->expires > now + TRASH_SECONDS + DAY) {
            OWNED(record) record = NULL;

            TRY(record_get_dropped(store, entry->id, &record));
            record->dropped.expires = now + TRASH_SECONDS;
            record_set(&edit, record);
        } else if (now >= entry->expires) {
            TRY(remove_entry(store, entry->id, "it expired"));
            any = true;
        }
    }
    if (any)
        sweep_stages(store, false);
    return catalog_write(store, &edit);
}

static uint64_t weight_of(const struct dropped_summary *entry)
{
    return entry->bytes + (entry->has_snapshot ? SNAPSHOT_GUESS : 0);
}

/* The space that the trash is asked to free. */
struct need {
    struct txn *own; /* the transaction whose stage this process has open, or NULL */
    bool is_served;
    uint64_t wanted; /* bytes */
    uint64_t newest; /* the entry that this command has made, or 0 */
};

static uint64_t low_mark(const struct disk_space *space)
{
    return MIN(space->total / 10, LOW_BYTES);
}

/* Whether a trash of WEIGHT bytes is the reason that the disk lacks WANTED bytes, or is low. */
static bool is_short(const struct disk_space *space, uint64_t wanted, uint64_t weight)
{
    return weight >= LEAST_WEIGHT && ((space->free < wanted && wanted - space->free <= weight) ||
                                      (space->free < low_mark(space) && weight > space->free / 4));
}

static bool may_evict(const struct store *store, const struct need *need,
                      const struct disk_space *space, const struct dropped_summary *entry)
{
    if (entry->id == need->newest &&
        (entry->bytes < LEAST_WEIGHT || space->free >= low_mark(space) / 2))
        return false;
    /* Removing an entry that another process is reading would free nothing. */
    return (need->own && entry->stage == need->own->record->stage) ||
           !is_in_use(store, entry->stage);
}

/* Chooses the oldest of the larger entries, so that few are lost. Its id is 0 if none need go. */
static struct dropped_summary choose(struct store *store, const struct need *need)
{
    g_autoptr(GArray) index = NULL;
    struct disk_space space;
    uint64_t weight = 0;

    if (file_disk_space(store->fd, &space) < 0 || !is_short(&space, need->wanted, UINT64_MAX) ||
        record_summarize_dropped(store, &index) < 0)
        return (struct dropped_summary){0};
    for (unsigned i = index->len; i-- > 0;) {
        if (may_evict(store, need, &space, ENTRY(index, i)))
            weight += weight_of(ENTRY(index, i));
        else
            g_array_remove_index(index, i);
    }
    for (unsigned i = 0; i < index->len && is_short(&space, need->wanted, weight); i++)
        if (weight_of(ENTRY(index, i)) >= weight / index->len)
            return *ENTRY(index, i);
    return (struct dropped_summary){0};
}

/*
 * Tries to remove only the entry's largest files, so that a runaway log does not cost the work
 * beside it. Returns whether the entry has shrunk.
 */
static int shrink_entry(struct store *store, const struct dropped_summary *summary)
{
    g_autoptr(GPtrArray) paths = ux_list_new(), users = NULL;
    g_autofree char *stage = record_stage_path(store, summary->stage);
    OWNED(txn) entry = NULL;
    uint32_t newest;

    TRY(record_all_of_stage(store, summary->stage, &users));
    if (users->len > 1 || is_in_use(store, summary->stage))
        return false;
    TRY(trash_open(store, summary->id, &entry));
    TRY(txn_newest_generation(entry, &newest));

    struct record *record = entry->record;
    if (record->sources || newest != record->dropped.generation)
        return false;
    TRY(unstage_largest(entry, summary->bytes, paths));
    if (paths->len == 0)
        return false;
    record->dropped.generation = newest + 1;
    TRY(record_put(store, record));
    TRY(txn_load_pins(entry));
    txn_prune(entry, false);
    record->dropped.bytes = stage_size(stage);
    TRY(record_put(store, record));

    g_autofree char *first = ux_text_quote(paths->pdata[0]);
    g_autofree char *which =
        paths->len == 1 ? g_strdup(first)
                        : g_strdup_printf("%s and %u more large files", first, paths->len - 1);
    g_autofree char *why = g_strdup_printf("the disk ran low, so it gave up %s", which);
    note(store, record, why);
    ux_notify("the disk is running low, so entry %" PRIu64 " of the trash gave up %s", summary->id,
              which);
    return true;
}

static int evict(struct store *store, const struct need *need, const struct dropped_summary *entry)
{
    g_autofree char *size = g_format_size_full(entry->bytes, G_FORMAT_SIZE_IEC_UNITS);

    if (shrink_entry(store, entry) > 0)
        return 0;
    TRY(remove_entry(store, entry->id, "the disk ran low"));
    if (need->own && entry->stage == need->own->record->stage && txn_load_pins(need->own) == 0)
        txn_prune(need->own, need->is_served);
    sweep_stages(store, false);
    ux_notify("the disk is running low, so the trash gave up entry %" PRIu64 " (%s)", entry->id,
              size);
    return 0;
}

static void free_space(struct store *store, const struct need *need)
{
    PRESERVE_ERROR();
    struct dropped_summary entry;

    while ((entry = choose(store, need)).id && evict(store, need, &entry) == 0)
        file_settle_space(store->fd);
}

void trash_make_room(struct store *store, struct txn *own, uint64_t wanted, uint64_t newest)
{
    free_space(store, &(struct need){own, own && txn_is_served(own->record), wanted, newest});
}

/* The thread that holds the store's lock may be waiting for this thread, so the wait is bounded. */
void trash_make_room_for_view(void *txn, uint64_t wanted)
{
    struct txn *own = txn;
    const struct need need = {own, true, wanted};
    struct store locked;

    if (!choose(own->store, &need).id)
        return;

    AUTO_FD lock = store_try_lock_separately(own->store, &locked);
    if (lock >= 0)
        free_space(&locked, &need);
}

void trash_expire(struct store *store)
{
    if (expire(store) < 0)
        ux_warn("the trash is not emptied of old entries: %s", ux_error()->message);
}

void trash_tidy(struct store *store, uint64_t *newest)
{
    PRESERVE_ERROR();
    OWNED(record) entry = NULL;

    trash_expire(store);
    free_space(store, &(struct need){.newest = newest ? *newest : 0});
    if (newest && *newest && record_get_dropped(store, *newest, &entry) == 0 && !entry)
        *newest = 0;
}
