/*
 * The change list in a revision's record. GLib would allocate a value for each field, which takes
 * six microseconds a change, so the list is written and read here in GVariant's serialised form.
 */
#include "commit/revision.h"

/* A change is its status, two strings, the modes aligned to 4, the size aligned to 8, and ends. */
static size_t align(size_t offset, size_t to)
{
    return (offset + to - 1) / to * to;
}

static void append_aligned(GString *out, size_t to, const void *data, size_t size)
{
    static const char padding[sizeof(uint64_t)];

    g_string_append_len(out, padding, (ssize_t)(align(out->len, to) - out->len));
    g_string_append_len(out, data, (ssize_t)size);
}

/* The container that began at START closes with ENDS, in the least width that can span it all. */
static void append_ends(GString *out, size_t start, const uint64_t *ends, size_t count)
{
    size_t width = 1;

    while (width < sizeof *ends && (out->len - start + count * width) >> (8 * width))
        width *= 2;
    for (size_t i = 0; i < count; i++)
        g_string_append_len(out, (const char *)&(uint64_t){GUINT64_TO_LE(ends[i])}, (ssize_t)width);
}

static void append_change(GString *out, const struct ux_change *change)
{
    const size_t start = align(out->len, sizeof(uint64_t));
    const char *from = change->from ?: "";
    const uint32_t modes[] = {change->old_mode, change->new_mode};
    uint64_t ends[2]; /* a tuple has them last first */

    append_aligned(out, sizeof(uint64_t), &change->status, 1);
    append_aligned(out, 1, change->path, strlen(change->path) + 1);
    ends[1] = out->len - start;
    append_aligned(out, 1, from, strlen(from) + 1);
    ends[0] = out->len - start;
    append_aligned(out, sizeof *modes, modes, sizeof modes);
    append_aligned(out, sizeof(uint64_t), &(uint64_t){change->size}, sizeof(uint64_t));
    append_ends(out, start, ends, G_N_ELEMENTS(ends));
}

GVariant *revision_encode_changes(GPtrArray *changes)
{
    g_autofree uint64_t *ends = g_new(uint64_t, changes->len);
    GString *out = g_string_new(NULL);

    for (unsigned i = 0; i < changes->len; i++) {
        append_change(out, changes->pdata[i]);
        ends[i] = out->len;
    }
    append_ends(out, 0, ends, changes->len);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(out);

    return g_variant_new_from_bytes(G_VARIANT_TYPE(REVISION_CHANGES), bytes, true);
}

/* The offset after the string at START, which is more than SIZE if that has no end. */
static size_t skip_string(const char *data, size_t size, size_t start)
{
    return start + (start < size ? strnlen(data + start, size - start) : 0) + 1;
}

struct ux_change revision_decode_change(GVariant *changes, size_t index)
{
    g_autoptr(GVariant) stored = g_variant_get_child_value(changes, index);
    const char *data = g_variant_get_data(stored);
    const size_t size = g_variant_get_size(stored);
    uint32_t modes[2];
    uint64_t bytes;
    const size_t from_at = skip_string(data, size, 1),
                 modes_at = align(skip_string(data, size, from_at), sizeof *modes),
                 bytes_at = align(modes_at + sizeof modes, sizeof bytes);

    if (bytes_at + sizeof bytes > size)
        return (struct ux_change){.path = ""}; /* as GLib reads a damaged one */
    memcpy(modes, data + modes_at, sizeof modes);
    memcpy(&bytes, data + bytes_at, sizeof bytes);
    return (struct ux_change){.status = *data,
                              .path = data + 1,
                              .from = data[from_at] ? data + from_at : NULL,
                              .old_mode = modes[0],
                              .new_mode = modes[1],
                              .size = bytes};
}

GPtrArray *revision_changes(GVariant *record)
{
    g_autoptr(GVariant) stored =
        g_variant_lookup_value(record, "changes", G_VARIANT_TYPE(REVISION_CHANGES));
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; stored && i < g_variant_n_children(stored); i++) {
        const struct ux_change change = revision_decode_change(stored, i);
        g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
    return changes;
}
