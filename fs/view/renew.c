/*
 * Moves a view that is in use onto a newer snapshot, or newer listings of its remotes. No inotify
 * event tells what differs there, so each directory that the kernel knows is compared. A policy
 * that shows more of the host is taken in likewise.
 */

#include "view/blanking.h"
#include "view/cache.h"

static bool is_renewed(const struct node *node)
{
    return node->directory && !node->stale && node->directory->origin && node->source &&
           node->source->in_workspace;
}

/* The loops go by id, since one refresh may free other nodes. */
static GPtrArray *list_renewed(struct view *view)
{
    GPtrArray *ids = g_ptr_array_new();

    EACH_IN_TABLE (const struct node, node, void, unused, view->nodes)
        if (is_renewed(node))
            g_ptr_array_add(ids, GSIZE_TO_POINTER(node->id));
    return ids;
}

/* A remote's directory is listed only if a program has done so. */
static bool is_compared(const struct view *view, const struct node *node)
{
    return view->events.listen && !node->source->remote &&
           (node->lookups > 0 || node_is_root(node));
}

int renew_base(struct view *view, const struct base_renewal *renewal)
{
    if (!base_needs_renewal(view->base, renewal))
        return false;

    g_autoptr(GPtrArray) ids = list_renewed(view);
    EACH (void, id, ids) {
        struct node *node = node_find(view, GPOINTER_TO_SIZE(id));

        if (is_compared(view, node))
            origin_list(view, node);
        watches_remove(view, node);
    }
    descriptor_drop_all(view);
    TRY(base_renew(view->base, renewal));
    return true;
}

/* Tells the watchers what became of a name that was only listed. */
static void compare_listed(struct view *view, struct entry *entry, int64_t frozen_at)
{
    g_autofree char *path = view_entry_origin(entry);
    struct source *source;
    struct attr now;

    if (origin_lookup(view, entry->parent, path, &now, &source) < 0)
        return;
    if (!now.mode) {
        events_add(view, VIEW_REMOVED, entry->parent, entry->name, false);
        view_entry_free(view, entry);
    } else if (!S_ISDIR(now.mode) && now.ctime >= frozen_at - TICK) {
        events_add(view, VIEW_CHANGED, entry->parent, entry->name, false);
    }
}

static void renew_directory(struct view *view, struct node *node, int64_t frozen_at)
{
    g_autoptr(GPtrArray) entries = view_entry_all(node);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const bool compares = is_compared(view, node) && node->directory->listed;

    watches_add(view, node);
    EACH (struct entry, entry, entries) {
        if (compares && !entry->node && !entry->staged)
            compare_listed(view, entry, frozen_at);
        else if (!entry->staged || entry->replaced)
            refresh_entry(view, entry);
    }

    g_autoptr(GPtrArray) before = view_entry_all(node);
    EACH (struct entry, entry, before)
        if (!entry->staged)
            g_hash_table_add(known, entry);
    refresh_listing(view, node);

    g_autoptr(GPtrArray) after = compares ? view_entry_all(node) : NULL;
    EACH (const struct entry, entry, after)
        if (!entry->staged && !g_hash_table_contains(known, entry))
            events_add(view, VIEW_CREATED, node, entry->name, false);
}

void renew_nodes(struct view *view, int64_t frozen_at)
{
    g_autoptr(GPtrArray) ids = list_renewed(view);
    struct node *node;

    refresh_node(view, node_find(view, STAGE_WORKSPACE));
    EACH (void, id, ids)
        if (node_get(view, GPOINTER_TO_SIZE(id), &node) == 0 && is_renewed(node))
            renew_directory(view, node, frozen_at);
}

void renew_links(struct view *view)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    struct node *node;

    EACH_IN_TABLE (const struct node, linked, void, unused, view->inodes)
        g_ptr_array_add(ids, GSIZE_TO_POINTER(linked->id));
    EACH (void, id, ids)
        if (node_get(view, GPOINTER_TO_SIZE(id), &node) == 0 && !node->staged)
            refresh_node(view, node);
}

/* What was hidden is looked up again, and what was blanked is read again. */
static void reveal(struct view *view, struct node *node)
{
    if (node->is_blanked && !node->staged) {
        blanking_forget(view, node);
        node->was_resized = true;
        notices_queue(view, node, NULL);
    }
    if (!node->directory || !node->source)
        return;

    g_autoptr(GPtrArray) entries = view_entry_all(node);
    bool has_hidden = node->source->masked;
    EACH (struct entry, entry, entries) {
        has_hidden |= entry->hidden || entry->unlisted;
        if (entry->hidden)
            notices_queue(view, node, entry->name);
    }
    if (has_hidden)
        refresh_listing(view, node);
}

void view_widen(struct view *view, const struct ux_policy *policy, const char *path)
{
    VIEW_ASSERT_LOCKED(view);
    view->guard.policy = policy;
    base_expose(view->base, path);
    EACH_VALUE (struct node, node, view->nodes)
        if (!node->stale)
            reveal(view, node);
}
