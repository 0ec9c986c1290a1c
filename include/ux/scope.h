/* Clean-up at the end of a scope, and short ways to make and to loop over GLib's containers. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* Calls RELEASE with the variable's address when the variable goes out of scope. */
#define AUTO(release) __attribute__((cleanup(release), unused))

/* A pointer to a struct TAG that is released with its scope: g_autoptr() without a typedef. */
#define OWNED(tag) AUTO(tag##_release_owned) struct tag *
#define DEFINE_OWNED(tag, release)                                                                 \
    static inline void tag##_release_owned(struct tag **owned)                                     \
    {                                                                                              \
        if (*owned)                                                                                \
            release(*owned);                                                                       \
    }

/* A descriptor that closes with its scope. Any negative value, such as an errno, means none. */
#define AUTO_FD AUTO(fd_close) int

/* Closes *FD unless it is negative, and sets it to -1. */
static inline void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Returns *FD and sets it to -1, so that the descriptor outlives its scope. */
static inline int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Holds a GMutex until the end of the scope. */
#define LOCKED(mutex)                                                                              \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) G_PASTE(locker_, __LINE__) = g_mutex_locker_new(mutex)

/* A hash table that owns its keys, which are strings. FREE_VALUE may be NULL, as for a set. */
#define ux_table_new(free_value) g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value)

/* A GPtrArray that releases its elements with g_free(). */
#define ux_list_new() g_ptr_array_new_with_free_func(g_free)

/* The elements of a GPtrArray of strings that ends with NULL. */
#define UX_STRV(array) ((const char *const *)(array)->pdata)

/* Loops over a GPtrArray, up to its first NULL element. The array may grow meanwhile. */
#define EACH(type, item, array)                                                                    \
    for (type **item##_at = NULL, *item = NULL;                                                    \
         GPOINTER_TO_SIZE(item##_at) < (array)->len &&                                             \
         (item = (array)->pdata[GPOINTER_TO_SIZE(item##_at)]);                                     \
         item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/* Loops over the values of a GTree in order, up to the first NULL. The tree must not change. */
#define EACH_IN_TREE(type, item, tree)                                                             \
    for (type *item##_at = (void *)g_tree_node_first(tree), *item = NULL;                          \
         item##_at && (item = g_tree_node_value((void *)item##_at));                               \
         item##_at = (void *)g_tree_node_next((void *)item##_at))

/* These copy a container's values into a new array, to loop over while the container changes. */
GPtrArray *ux_table_values(GHashTable *table);
GPtrArray *ux_tree_values(GTree *tree);

/* strcmp() as a GCompareDataFunc, for the keys of a GTree. */
int ux_compare_keys(const void *a, const void *b, void *unused);
