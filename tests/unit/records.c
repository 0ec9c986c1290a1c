/* The change list in a revision's record. */
#include <criterion/criterion.h>

#include "revision/record.h"

Test(records, a_change_list_reads_as_it_was_written)
{
    const struct ux_change written[] = {
        {'A', "new", NULL, 0, 0100644, 7},
        {'R', "\xff\n", "old name", 0100600, 0100755, UINT64_MAX},
        {'M', "", NULL, 040755, 040700, 0},
        {'D', "../extra", NULL, 0120777, 0, 0},
    };
    g_autoptr(GPtrArray) changes = g_ptr_array_new();

    for (size_t count = 0; count <= G_N_ELEMENTS(written); count++) {
        g_autoptr(GVariant) list = g_variant_ref_sink(revision_encode_changes(changes));

        cr_assert(g_variant_is_of_type(list, G_VARIANT_TYPE(REVISION_CHANGES)));
        cr_assert_eq(revision_count_changes(list), count);
        for (size_t i = 0; i < count; i++) {
            const struct ux_change read = revision_decode_change(list, i), *change = &written[i];

            cr_assert(read.status == change->status && read.size == change->size);
            cr_assert(read.old_mode == change->old_mode && read.new_mode == change->new_mode);
            cr_assert_str_eq(read.path, change->path);
            cr_assert_eq(g_strcmp0(read.from, change->from), 0);
        }
        g_ptr_array_add(changes, (void *)(written + count));
    }
}

Test(records, a_damaged_change_list_is_not_read_past_its_end)
{
    const char *const damaged[] = {"([(9, 9, 0, 0, 0, 65)], b'short')",
                                   "([(1, 1, 0, 0, 0, 65)], [0, 120, 120])"};

    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++) {
        g_autoptr(GVariant) list =
            g_variant_parse(G_VARIANT_TYPE(REVISION_CHANGES), damaged[i], NULL, NULL, NULL);
        const struct ux_change read = revision_decode_change(list, 0);

        cr_assert_str_empty(read.path);
        cr_assert_null(read.from);
    }
}
