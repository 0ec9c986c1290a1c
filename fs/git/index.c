/* An index in memory: finding, comparing and editing its entries. */
#include <string.h>

#include "git/index_internal.h"

struct gitindex *index_new(void)
{
    return NEW(gitindex, ux_array_of(struct index_entry), g_string_chunk_new(1 << 16),
               ux_array_of(git_oid), ux_table_new(NULL));
}

void index_free(struct gitindex *index)
{
    g_array_unref(index->entries);
    g_string_chunk_free(index->paths);
    g_array_unref(index->cached_ids);
    g_hash_table_unref(index->sparse);
    g_bytes_unref(index->resolved);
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

void index_forget_resolved(struct gitindex *index)
{
    g_clear_pointer(&index->resolved, g_bytes_unref);
}

void index_append(struct gitindex *index, struct index_entry entry)
{
    entry.path = g_string_chunk_insert(index->paths, entry.path);
    g_array_append_val(index->entries, entry);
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

    g_hash_table_unref(edited->sparse);
    edited->sparse = g_hash_table_ref(index->sparse);
    edited->resolved = index->resolved ? g_bytes_ref(index->resolved) : NULL;
    edited->version = index->version;
    EACH_PAIR (path, const GArray, entries, edits) {
        for (const unsigned end = search(index, path); at < end; at++)
            index_append(edited, *entry_at(index, at));
        take_slot(index, &at, path);
        for (unsigned i = 0; i < entries->len; i++) {
            struct index_entry entry = g_array_index(entries, struct index_entry, i);

            entry.path = path;
            index_append(edited, entry);
        }
    }
    for (; at < index->entries->len; at++)
        index_append(edited, *entry_at(index, at));
    return edited;
}
