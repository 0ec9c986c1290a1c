/* Bringing nodes up to date with a base that has changed. */
#include "view/internal.h"

/* FRESH, but for what the transaction has changed. */
static struct attr overlay(const struct node *node, struct attr fresh)
{
    const struct attr *own = &node->attr;
    unsigned changed = node->staged->changed;

    if (changed & ATTR_MODE)
        fresh.mode = own->mode;
    if (changed & ATTR_OWNER) {
        fresh.uid = own->uid;
        fresh.gid = own->gid;
    }
    if (changed & ATTR_ATIME)
        fresh.atime = own->atime;
    if (changed & (ATTR_MTIME | CHANGED_ENTRIES))
        fresh.mtime = own->mtime;
    fresh.ctime = MAX(fresh.ctime, own->ctime);
    if (node->directory && own->nlink > 1)
        fresh.nlink = MAX((int64_t)own->nlink + fresh.nlink - node->directory->base_links, 2);
    else
        fresh.nlink = own->nlink;
    return fresh;
}

void refresh_attr(struct view *view, struct node *node, const struct attr *fresh)
{
    if (!node_follows_base(node) || !attr_same_type(&node->attr, fresh))
        return;
    struct attr old = node->attr;

    if (!attr_same_inode(&old, fresh))
        node_unshare(view, node);
    node->attr = node->staged ? overlay(node, *fresh) : *fresh;
    if (node->directory)
        node->directory->base_links = fresh->nlink;
    else if (fresh->nlink > 1)
        node_share(view, node);
    node->was_resized |= node->attr.size != old.size;
    node->has_unread_edit |= node->attr.size != old.size || node->attr.mtime != old.mtime;
    if (S_ISREG(old.mode) && node->attr.size < old.size && node->lookups > 0)
        view_watch_note_resizing(view, node, true);
    if (!attr_same_version(&old, &node->attr) || old.mtime != node->attr.mtime ||
        old.nlink != node->attr.nlink) {
        node->no_xattrs = false;
        view_watch_notice(view, node, NULL);
    }
}

/* A staged node follows its origin's path, whichever inode is there. */
static void refresh_staged(struct view *view, struct node *node)
{
    struct attr now;

    if (!node_follows_base(node) || node->attr.nlink == 0 ||
        base_find(view->base, node->staged->origin, &now, NULL) < 0)
        return;
    bool replaced = !attr_same_inode(&node->attr, &now);

    if (replaced && (node->directory || now.mode))
        descriptor_drop(view, node);
    refresh_attr(view, node, &now);
    if (replaced && node->directory) {
        view_watch_remove(view, node);
        view_watch_add(view, node);
        refresh_directory(view, node);
    }
}

void refresh_node(struct view *view, struct node *node)
{
    struct attr now;

    if (node->staged)
        refresh_staged(view, node);
    else if (node_is_root(node) && base_find(view->base, node->directory->origin, &now, NULL) == 0)
        refresh_attr(view, node, &now);
    else if (node->names)
        refresh_entry(view, node->names);
}

/* A directory that the base no longer has takes all that was cached below it along. */
static void abandon(struct view *view, struct node *node)
{
    if (node->directory) {
        for (struct entry *entry; (entry = view_entry_after(node, 0));) {
            struct node *child = view_entry_detach(entry);
            view_entry_free(view, entry);
            if (child && !child->names && !child->staged && !node_is_root(child))
                abandon(view, child);
        }
        view_watch_remove(view, node);
        node->stale = true;
    }
    node_unshare(view, node);
    node_release(view, node);
}

void refresh_entry(struct view *view, struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);
    struct node *node = entry->node;
    struct source *source;
    struct attr now;

    if (path && entry->staged && (node = g_hash_table_lookup(view->origins, path)))
        refresh_staged(view, node);
    objects_notice(view, entry);
    if (!path || entry->staged || !node ||
        lookup_base(view, entry->parent, path, &now, &source) < 0)
        return;
    if (source == node->source && attr_same_inode(&now, &node->attr)) {
        refresh_attr(view, node, &now);
        return;
    }
    /* Dropping such a name would detach the mounts beneath it. */
    if (node->directory && base_is_pinned(view->base, path))
        return;
    view_entry_detach(entry);
    view_watch_notice(view, entry->parent, entry->name);
    if (!node->names && !node->staged)
        abandon(view, node);
}

void refresh_listing(struct view *view, struct node *node)
{
    if (!node->directory->entered || !node->directory->origin)
        return;
    node->directory->listed = false;
    lookup_list(view, node);
    g_autoptr(GPtrArray) entries = view_entry_all(node);
    EACH (struct entry, entry, entries)
        if (!entry->node && !entry->staged)
            view_watch_notice(view, node, entry->name); /* it may be cached as missing */
    view_watch_notice(view, node, NULL);
}

void refresh_directory(struct view *view, struct node *node)
{
    g_autoptr(GPtrArray) entries = view_entry_all(node);

    EACH (struct entry, entry, entries)
        refresh_entry(view, entry);
    refresh_listing(view, node);
}

void refresh_all(struct view *view)
{
    /* By id, since one refresh may free other nodes. */
    g_autoptr(GPtrArray) ids = ux_table_values(view->nodes);

    for (unsigned i = 0; i < ids->len; i++)
        ids->pdata[i] = GSIZE_TO_POINTER(((struct node *)ids->pdata[i])->id);
    EACH (void, id, ids) {
        struct node *node;

        if (node_get(view, GPOINTER_TO_SIZE(id), &node) < 0)
            continue;
        if (node_follows_base(node))
            view_watch_notice(view, node, NULL);
        if (node_is_root(node))
            refresh_node(view, node);
        if (node->directory)
            refresh_directory(view, node);
    }
}
