#include "ux/containers.h"
#include <string.h>

GPtrArray *ux_table_values(GHashTable *table)
{
    GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));

    EACH_IN_TABLE (void, key, void, value, table)
        g_ptr_array_add(values, value);
    return values;
}

GPtrArray *ux_tree_values(GTree *tree)
{
    GPtrArray *values = g_ptr_array_sized_new(g_tree_nnodes(tree));

    EACH_IN_TREE (void, value, tree)
        g_ptr_array_add(values, value);
    return values;
}

int ux_compare_keys(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

bool ux_next_element(GVariant *array, size_t *at, GVariant **element)
{
    g_clear_pointer(element, g_variant_unref);
    if (array && *at < g_variant_n_children(array))
        *element = g_variant_get_child_value(array, (*at)++);
    return *element;
}

int ux_compare_uint32(const void *a, const void *b)
{
    return (*(const guint32 *)a > *(const guint32 *)b) -
           (*(const guint32 *)a < *(const guint32 *)b);
}

int ux_compare_uint64(const void *a, const void *b)
{
    return (*(const guint64 *)a > *(const guint64 *)b) -
           (*(const guint64 *)a < *(const guint64 *)b);
}

bool ux_bytes_equal(GBytes *a, GBytes *b)
{
    return a && b ? g_bytes_equal(a, b) : a == b;
}
