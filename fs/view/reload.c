/*
 * Moves a view that is in use onto a stage that has rows. Every node is dropped and the stage is
 * loaded. Then each id that the kernel knows is given to the node that it now stands for, or goes
 * stale.
 */
#include <string.h>

#include "view/git_support.h"

struct known {
    uint64_t id, number;
    uint32_t lookups;
    struct attr origin; /* its mode is the node's own, even if the node has no origin */
};

struct known_name {
    uint64_t parent;
    const struct known *node;
    char name[];
};

static GHashTable *remember_nodes(struct view *view)
{
    GHashTable *known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

    EACH_VALUE (const struct node, node, view->nodes) {
        struct known each = {node->id, node->number, node->lookups,
                             node->staged ? node->staged->base : node->attr};
        each.origin.mode = node->attr.mode;
        if (node->lookups > 0 || node_is_root(node))
            g_hash_table_add(known, g_memdup2(&each, sizeof each));
    }
    return known;
}

static void remember_name(GPtrArray *names, GHashTable *known, uint64_t parent, const char *text,
                          const struct node *node)
{
    struct known_name *name = g_malloc(sizeof *name + strlen(text) + 1);

    name->parent = parent;
    name->node = g_hash_table_lookup(known, &node->id);
    memcpy(name->name, text, strlen(text) + 1);
    g_ptr_array_add(names, name);
}

/* Lists the names that the kernel knows, parents first. */
static GPtrArray *remember_names(struct view *view, GHashTable *known)
{
    GPtrArray *names = ux_list_new();
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    struct entry *gitdir_alias;

    g_ptr_array_add(queue, node_find(view, STAGE_WORKSPACE));
    if (!view->mountpoint)
        g_ptr_array_add(queue, node_find(view, STAGE_HOST));
    if (view->gitdir_alias.name && resolve_gitdir_alias(view, &gitdir_alias) == 0 &&
        gitdir_alias->node->lookups > 0) {
        remember_name(names, known, STAGE_WORKSPACE, view->gitdir_alias.name, gitdir_alias->node);
        g_ptr_array_add(queue, gitdir_alias->node);
    }
    EACH (const struct node, directory, queue) {
        g_autoptr(GPtrArray) entries = view_entry_all(directory);
        EACH (const struct entry, entry, entries) {
            if (!entry->node || entry->node->lookups == 0)
                continue;
            remember_name(names, known, directory->id, entry->name, entry->node);
            if (entry->node->directory && !node_is_root(entry->node))
                g_ptr_array_add(queue, entry->node);
        }
    }
    return names;
}

/*
 * Whether NODE may take over the id of KNOWN. A staged node must keep the id that its rows have,
 * unless it is a directory in a follower, which never reads or writes that directory's rows again.
 */
static bool can_stand_for(struct view *view, const struct node *node, const struct known *known,
                          bool by_name)
{
    return (!node->staged || (view->follows && node->directory)) && node->lookups == 0 &&
           !node_find(view, known->id) && attr_same_type(&node->attr, &known->origin) &&
           (by_name || node->directory || attr_same_inode(&node->attr, &known->origin));
}

/* Returns the entry if it still leads to the id that the kernel has for it. */
static struct entry *find_again(struct view *view, const struct known_name *name, bool by_name)
{
    struct node *parent;
    struct entry *entry;

    if (node_get_directory(view, name->parent, &parent) < 0 ||
        resolve_shown(view, parent, name->name, &entry) < 0)
        return NULL;
    if (can_stand_for(view, entry->node, name->node, by_name)) {
        descriptor_drop(view, entry->node);
        g_hash_table_remove(view->nodes, entry->node);
        entry->node->id = name->node->id;
        g_hash_table_add(view->nodes, entry->node);
    }
    if (entry->node->id != name->node->id)
        return NULL;
    entry->node->lookups = name->node->lookups;
    return entry;
}

static void restore_id(struct view *view, const struct known *known)
{
    struct node *node = node_find(view, known->id);

    if (!node) {
        node = node_new(view, known->id, &known->origin);
        node->stale = true;
    }
    node->lookups = known->lookups;
    node->was_resized = true;
    node_retain_number(view, node, known->number);
    notices_queue(view, node, NULL);
}

/* Queues a notice for each name that is new to the kernel, which may have cached it as missing. */
static void announce_entries(struct view *view, struct node *directory, GHashTable *unchanged)
{
    directory->directory->entered = true;
    origin_list(view, directory);

    g_autoptr(GPtrArray) entries = view_entry_all(directory);
    EACH (const struct entry, entry, entries)
        if (!g_hash_table_contains(unchanged, entry))
            notices_queue(view, directory, entry->name);
}

int view_reload(struct view *view, struct base *base, struct stage *stage, bool by_name)
{
    g_autoptr(GHashTable) known = remember_nodes(view);
    g_autoptr(GPtrArray) names = remember_names(view, known);
    g_autoptr(GPtrArray) all = ux_table_values(known);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    g_autoptr(GHashTable) unchanged = g_hash_table_new(NULL, NULL);
    struct node *node;

    writer_reset(view);
    view_drop_nodes(view);
    if (base)
        base_close(view->base);
    view->base = base ?: view->base;
    view->stage = stage;
    memset(view->guard.retries, 0, sizeof view->guard.retries);

    int r = view_load_nodes(view);
    EACH (const struct known_name, name, names) {
        struct entry *entry = r < 0 ? NULL : find_again(view, name, by_name);
        if (entry)
            g_hash_table_add(unchanged, entry);
        else
            g_ptr_array_add(moved, (void *)name);
    }
    EACH (const struct known, each, all)
        restore_id(view, each);
    EACH (const struct known_name, name, moved)
        notices_queue(view, node_find(view, name->parent), name->name);
    EACH (const struct known, each, all)
        if ((each->id != STAGE_HOST || !view->mountpoint) &&
            node_get_directory(view, each->id, &node) == 0)
            announce_entries(view, node, unchanged);
    if (r >= 0)
        pin_for_new_base(view, false);
    return r;
}
