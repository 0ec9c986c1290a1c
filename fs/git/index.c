#include "git/index.h"

#include <string.h>

#include "ux/error.h"

enum {
    ASSUME_UNCHANGED = 0x8000,
    STAGE_SHIFT = 12,
    SKIP_WORKTREE = 0x4000, /* this flag and the next are among the extended flags */
    INTENT_TO_ADD = 0x2000,
    MOST_ENTRIES = 1 << 22,
};

struct gitindex {
    GArray *entries;
    GStringChunk *paths;
    GArray *cached_ids;
    const char *shared;
};

static struct gitindex *index_new(void)
{
    return NEW(gitindex, ux_array_of(struct index_entry), g_string_chunk_new(1 << 16),
               ux_array_of(git_oid));
}

void index_free(struct gitindex *index)
{
    g_array_unref(index->entries);
    g_string_chunk_free(index->paths);
    g_array_unref(index->cached_ids);
    g_free(index);
}

const char *index_shared_name(const struct gitindex *index)
{
    return index->shared;
}

GArray *index_cached_ids(const struct gitindex *index)
{
    return index->cached_ids;
}

static struct index_entry *entry_at(const struct gitindex *index, unsigned at)
{
    return (struct index_entry *)(void *)index->entries->data + at;
}

static void append(struct gitindex *index, struct index_entry entry)
{
    entry.path = g_string_chunk_insert(index->paths, entry.path);
    g_array_append_val(index->entries, entry);
}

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
    append(index, entry);
    return 0;
}

