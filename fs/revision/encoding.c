/* The stored form of entries. docs/store-format.md has the layout. */
#include "revision/tree_entry.h"

enum {
    FLAG_PARTIAL = 1 << 0,
    FLAG_UNSURE = 1 << 1,
    DEPTH_MAX = PATH_MAX, /* no tree that a path can reach is deeper */
};

struct header {
    struct attr attr;
    struct digest id;
    int64_t generation, place;
    uint32_t volume;
    uint16_t storage, flags;
    uint32_t name_size, text_size, xattrs_size;
    uint32_t children; /* how many child entries follow */
};
_Static_assert(sizeof(struct header) == 152, "the store format");

static void encode(GString *out, const char *name, const struct tree_entry *entry)
{
    const bool has_children = entry->children && entry->storage != STORAGE_OBJECT;
    const struct header header = {
        .attr = entry->attr,
        .id = entry->id,
        .generation = entry->generation,
        .place = entry->place,
        .volume = entry->volume,
        .storage = entry->storage,
        .flags = (entry->is_partial ? FLAG_PARTIAL : 0) | (entry->is_unsure ? FLAG_UNSURE : 0),
        .name_size = strlen(name),
        .text_size = entry->text ? strlen(entry->text) : 0,
        .xattrs_size = entry->xattrs ? g_bytes_get_size(entry->xattrs) : 0,
        .children = has_children ? g_tree_nnodes(entry->children) : 0,
    };

    g_string_append_len(out, (const char *)&header, sizeof header);
    g_string_append(out, name);
    g_string_append(out, entry->text ?: "");
    if (header.xattrs_size > 0)
        g_string_append_len(out, g_bytes_get_data(entry->xattrs, NULL), header.xattrs_size);
    if (has_children)
        EACH_CHILD (child_name, child, entry)
            encode(out, child_name, child);
}

GBytes *tree_entry_encode(const struct tree_entry *entry)
{
    GString *out = g_string_new(NULL);

    encode(out, "", entry);
    return g_string_free_to_bytes(out);
}

int tree_entry_store(struct packs *packs, struct tree_entry *directory)
{
    g_autoptr(GString) out = g_string_new(NULL);

    if (directory->storage != STORAGE_NONE || g_tree_nnodes(directory->children) == 0)
        return 0;
    EACH_CHILD (name, child, directory)
        encode(out, name, child);
    TRY(packs_add(packs, out->str, out->len, &directory->id));
    directory->storage = STORAGE_OBJECT;
    return 0;
}

struct cursor {
    const char *at;
    size_t left;
};

static const char *take(struct cursor *cursor, size_t size)
{
    const char *start = cursor->at;

    cursor->at += size;
    cursor->left -= size;
    return start;
}

static int decode_child(struct cursor *cursor, unsigned depth, struct tree_entry *directory);

static int decode(struct cursor *cursor, unsigned depth, char **name, struct tree_entry **ret)
{
    struct header header;

    if (cursor->left < sizeof header || depth > DEPTH_MAX)
        return UX_DAMAGED;
    memcpy(&header, take(cursor, sizeof header), sizeof header);
    if ((uint64_t)header.name_size + header.text_size + header.xattrs_size > cursor->left ||
        header.storage > STORAGE_UNKNOWN || (header.children > 0 && !S_ISDIR(header.attr.mode)))
        return UX_DAMAGED;
    const bool has_children = S_ISDIR(header.attr.mode) && header.storage != STORAGE_OBJECT;
    struct tree_entry *entry = *ret =
        has_children ? tree_entry_new(&header.attr, 0) : tree_entry_new_absent();

    entry->attr = header.attr;
    entry->id = header.id;
    entry->generation = header.generation;
    entry->place = header.place;
    entry->volume = header.volume;
    entry->storage = header.storage;
    entry->is_partial = header.flags & FLAG_PARTIAL;
    entry->is_unsure = header.flags & FLAG_UNSURE;
    *name = g_strndup(take(cursor, header.name_size), header.name_size);
    if (header.text_size > 0)
        entry->text = g_strndup(take(cursor, header.text_size), header.text_size);
    if (header.xattrs_size > 0)
        entry->xattrs = g_bytes_new(take(cursor, header.xattrs_size), header.xattrs_size);
    for (uint32_t i = 0; i < header.children; i++)
        TRY(decode_child(cursor, depth + 1, entry));
    return 0;
}

static int decode_child(struct cursor *cursor, unsigned depth, struct tree_entry *directory)
{
    OWNED(tree_entry) child = NULL;
    g_autofree char *name = NULL;

    TRY(decode(cursor, depth, &name, &child));
    tree_entry_set_child(directory, name, g_steal_pointer(&child));
    return 0;
}

int tree_entry_decode(GBytes *bytes, struct tree_entry **ret)
{
    struct cursor cursor = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
    OWNED(tree_entry) entry = NULL;
    g_autofree char *name = NULL;

    TRY(decode(&cursor, 0, &name, &entry));
    *ret = g_steal_pointer(&entry);
    return 0;
}

int tree_entry_load(struct packs *packs, struct tree_entry *entry)
{
    g_autoptr(GBytes) bytes = NULL;

    if (!tree_entry_is_directory(entry) || entry->children)
        return 0;
    TRY(packs_read(packs, &entry->id, &bytes));
    OWNED(tree_entry) loaded = tree_entry_new_partial(&entry->attr, 0);

    for (struct cursor cursor = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
         cursor.left > 0;)
        TRY(decode_child(&cursor, 0, loaded));
    entry->children = g_steal_pointer(&loaded->children);
    return 0;
}

int tree_entry_load_both(struct packs *packs, struct tree_entry *a, struct tree_entry *b)
{
    TRY(tree_entry_load(packs, a));
    return tree_entry_load(packs, b);
}
