#include "ux/scope.h"
#include <string.h>

GPtrArray *ux_table_values(GHashTable *table)
{
    GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));
    GHashTableIter each;
    void *value;

    g_hash_table_iter_init(&each, table);
    while (g_hash_table_iter_next(&each, NULL, &value))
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