/* Takes a field that ends with END, and returns the number that it begins with, or 0. */
static int64_t take_field(struct index_cursor *cursor, char end, unsigned base)
{
    const uint8_t *last = memchr(cursor->at, end, cursor->end - cursor->at);
    const uint8_t *field =
        index_file_take(cursor, last ? (size_t)(last - cursor->at) + 1 : SIZE_MAX);
    g_autofree char *text = field ? g_strndup((const char *)field, last - field) : NULL;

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
 * Joins the split index OWN with its shared index. OWN has first the entries that replace shared
 * entries, without their names, and then the new entries.
 */
static int join_shared(const struct gitindex *own, struct index_cursor link,
                       const struct index_sources *sources, struct gitindex *whole)
{
    OWNED(gitindex) shared = index_new();
    git_oid id = {0};
    unsigned next = 0;

    memcpy(id.id, index_file_take(&link, OID_SIZE) ?: &(uint8_t[OID_SIZE]){0}[0], OID_SIZE);
    if (!oid_is_zero(&id)) {
        g_autofree char *name = g_strconcat("sharedindex.", oid_text(&id).text, NULL);
        g_autoptr(GBytes) bytes = sources->read_shared(sources->context, name);

        TRY(bytes ? read_file(bytes, shared, &(struct index_cursor){0}) : UX_DAMAGED);
        whole->shared = g_string_chunk_insert(whole->paths, name);
    }
    const unsigned count = shared->entries->len;
    g_autofree bool *deleted = g_new0(bool, count + 1), *replaced = g_new0(bool, count + 1);

    if (link.at < link.end) {
        TRY(read_bitmap(&link, deleted, count));
        TRY(read_bitmap(&link, replaced, count));
    }
    for (unsigned i = 0; i < count; i++) {
        if (replaced[i] && next == own->entries->len)
            return UX_DAMAGED;
        struct index_entry entry = replaced[i] ? *entry_at(own, next++) : *entry_at(shared, i);

        entry.path = entry_at(shared, i)->path;
        if (!deleted[i])
            append(whole, entry);
    }
    for (; next < own->entries->len; next++)
        append(whole, *entry_at(own, next));
    g_array_sort(whole->entries, compare_entries);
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

    append(expander->index, (struct index_entry){whole, *item, .flags = SKIP_WORKTREE});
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
    if (link.at) {
        OWNED(gitindex) own = index;

        index = index_new();
        g_array_append_vals(index->cached_ids, own->cached_ids->data, own->cached_ids->len);
        TRY(join_shared(own, link, sources, index));
    }
    TRY(expand(index, sources));
    for (unsigned i = 0; i < index->entries->len; i++)
        if (!*entry_at(index, i)->path ||
            (i > 0 && compare_entries(entry_at(index, i - 1), entry_at(index, i)) >= 0))
            return UX_DAMAGED;
    *ret = g_steal_pointer(&index);
    return 0;
}

/* The first entry whose path does not come before PATH. */
static unsigned search(const struct gitindex *index, const char *path)
{
    unsigned low = 0, high = index->entries->len;

    while (low < high) {
        const unsigned middle = low + (high - low) / 2;

        if (strcmp(entry_at(index, middle)->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Takes the entries for PATH that are at *AT. */
static struct index_slot take_slot(const struct gitindex *index, unsigned *at, const char *path)
{
    const unsigned first = *at;

    while (*at < index->entries->len && strcmp(entry_at(index, *at)->path, path) == 0)
        ++*at;
    return (struct index_slot){*at > first ? entry_at(index, first) : NULL, *at - first};
}

struct index_slot index_find(const struct gitindex *index, const char *path)
{
    return take_slot(index, &(unsigned){search(index, path)}, path);
}

GPtrArray *index_in_the_way(const struct gitindex *index, const char *path)
{
    GPtrArray *found = g_ptr_array_new();
    g_autofree char *below = g_strconcat(path, "/", NULL), *above = g_strdup(path);

    for (unsigned at = search(index, below);
         at < index->entries->len && g_str_has_prefix(entry_at(index, at)->path, below); at++)
        g_ptr_array_add(found, (void *)entry_at(index, at)->path);
    for (char *end; (end = strrchr(above, '/'));) {
        *end = '\0';
        const struct index_slot slot = index_find(index, above);

        if (slot.count > 0)
            g_ptr_array_add(found, (void *)slot.entries->path);
    }
    return found;
}

int64_t index_entry_ctime(const struct index_entry *entry)
{
    struct index_cursor cursor = {entry->stat, entry->stat + INDEX_STAT_SIZE};
    const int64_t seconds = index_file_number(&cursor, 4);

    return seconds * G_USEC_PER_SEC * 1000 + index_file_number(&cursor, 4);
}

bool index_slot_is_skipped(struct index_slot slot)
{
    return slot.count == 1 && slot.entries->flags & (SKIP_WORKTREE | ASSUME_UNCHANGED);
}

bool index_slot_equal(struct index_slot a, struct index_slot b)
{
    for (unsigned i = 0; i < MIN(a.count, b.count); i++)
        if (!item_equal(&a.entries[i].item, &b.entries[i].item) ||
            a.entries[i].stage != b.entries[i].stage || a.entries[i].flags != b.entries[i].flags)
            return false;
    return a.count == b.count;
}

bool index_slot_is(struct index_slot slot, const struct item *item)
{
    if (slot.count == 0)
        return !item->mode || item->mode == MODE_TREE;
    return slot.count == 1 && slot.entries->stage == 0 && item_equal(&slot.entries->item, item);
}

GPtrArray *index_diff(const struct gitindex *old, const struct gitindex *new)
{
    GPtrArray *paths = g_ptr_array_new();

    for (unsigned a = 0, b = 0; a < old->entries->len || b < new->entries->len;) {
        const bool is_old =
            b == new->entries->len ||
            (a < old->entries->len && strcmp(entry_at(old, a)->path, entry_at(new, b)->path) < 0);
        const char *path = is_old ? entry_at(old, a)->path : entry_at(new, b)->path;

        if (!index_slot_equal(take_slot(old, &a, path), take_slot(new, &b, path)))
            g_ptr_array_add(paths, (void *)path);
    }
    return paths;
}

GTree *index_edits_new(void)
{
    return ux_tree_new(g_array_unref);
}

void index_edit(GTree *edits, const char *path, struct index_slot slot)
{
    GArray *entries = ux_array_of(struct index_entry);

    g_tree_replace(edits, g_strdup(path), g_array_append_vals(entries, slot.entries, slot.count));
}

struct gitindex *index_apply(const struct gitindex *index, GTree *edits)
{
    struct gitindex *edited = index_new();
    unsigned at = 0;

    EACH_PAIR (path, const GArray, entries, edits) {
        for (const unsigned end = search(index, path); at < end; at++)
            append(edited, *entry_at(index, at));
        take_slot(index, &at, path);
        for (unsigned i = 0; i < entries->len; i++) {
            struct index_entry entry = g_array_index(entries, struct index_entry, i);

            entry.path = path;
            append(edited, entry);
        }
    }
    for (; at < index->entries->len; at++)
        append(edited, *entry_at(index, at));
    return edited;
}

static void put_number(GByteArray *out, uint32_t value, size_t size)
{
    const uint32_t stored = GUINT32_TO_BE(value);
    g_byte_array_append(out, (const uint8_t *)&stored + sizeof stored - size, size);
}

/* Returns the version that the entry needs. */
static unsigned put_entry(GByteArray *out, const struct index_entry *entry)
{
    static const uint8_t padding[8];
    const unsigned start = out->len, more = entry->flags & ~ASSUME_UNCHANGED;
    const size_t length = strlen(entry->path);

    g_byte_array_append(out, entry->stat, INDEX_MODE_OFFSET);
    put_number(out, entry->item.mode, 4);
    g_byte_array_append(out, entry->stat + INDEX_MODE_OFFSET + 4,
                        INDEX_STAT_SIZE - INDEX_MODE_OFFSET - 4);
    g_byte_array_append(out, entry->item.id.id, OID_SIZE);
    put_number(out,
               (entry->flags & ASSUME_UNCHANGED) | (more ? INDEX_EXTENDED : 0) |
                   entry->stage << STAGE_SHIFT | MIN(length, INDEX_NAME_LENGTH),
               2);
    if (more)
        put_number(out, more, 2);
    g_byte_array_append(out, (const uint8_t *)entry->path, length);
    g_byte_array_append(out, padding, 8 - (out->len - start) % 8);
    return more ? 3 : 2;
}

GBytes *index_encode(const struct gitindex *index, GPtrArray *paths)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autoptr(GByteArray) header = g_byte_array_new();
    GByteArray *out = g_byte_array_set_size(g_byte_array_new(), INDEX_HEADER);
    unsigned version = 2, count = 0;
    uint8_t digest[OID_SIZE];

    for (unsigned i = 0; i < (paths ? paths->len : index->entries->len); i++) {
        const struct index_slot slot =
            paths ? index_find(index, paths->pdata[i]) : (struct index_slot){entry_at(index, i), 1};

        for (unsigned n = 0; n < slot.count; n++, count++) {
            const unsigned needed = put_entry(out, &slot.entries[n]);
            version = MAX(version, needed);
        }
    }
    g_byte_array_append(header, (const uint8_t *)"DIRC", 4);
    put_number(header, version, 4);
    put_number(header, count, 4);
    memcpy(out->data, header->data, INDEX_HEADER);
    g_checksum_update(sum, out->data, out->len);
    g_checksum_get_digest(sum, digest, &(gsize){sizeof digest});
    return g_byte_array_free_to_bytes(g_byte_array_append(out, digest, sizeof digest));
}
