/* Writes an index file. */
#include <string.h>

#include "git/index_internal.h"

struct encoder {
    GByteArray *out;
    unsigned version, count;
    const char *previous; /* the path of the last entry */
};

static void put_number(GByteArray *out, uint32_t value, size_t size)
{
    const uint32_t stored = GUINT32_TO_BE(value);
    g_byte_array_append(out, (const uint8_t *)&stored + sizeof stored - size, size);
}

/* Version 4 says how many bytes to drop from the previous name, seven bits in each byte. */
static void put_dropped(GByteArray *out, size_t dropped, uint8_t continued)
{
    if (dropped >= 0x80)
        put_dropped(out, (dropped >> 7) - 1, 0x80);
    put_number(out, (dropped & 0x7f) | continued, 1);
}

static void put_entry(struct encoder *encoder, const struct index_entry *entry)
{
    static const uint8_t padding[8];
    GByteArray *out = encoder->out;
    const unsigned start = out->len, more = entry->flags & ~ASSUME_UNCHANGED;
    const size_t length = strlen(entry->path);
    size_t same = 0;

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
    if (encoder->version == 4) {
        const size_t before = strlen(encoder->previous);

        while (same < MIN(length, before) && entry->path[same] == encoder->previous[same])
            same++;
        put_dropped(out, before - same, 0);
    }
    g_byte_array_append(out, (const uint8_t *)entry->path + same, length - same);
    g_byte_array_append(out, padding, encoder->version == 4 ? 1 : 8 - (out->len - start) % 8);
    *encoder =
        (struct encoder){out, MAX(encoder->version, more ? 3 : 2), encoder->count + 1, entry->path};
}

static void put_extension(GByteArray *out, const char *name, GBytes *body)
{
    g_byte_array_append(out, (const uint8_t *)name, 4);
    put_number(out, g_bytes_get_size(body), 4);
    g_byte_array_append(out, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
}

static struct encoder begin(unsigned version)
{
    return (struct encoder){g_byte_array_set_size(g_byte_array_new(), INDEX_HEADER),
                            version == 4 ? 4 : 2, .previous = ""};
}

static GBytes *finish(const struct encoder *encoder)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    const uint32_t numbers[] = {GUINT32_TO_BE(encoder->version), GUINT32_TO_BE(encoder->count)};
    GByteArray *out = encoder->out;
    uint8_t digest[OID_SIZE];

    memcpy(mempcpy(out->data, "DIRC", 4), numbers, sizeof numbers);
    g_checksum_update(sum, out->data, out->len);
    g_checksum_get_digest(sum, digest, &(gsize){sizeof digest});
    return g_byte_array_free_to_bytes(g_byte_array_append(out, digest, sizeof digest));
}

GBytes *index_encode_paths(const struct gitindex *index, GPtrArray *paths)
{
    struct encoder encoder = begin(2);

    EACH (const char, path, paths) {
        const struct index_slot slot = index_find(index, path);

        for (unsigned i = 0; i < slot.count; i++)
            put_entry(&encoder, &slot.entries[i]);
    }
    return finish(&encoder);
}

/* The directory above PATH that was one entry of the sparse index, or NULL. */
static const char *sparse_directory(const struct gitindex *index, const char *path)
{
    const char *found = NULL;

    for (const char *slash = path; !found && (slash = strchr(slash, '/'));) {
        g_autofree char *above = g_strndup(path, ++slash - path);
        found = g_hash_table_lookup(index->sparse, above);
    }
    return found;
}

/*
 * Writes the tree of the staged files. git does that whenever it expands a sparse index, so
 * `git fsck` finds any of those trees missing that did not exist when it started.
 */
static int write_tree(const struct gitindex *index, struct gittree_cache *trees, git_oid *ret)
{
    g_autoptr(GTree) files = g_tree_new_with_data(ux_compare_keys, NULL);

    EACH_OF (struct index_entry, entry, index->entries)
        if (entry->stage == 0 && !(entry->flags & INTENT_TO_ADD))
            g_tree_insert(files, (char *)entry->path, &entry->item);
    return gittree_edit(trees, &(git_oid){0}, files, ret);
}

/*
 * Moves *AT past the entries in DIRECTORY. Returns whether one entry can stand for them all: none
 * is checked out, unmerged or a submodule.
 */
static bool pass_directory(const struct gitindex *index, unsigned *at, const char *directory)
{
    bool is_absent = true;

    for (; *at < index->entries->len && g_str_has_prefix(entry_at(index, *at)->path, directory);
         ++*at) {
        const struct index_entry *entry = entry_at(index, *at);
        is_absent &=
            entry->flags == SKIP_WORKTREE && !entry->stage && entry->item.mode != MODE_SUBMODULE;
    }
    return is_absent;
}

/* A sparse index stays sparse: git can corrupt one with an intent to add when it does that itself.
 */
GBytes *index_encode(const struct gitindex *index, struct gittree_cache *trees)
{
    struct encoder encoder = begin(index->version);
    g_autoptr(GBytes) empty = g_bytes_new(NULL, 0);
    git_oid tree;
    const bool has_tree =
        g_hash_table_size(index->sparse) > 0 && write_tree(index, trees, &tree) == 0;
    bool is_sparse = false;

    for (unsigned at = 0, end = 0; at < index->entries->len; at = end) {
        const char *directory =
            has_tree ? sparse_directory(index, entry_at(index, at)->path) : NULL;

        if (!directory) {
            put_entry(&encoder, entry_at(index, end++));
        } else if (pass_directory(index, &end, directory)) {
            g_autofree char *name = g_strndup(directory, strlen(directory) - 1);

            put_entry(&encoder, &(struct index_entry){directory, gittree_find(trees, &tree, name),
                                                      .flags = SKIP_WORKTREE});
            is_sparse = true;
        } else {
            while (at < end)
                put_entry(&encoder, entry_at(index, at++));
        }
    }
    if (index->resolved)
        put_extension(encoder.out, "REUC", index->resolved);
    if (is_sparse)
        put_extension(encoder.out, "sdir", empty);
    return finish(&encoder);
}
