/*
 * The change list in a revision's record: rows of one size, and the strings that they point into.
 * With a GVariant for each field, GLib would take six microseconds for each change.
 */
#include "revision/record.h"

/* Has the layout of REVISION_CHANGE. */
struct row {
    uint64_t path, from; /* offsets into the strings, which begin with an empty one */
    uint64_t size;
    uint32_t old_mode, new_mode;
    uint64_t status;
};

static uint64_t add_string(GString *strings, const char *text)
{
    if (!text || !*text)
        return 0;
    const uint64_t offset = strings->len + 1;

    g_string_append(g_string_append_c(strings, '\0'), text);
    return offset;
}

GVariant *revision_encode_changes(GPtrArray *changes)
{
    g_autofree struct row *rows = g_new(struct row, changes->len);
    g_autoptr(GString) strings = g_string_new(NULL);

    for (unsigned i = 0; i < changes->len; i++) {
        const struct ux_change *change = changes->pdata[i];

        rows[i] = (struct row){.path = add_string(strings, change->path),
                               .size = change->size,
                               .old_mode = change->old_mode,
                               .new_mode = change->new_mode,
                               .status = (unsigned char)change->status};
        rows[i].from = add_string(strings, change->from);
    }
    return g_variant_new(
        "(**)",
        g_variant_new_fixed_array(G_VARIANT_TYPE(REVISION_CHANGE), rows, changes->len,
                                  sizeof *rows),
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, strings->str, strings->len + 1, 1));
}

struct list {
    const struct row *rows;
    const char *strings;
    size_t count, size;
};

/* The result points into CHANGES, which may be NULL. */
static struct list open_list(GVariant *changes)
{
    g_autoptr(GVariant) rows = NULL, strings = NULL;
    struct list list = {0};

    if (!changes)
        return list;
    g_variant_get(changes, "(**)", &rows, &strings);
    list.rows = g_variant_get_fixed_array(rows, &list.count, sizeof *list.rows);
    list.strings = g_variant_get_bytestring(strings); /* empty unless it is terminated */
    list.size = list.strings == g_variant_get_data(strings) ? g_variant_get_size(strings) : 0;
    return list;
}

static struct ux_change change_at(const struct list *list, size_t index)
{
    const struct row *row = &list->rows[index];

    return (struct ux_change){
        .status = (char)row->status,
        .path = row->path < list->size ? list->strings + row->path : "",
        .from = row->from && row->from < list->size ? list->strings + row->from : NULL,
        .old_mode = row->old_mode,
        .new_mode = row->new_mode,
        .size = row->size};
}

size_t revision_count_changes(GVariant *changes)
{
    return open_list(changes).count;
}

struct ux_change revision_decode_change(GVariant *changes, size_t index)
{
    const struct list list = open_list(changes);

    g_assert(index < list.count);
    return change_at(&list, index);
}

GPtrArray *revision_changes(GVariant *record)
{
    g_autoptr(GVariant) stored =
        g_variant_lookup_value(record, "changes", G_VARIANT_TYPE(REVISION_CHANGES));
    const struct list list = open_list(stored);
    GPtrArray *changes = g_ptr_array_new_full(list.count, g_free);

    for (size_t i = 0; i < list.count; i++) {
        const struct ux_change change = change_at(&list, i);
        g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
    return changes;
}
