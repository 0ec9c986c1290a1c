/* The stored forms that are written by hand. */
#include <criterion/criterion.h>

#include "commit/revision.h"

static void check_changes(const struct ux_change *change, unsigned count)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE(REVISION_CHANGES));
    for (unsigned i = 0; i < count; i++) {
        g_ptr_array_add(changes, (void *)change);
        g_variant_builder_add(&list, "(y^ay^ayuut)", change->status, change->path,
                              change->from ?: "", change->old_mode, change->new_mode, change->size);
    }
    g_autoptr(GVariant) theirs = g_variant_builder_end(&list),
                        ours = revision_encode_changes(changes);
    g_autoptr(GBytes) expected = g_variant_get_data_as_bytes(theirs),
                      found = g_variant_get_data_as_bytes(ours);

    cr_assert(g_bytes_equal(expected, found), "%u of length %zu", count, strlen(change->path));
    for (unsigned i = 0; i < count; i++) {
        const struct ux_change read = revision_decode_change(theirs, i);

        cr_assert(read.status == change->status && read.size == change->size);
        cr_assert(read.old_mode == change->old_mode && read.new_mode == change->new_mode);
        cr_assert(g_str_equal(read.path, change->path) && g_strcmp0(read.from, change->from) == 0);
    }
}

/* The lengths cross each size at which a change, or the list, needs wider offsets. */
Test(records, a_change_list_has_the_bytes_that_glib_gives_it)
{
    for (size_t length = 1; length < 65600; length = length == 300 ? 65450 : length + 1) {
        g_autofree char *path = g_strnfill(length, 'p');

        for (unsigned count = 0; count < 10; count++) {
            check_changes(&(struct ux_change){'A', path, NULL, 0, 0100644, length}, count);
            check_changes(&(struct ux_change){'R', path, "old", 0100600, 0100755, ~0ULL}, count);
        }
    }
}

Test(records, a_change_that_is_cut_short_reads_as_empty)
{
    for (uint8_t size = 0; size < 24; size++) {
        uint8_t *data = g_malloc(size + 1);

        memset(data, 'x', size);
        data[size] = size;
        g_autoptr(GVariant) list = g_variant_new_from_data(G_VARIANT_TYPE(REVISION_CHANGES), data,
                                                           size + 1, false, g_free, data);

        cr_assert_str_empty(revision_decode_change(list, 0).path);
    }
}
