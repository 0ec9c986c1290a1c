/* Reads an index file, with the shared part of a split index and the trees of a sparse one. */
#include <string.h>

#include "git/index_internal.h"
#include "ux/error.h"

enum {
    MOST_ENTRIES = 1 << 22
};

/* PATH has the name of the previous entry, and gets that of this one. */
static int read_entry(const struct index_file_entry *raw, unsigned version, GString *path,
                      struct gitindex *index)
{
    const size_t dropped = version == 4 ? raw->dropped : path->len;
    struct index_cursor mode = {raw->start + INDEX_MODE_OFFSET, raw->start + INDEX_STAT_SIZE};

    if (dropped > path->len || path->len - dropped + strlen(raw->name) > PATH_MAX ||
        raw->extended_flags & ~(SKIP_WORKTREE | INTENT_TO_ADD))
        return UX_DAMAGED;
    g_string_append(g_string_truncate(path, path->len - dropped), raw->name);

    struct index_entry entry = {path->str,
                                {index_file_number(&mode, 4)},
                                raw->flags >> STAGE_SHIFT & 3,
                                (raw->flags & ASSUME_UNCHANGED) | raw->extended_flags};
    memcpy(entry.stat, raw->start, INDEX_STAT_SIZE);
    memcpy(entry.item.id.id, raw->start + INDEX_STAT_SIZE, OID_SIZE);
    index_append(index, entry);
    return 0;
}

/* Takes a field that ends with END, and returns the number that it begins with, or 0. */
static int64_t take_field(struct index_cursor *cursor, char end, unsigned base)
{
    const uint8_t *last = memchr(cursor->at, end, cursor->end - cursor->at);
    const uint8_t *field =
        index_file_take(cursor, last ? (size_t)(last - cursor->at) + 1 : SIZE_MAX);
    g_autofree char *text = field && last ? g_strndup((const char *)field, last - field) : NULL;

    return text ? g_ascii_strtoll(text, NULL, base) : 0;
}

static void take_cached_id(struct index_cursor *cursor, struct gitindex *index)
{
    const uint8_t *id = index_file_take(cursor, OID_SIZE);

    if (id)
        g_array_append_vals(index->cached_ids, id, 1);
}

/* Each record has a name, counts of entries and of subtrees, and an id unless the first is -1. */
static void read_cached_trees(struct index_cursor cursor, struct gitindex *index)
{
    while (cursor.at < cursor.end && !cursor.is_damaged) {
        take_field(&cursor, '\0', 10);
        if (take_field(&cursor, '\n', 10) >= 0)
            take_cached_id(&cursor, index);
    }
}

/* Each record has a path, three modes, and an id for each mode that is not 0. */
static void read_resolved_conflicts(struct index_cursor cursor, struct gitindex *index)
{
    g_bytes_unref(index->resolved);
    index->resolved = g_bytes_new(cursor.at, cursor.end - cursor.at);
    while (cursor.at < cursor.end && !cursor.is_damaged) {
        int sides = 0;

        take_field(&cursor, '\0', 8);
        for (int i = 0; i < 3; i++)
            sides += take_field(&cursor, '\0', 8) != 0;
        while (sides-- > 0)
            take_cached_id(&cursor, index);
    }
}

/* If the file is a split index, *LINK gets the body of its "link" extension. */
static int read_file(GBytes *bytes, struct gitindex *index, struct index_cursor *link)
{
    struct index_file file = index_file_open(bytes, OID_SIZE);
    g_autoptr(GString) path = g_string_new(NULL);
    struct index_cursor body;

    if (file.entries_left > MOST_ENTRIES)
        return UX_DAMAGED;
    index->version = file.version;
    for (struct index_file_entry raw; index_file_next_entry(&file, &raw);)
        TRY(read_entry(&raw, file.version, path, index));
    for (const char *name; (name = index_file_next_extension(&file, &body));) {
        if (memcmp(name, "link", 4) == 0)
            *link = body;
        else if (memcmp(name, "TREE", 4) == 0)
            read_cached_trees(body, index);
        else if (memcmp(name, "REUC", 4) == 0)
            read_resolved_conflicts(body, index);
        else if (!g_ascii_isupper(*name) && memcmp(name, "sdir", 4) != 0)
            return UX_DAMAGED; /* an unknown extension that is not optional */
    }
    return file.rest.is_damaged ? UX_DAMAGED : 0;
}

/*
 * Reads an EWAH bitmap into the COUNT BITS. The bitmap is a series of runs. Each begins with a
 * marker word, which says how many words are all zeros or all ones, and how many literal words
 * follow.
 */
