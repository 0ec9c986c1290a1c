#include "audit/tally.h"

#include <string.h>

enum {
    SINGLE_ENTRIES_MAX = 10000,
    DIRECTORY_ENTRIES_MAX = 1000
};

struct tally {
    GHashTable *by_event;
    size_t used[UX_EVENT_KINDS][UX_VERDICTS]; /* how many entries each kind and verdict have */
    GPtrArray *entries;
};

static unsigned entry_hash(const void *pointer)
{
    const struct tally_entry *entry = pointer;
    return g_str_hash(entry->target) * 31 + g_str_hash(entry->detail ?: "");
}

static gboolean entry_equal(const void *first, const void *second)
{
    const struct tally_entry *a = first, *b = second;

    return a->kind == b->kind && a->verdict == b->verdict && a->is_folded == b->is_folded &&
           strcmp(a->target, b->target) == 0 && g_strcmp0(a->detail, b->detail) == 0;
}

static void entry_free(struct tally_entry *entry)
{
    g_free(entry->target);
    g_free(entry->detail);
    g_free(entry->reason);
    g_free(entry);
}

struct tally *tally_new(void)
{
    return NEW(tally, g_hash_table_new(entry_hash, entry_equal), .entries = ux_list_of(entry_free));
}

void tally_free(struct tally *tally)
{
    g_hash_table_unref(tally->by_event);
    g_ptr_array_unref(tally->entries);
    g_free(tally);
}

/*
 * Finds the entry that equals WANTED, or adds one if there are fewer than MOST with that kind and
 * verdict. Returns NULL if there is no room.
 */
static struct tally_entry *find(struct tally *tally, struct tally_entry wanted, size_t most)
{
    struct tally_entry *entry = g_hash_table_lookup(tally->by_event, &wanted);
    size_t *used = &tally->used[wanted.kind][wanted.verdict];

    if (entry || *used >= most)
        return entry;
    ++*used;
    entry = g_memdup2(&wanted, sizeof wanted);
    entry->time = g_get_real_time();
    entry->target = g_strdup(wanted.target);
    entry->detail = g_strdup(wanted.detail);
    entry->reason = g_strdup(wanted.reason);
    g_hash_table_add(tally->by_event, entry);
    g_ptr_array_add(tally->entries, entry);
    return entry;
}

struct tally_entry *tally_count(struct tally *tally, const struct ux_event *event)
{
    struct tally_entry wanted = {
        .kind = event->kind,
        .target = (char *)event->target,
        .detail = (char *)event->detail,
        .reason = event->ruling.verdict == UX_ALLOW ? NULL : (char *)event->ruling.reason,
        .verdict = event->ruling.verdict,
        .is_quiet = event->is_quiet,
    };

    g_assert(event->kind < UX_EVENT_KINDS);
    struct tally_entry *entry = find(tally, wanted, SINGLE_ENTRIES_MAX);

    if (!entry) {
        const char *slash = strrchr(event->target, '/');
        g_autofree char *directory =
            g_strdup_printf("%.*s*", slash ? (int)(slash - event->target + 1) : 0, event->target);
        wanted.is_folded = wanted.is_quiet = true;
        wanted.detail = wanted.reason = NULL;
        wanted.target = directory;
        entry = find(tally, wanted, SINGLE_ENTRIES_MAX + DIRECTORY_ENTRIES_MAX);
    }
    wanted.target = "*";
    entry = entry ?: find(tally, wanted, SIZE_MAX);
    g_assert(entry);
    entry->count += !event->is_continuation;
    entry->sent += event->sent;
    entry->received += event->received;
    return entry;
}

json_t *tally_take(struct tally_entry *entry)
{
    json_t *fields = json_pack("{s:s}", "verdict", ux_verdict_names[entry->verdict]);

    ux_json_set_bytes(fields, "target", entry->target);
    if (entry->detail)
        ux_json_set_bytes(fields, "detail", entry->detail);
    if (entry->reason)
        ux_json_set_bytes(fields, "reason", entry->reason);
    if (entry->count != 1)
        json_object_set_new(fields, "count", json_integer((json_int_t)entry->count));
    if (entry->sent || entry->received)
        json_object_update_new(fields, json_pack("{s:I, s:I}", "sent", (json_int_t)entry->sent,
                                                 "received", (json_int_t)entry->received));
    if (entry->was_written)
        json_object_set_new(fields, "again", json_true());
    if (entry->is_folded)
        json_object_set_new(fields, "folded", json_true());
    entry->count = entry->sent = entry->received = 0;
    entry->was_written = true;
    entry->is_due = false;
    return fields;
}
