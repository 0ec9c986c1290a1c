/* A directory's names. */
#include <string.h>
#include <xxhash.h>

#include "view/internal.h"

/* Offsets 1 and 2 are those of `.` and `..`. An offset is signed. */
static uint64_t cookie_of(const char *name)
{
    return MAX(XXH3_64bits(name, strlen(name)) >> 1, 3);
}

static int compare(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;

    if (a->cookie != b->cookie)
        return a->cookie < b->cookie ? -1 : 1;

    return strcmp(a->name, b->name);
}

GTree *entry_tree_new(void)
{
    return g_tree_new(compare);
}

static size_t entry_size(const char *name)
{
    return MAX(offsetof(struct entry, name) + strlen(name) + 1, sizeof(struct entry));
}

static struct entry *entry_init(struct entry *entry, uint64_t cookie, const char *name)
{
    *entry = (struct entry){.cookie = cookie};
    memcpy(entry->name, name, strlen(name) + 1);
    return entry;
}

struct entry *entry_find(struct node *parent, const char *name)
{
    return g_tree_lookup(parent->directory->entries,
                         entry_init(g_alloca(entry_size(name)), cookie_of(name), name));
}

struct entry *entry_after(struct node *parent, uint64_t cookie)
{
    GTreeNode *next = g_tree_lower_bound(parent->directory->entries,
                                         entry_init(g_alloca(entry_size("")), cookie + 1, ""));
    return next ? g_tree_node_value(next) : NULL;
}

struct entry *entry_add(struct node *parent, const char *name)
{
    struct entry *entry = entry_find(parent, name);

    if (entry)
        return entry;
    entry = entry_init(g_malloc(entry_size(name)), cookie_of(name), name);
    entry->parent = parent;
    g_tree_insert(parent->directory->entries, entry, entry);
    return entry;
}

void entry_attach(struct entry *entry, struct node *node)
{
    entry->node = node;
    entry->alias = node->names;
    node->names = entry;
}

struct node *entry_detach(struct entry *entry)
{
    struct node *node = g_steal_pointer(&entry->node);

    for (struct entry **link = node ? &node->names : NULL; link && *link; link = &(*link)->alias) {
        if (*link == entry) {
            *link = g_steal_pointer(&entry->alias);
            break;
        }
    }
    return node;
}

void entry_free(struct view *view, struct entry *entry)
{
    entry_detach(entry);
    if (entry->staged)
        g_hash_table_remove(view->writer.entries, entry);
    g_tree_remove(entry->parent->directory->entries, entry);
    g_free(entry->replaced);
    g_free(entry);
}

char *entry_origin(const struct entry *entry)
{
    const char *above = entry->parent->directory->origin;
    return above ? ux_path_join(above, entry->name) : NULL;
}
