/* Short ways to make GLib's containers, and to loop over them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A hash table that owns its keys, which are strings. FREE_VALUE may be NULL, as for a set. */
#define ux_table_new(free_value)                                                                   \
    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)(free_value))

/* As ux_table_new(), for a GTree, whose keys are in order. */
#define ux_tree_new(free_value)                                                                    \
    g_tree_new_full(ux_compare_keys, NULL, g_free, (GDestroyNotify)(free_value))

/* A GArray of TYPE. */
#define ux_array_of(type) g_array_new(false, false, sizeof(type))

/* A GPtrArray that releases its elements with RELEASE, or with g_free(). */
#define ux_list_of(release) g_ptr_array_new_with_free_func((GDestroyNotify)(release))
#define ux_list_new() ux_list_of(g_free)

/* The elements of a GPtrArray of strings that ends with NULL. */
#define UX_STRV(array) ((const char *const *)(array)->pdata)

/*
 * Loops. `break` and `continue` work in all of them, and a NULL container counts as empty, apart
 * from a GTree or a GHashTable.
 */

/* Loops over a GPtrArray, up to its first NULL element. The array may grow meanwhile. */
#define EACH(type, item, array)                                                                    \
    for (type **item##_at = NULL, *item = NULL;                                                    \
         (array) && GPOINTER_TO_SIZE(item##_at) < (array)->len &&                                  \
         (item = (array)->pdata[GPOINTER_TO_SIZE(item##_at)]);                                     \
         item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/* Loops over the addresses of a GArray's elements. The array must not change. */
#define EACH_OF(type, item, array)                                                                 \
    for (type *item = (array) ? (void *)(array)->data : NULL;                                      \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)

/* Runs the next statement once, with the variable NAME that DECLARATION declares. */
#define WITH_(declaration, name)                                                                   \
    for (bool name##_once = true; name##_once;)                                                    \
        for (declaration; name##_once; name##_once = false)

/* Loops over the pieces of TEXT between SEPARATORs. The body may alter a piece. */
#define EACH_PIECE(piece, text, separator)                                                         \
    WITH_ (g_auto(GStrv) piece##_all = g_strsplit(text, separator, -1), piece)                     \
        for (char **piece##_at = piece##_all, *piece; (piece = *piece##_at); piece##_at++)

/* Loops over the names in the directory PATH. One that cannot be read counts as empty. */
#define EACH_NAME_IN(name, path)                                                                   \
    WITH_ (g_autoptr(GDir) name##_all = g_dir_open(path, 0, NULL), name)                           \
        for (const char *name; name##_all && (name = g_dir_read_name(name##_all));)

/* Loops over the elements of ARRAY, a GVariant. */
#define EACH_ELEMENT(item, array)                                                                  \
    WITH_ (size_t item##_at = 0, item)                                                             \
        for (g_autoptr(GVariant) item = NULL; ux_next_element(array, &item##_at, &item);)

bool ux_next_element(GVariant *array, size_t *at, GVariant **element);

/* Loops over the array under KEY in RECORD, an a{sv}. The rest is as for g_variant_iter_next(). */
#define EACH_TUPLE(record, key, type, ...)                                                         \
    WITH_ (g_autoptr(GVariantIter) tuples_ = NULL, tuples_)                                        \
        for (g_variant_lookup(record, key, type, &tuples_);                                        \
             tuples_ && g_variant_iter_next(tuples_, __VA_ARGS__);)

/* Loops over the keys and values of a GHashTable, which must not change. */
#define EACH_IN_TABLE(key_type, key, type, item, table)                                            \
    WITH_ (GHashTableIter key##_at, key)                                                           \
        WITH_ (type *item = (g_hash_table_iter_init(&key##_at, table), NULL), item)                \
            for (key_type * key; g_hash_table_iter_next(&key##_at, (void **)&key, (void **)&item);)

/* Loops over a GTree whose keys are strings, in order. The tree must not change. */
#define EACH_PAIR(key, type, item, tree)                                                           \
    for (const char *key = ""; key; key = NULL)                                                    \
        for (type *item##_at = (void *)g_tree_node_first(tree), *item G_GNUC_UNUSED = NULL;        \
             item##_at && (item = g_tree_node_value((void *)item##_at),                            \
                          key = g_tree_node_key((void *)item##_at));                               \
             item##_at = (void *)g_tree_node_next((void *)item##_at))
#define EACH_KEY(key, tree) EACH_PAIR (key, void, key##_value, tree)

/* Loops over the values of a GTree in order, up to the first NULL. The tree must not change. */
#define EACH_IN_TREE(type, item, tree)                                                             \
    for (type *item##_at = (void *)g_tree_node_first(tree), *item = NULL;                          \
         item##_at && (item = g_tree_node_value((void *)item##_at));                               \
         item##_at = (void *)g_tree_node_next((void *)item##_at))

/* These copy a container's values into a new array. */
GPtrArray *ux_table_values(GHashTable *table);
GPtrArray *ux_tree_values(GTree *tree);

/* Loops over a copy of the values of a GHashTable or a GTree, which may thus change meanwhile. */
#define COPY_VALUES_(from) _Generic(from, GTree * : ux_tree_values, default : ux_table_values)(from)
#define EACH_VALUE(type, item, container)                                                          \
    WITH_ (g_autoptr(GPtrArray) item##_copy = COPY_VALUES_(container), item)                       \
        EACH (type, item, item##_copy)

/* For sorting arrays of numbers. */
int ux_compare_uint32(const void *a, const void *b);
int ux_compare_uint64(const void *a, const void *b);

/* g_bytes_equal(), where either may be NULL. */
bool ux_bytes_equal(GBytes *a, GBytes *b);

/* strcmp() as a GCompareDataFunc, for the keys of a GTree. */
int ux_compare_keys(const void *a, const void *b, void *unused);
