#include "source/inodes.h"

#include <string.h>

struct key {
    uint64_t device, number, type;
    int64_t born;
};

struct inodes {
    struct base *base;
    GHashTable *values; /* by struct key */
};

static guint hash_key(const void *key)
{
    return g_int64_hash(&((const struct key *)key)->number);
}

static gboolean keys_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct key)) == 0;
}

struct inodes *inodes_new(struct base *base)
{
    return NEW(inodes, base, g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL));
}

void inodes_free(struct inodes *inodes)
{
    if (!inodes)
        return;
    g_hash_table_unref(inodes->values);
    g_free(inodes);
}

static struct key make_key(const struct inodes *inodes, const char *path, const struct attr *attr)
{
    return (struct key){base_device(inodes->base, path), attr->ino, attr->mode & S_IFMT,
                        attr->btime};
}

void inodes_put(struct inodes *inodes, const char *path, const struct attr *attr, void *value)
{
    const struct key key = make_key(inodes, path, attr);

    g_hash_table_insert(inodes->values, g_memdup2(&key, sizeof key), value);
}

void *inodes_get(const struct inodes *inodes, const char *path, const struct attr *attr)
{
    if (g_hash_table_size(inodes->values) == 0)
        return NULL;
    const struct key key = make_key(inodes, path, attr);

    return g_hash_table_lookup(inodes->values, &key);
}
