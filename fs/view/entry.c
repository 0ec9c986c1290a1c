/*
 * A directory's entries. They are in a tsearch(3) tree, whose nodes are half the size of GTree's.
 */
#define entry hsearch_entry /* <search.h> has a struct of that name */
#include <search.h>
#undef entry
#include <string.h>
#include <xxhash.h>

#include "view/internal.h"

/* Offsets 1 and 2 belong to `.` and `..`, and the top bit is clear because off_t is signed. */
static uint64_t cookie_of(const char *name)
{
    return MAX(XXH3_64bits(name, strlen(name)) >> 1, 3);
}

/* The key of a search, and the least entry that the search found to be greater than the key. */
struct probe {
    uint64_t cookie;
    const char *name; /* NULL sorts after every entry that has the cookie */
    struct entry *next;
};

static int compare_probe(const void *wanted, const void *found)
{
    struct probe *probe = (struct probe *)wanted;
    const struct entry *entry = found;
    int order = probe->cookie != entry->cookie ? (probe->cookie < entry->cookie ? -1 : 1)
                : probe->name                  ? strcmp(probe->name, entry->name)
                                               : 1;

    if (order < 0)
        probe->next = (struct entry *)entry;
    return order;
}

static int compare(const void *first, const void *second)
{
    const struct entry *entry = first;
    return compare_probe(&(struct probe){entry->cookie, entry->name}, second);
}

struct entry *view_entry_find(struct node *parent, const char *name)
{
    struct probe probe = {cookie_of(name), name};
    struct entry **found = tfind(&probe, &parent->directory->entries, compare_probe);

    return found ? *found : NULL;
}

struct entry *view_entry_after(struct node *parent, uint64_t cookie)
{
    struct probe probe = {cookie};

    tfind(&probe, &parent->directory->entries, compare_probe);
    return probe.next;
}

static void collect(const void *found, VISIT visit, void *all)
{
    if (visit == postorder || visit == leaf)
        g_ptr_array_add(all, *(void *const *)found);
}

GPtrArray *view_entry_all(const struct node *parent)
{
    GPtrArray *all = g_ptr_array_new();

    twalk_r(parent->directory->entries, collect, all);
    return all;
}

struct entry *view_entry_add(struct node *parent, const char *name)
{
    struct entry *entry = view_entry_find(parent, name);
    size_t size = strlen(name) + 1;

    if (entry)
        return entry;
    entry = g_malloc(MAX(offsetof(struct entry, name) + size, sizeof *entry));
    *entry = (struct entry){.cookie = cookie_of(name), .parent = parent};
    memcpy(entry->name, name, size);
    if (!tsearch(entry, &parent->directory->entries, compare))
        g_error("out of memory");
    return entry;
}

void view_entry_attach(struct entry *entry, struct node *node)
{
    entry->node = node;
    entry->alias = node->names;
    node->names = entry;
    node->may_read = node->may_write = false;
}

struct node *view_entry_detach(struct entry *entry)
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

void view_entry_free(struct view *view, struct entry *entry)
{
    view_entry_detach(entry);
    if (entry->staged)
        g_hash_table_remove(view->writer.entries, entry);
    tdelete(entry, &entry->parent->directory->entries, compare);
    g_free(entry->replaced);
    g_free(entry);
}

char *view_entry_origin(const struct entry *entry)
{
    const char *above = entry->parent->directory->origin;
    return above ? ux_path_join(above, entry->name) : NULL;
}

bool view_entry_hides_objects(const struct entry *entry)
{
    if (!entry || !entry->staged || strlen(entry->name) != 2 || !g_ascii_isxdigit(entry->name[0]) ||
        !g_ascii_isxdigit(entry->name[1]))
        return false;
    const struct node *above = entry->parent;

    return (!entry->node || (entry->node->directory && !entry->node->source)) && above->source &&
           !above->source->frozen && above->names && strcmp(above->names->name, "objects") == 0;
}