static int read_bitmap(struct index_cursor *cursor, bool *bits, unsigned count)
{
    uint64_t at = 0;

    index_file_number(cursor, 4);
    for (int64_t words = (int64_t)index_file_number(cursor, 4); words > 0 && !cursor->is_damaged;
         words--) {
        const uint64_t marker = index_file_number(cursor, 8), run = 64 * (marker >> 1 & UINT32_MAX);

        for (uint64_t i = at; i < MIN(at + run, count); i++)
            bits[i] = marker & 1;
        at = MIN(at + run, count);
        for (uint64_t plain = marker >> 33; plain > 0 && !cursor->is_damaged; plain--, words--) {
            const uint64_t word = index_file_number(cursor, 8);

            for (unsigned i = 0; i < 64 && at < count; i++)
                bits[at++] = word >> i & 1;
        }
    }
    index_file_number(cursor, 4);
    return cursor->is_damaged ? UX_DAMAGED : 0;
}

static int compare_entries(const void *first, const void *second)
{
    const struct index_entry *a = first, *b = second;
    return strcmp(a->path, b->path) ?: a->stage - b->stage;
}

/*
 * Joins the split INDEX with its shared index. INDEX has first the entries that replace shared
 * entries, without their names, and then the new entries.
 */
static int join_shared(struct gitindex *index, struct index_cursor link,
                       const struct index_sources *sources)
{
    g_autoptr(GArray) own = index->entries;
    OWNED(gitindex) shared = index_new();
    git_oid id = {0};
    unsigned next = 0;

    index->entries = ux_array_of(struct index_entry);
    memcpy(id.id, index_file_take(&link, OID_SIZE) ?: &(uint8_t[OID_SIZE]){0}[0], OID_SIZE);
    if (!oid_is_zero(&id)) {
        g_autofree char *name = g_strconcat("sharedindex.", oid_text(&id).text, NULL);
        g_autoptr(GBytes) bytes = sources->read_shared(sources->context, name);

        TRY(bytes ? read_file(bytes, shared, &(struct index_cursor){0}) : UX_DAMAGED);
        index->shared = g_string_chunk_insert(index->paths, name);
    }
    const unsigned count = shared->entries->len;
    g_autofree bool *deleted = g_new0(bool, count + 1), *replaced = g_new0(bool, count + 1);

    if (link.at < link.end) {
        TRY(read_bitmap(&link, deleted, count));
        TRY(read_bitmap(&link, replaced, count));
    }
    for (unsigned i = 0; i < count; i++) {
        if (replaced[i] && next == own->len)
            return UX_DAMAGED;
        struct index_entry entry =
            replaced[i] ? g_array_index(own, struct index_entry, next++) : *entry_at(shared, i);

        entry.path = entry_at(shared, i)->path;
        if (!deleted[i])
            index_append(index, entry);
    }
    for (; next < own->len; next++)
        index_append(index, g_array_index(own, struct index_entry, next));
    g_array_sort(index->entries, compare_entries);
    return 0;
}

struct expander {
    struct gitindex *index;
    const char *above;
};

static int add_skipped(void *context, const char *path, const struct item *unused,
                       const struct item *item)
{
    const struct expander *expander = context;
    g_autofree char *whole = g_strconcat(expander->above, path, NULL);

    index_append(expander->index, (struct index_entry){whole, *item, .flags = SKIP_WORKTREE});
    return expander->index->entries->len > MOST_ENTRIES ? UX_DAMAGED : 0;
}

/*
 * A sparse index has one entry for each directory that is not checked out. Replaces those entries
 * with the directories' files.
 */
static int expand(struct gitindex *index, const struct index_sources *sources)
{
    g_autoptr(GArray) old = index->entries;

    index->entries = g_array_sized_new(false, false, sizeof(struct index_entry), old->len);
    EACH_OF (const struct index_entry, entry, old) {
        if (entry->item.mode != MODE_TREE) {
            g_array_append_vals(index->entries, entry, 1);
            continue;
        }
        g_array_append_val(index->cached_ids, entry->item.id);
        g_hash_table_add(index->sparse, g_strdup(entry->path));
        if (gittree_diff(sources->trees, &(git_oid){0}, &entry->item.id, add_skipped,
                         &(struct expander){index, entry->path}) < 0)
            return UX_DAMAGED;
    }
    return 0;
}

int index_parse(GBytes *bytes, const struct index_sources *sources, struct gitindex **ret)
{
    OWNED(gitindex) index = index_new();
    struct index_cursor link = {0};

    if (bytes)
        TRY(read_file(bytes, index, &link));
    if (link.at)
        TRY(join_shared(index, link, sources));
    TRY(expand(index, sources));
    for (unsigned i = 0; i < index->entries->len; i++)
        if (!*entry_at(index, i)->path ||
            (i > 0 && compare_entries(entry_at(index, i - 1), entry_at(index, i)) >= 0))
            return UX_DAMAGED;
    *ret = g_steal_pointer(&index);
    return 0;
}
