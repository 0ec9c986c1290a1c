/* Brings nodes up to date with a live base that has changed, as inotify reports it. */
#include <string.h>
#include <sys/eventfd.h>

#include "view/cache.h"

/* Takes in the attributes that NODE's origin has NOW, in SOURCE. */
static void take_attr(struct view *view, struct node *node, const struct attr *now,
                      struct source *source)
{
    const struct attr old = node->attr;

    if (source != node->source && attr_same_type(&old, now)) {
        node_unindex_inode(view, node);
        descriptor_drop(view, node);
        node->source = source;
    }
    node_refresh_attr(view, node, now);
    if (!attr_same_identity(&old, &node->attr))
        events_add_change(view, node);
}

static void refresh_directory(struct view *view, struct node *node)
{
    g_autoptr(GPtrArray) entries = view_entry_all(node);

    EACH (struct entry, entry, entries)
        refresh_entry(view, entry);
    refresh_listing(view, node);
}

/* A staged node follows its origin's path, whichever inode is there. */
static void refresh_staged(struct view *view, struct node *node)
{
    struct source *source;
    struct attr now;

    if (!node_follows_base(node) || node->attr.nlink == 0 ||
        base_find(view->base, node->staged->origin, &now, &source) < 0)
        return;
    bool replaced = !attr_same_inode(&node->attr, &now);

    if (replaced && (node->directory || now.mode))
        descriptor_drop(view, node);
    take_attr(view, node, &now, source);
    if (replaced && node->directory) {
        watches_remove(view, node);
        watches_add(view, node);
        refresh_directory(view, node);
    }
}

void refresh_node(struct view *view, struct node *node)
{
    struct attr now;

    if (node->staged)
        refresh_staged(view, node);
    else if (node_is_root(node) && base_find(view->base, node->directory->origin, &now, NULL) == 0)
        node_refresh_attr(view, node, &now);
    else if (node->names)
        refresh_entry(view, node->names);
}

void refresh_drop(struct view *view, struct node *node)
{
    if (node->directory) {
        for (struct entry *entry; (entry = view_entry_after(node, 0));) {
            struct node *child = view_entry_detach(entry);
            view_entry_free(view, entry);
            if (child && !child->names && !child->staged && !node_is_root(child))
                refresh_drop(view, child);
        }
        watches_remove(view, node);
        node->stale = true;
    }
    node_unindex_inode(view, node);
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
    if (view_entry_hides_objects(entry) && entry->node)
        notices_queue(view, entry->node, NULL); /* see loose_objects.c */
    if (!path || entry->staged || !node ||
        origin_lookup(view, entry->parent, path, &now, &source) < 0)
        return;
    if (source->number == node->source->number && attr_same_inode(&now, &node->attr)) {
        take_attr(view, node, &now, source);
        return;
    }
    /* Dropping such a name would detach the mounts beneath it. */
    if (node->directory && base_is_immovable(view->base, path))
        return;
    view_entry_detach(entry);
    notices_queue(view, entry->parent, entry->name);
    events_add_removal(view, entry, node, now.mode);
    if (now.mode)
        events_add(view, VIEW_CREATED, entry->parent, entry->name, S_ISDIR(now.mode));
    if (!node->names && !node->staged)
        refresh_drop(view, node);
}

void refresh_listing(struct view *view, struct node *node)
{
    if (!node->directory->entered || !node->directory->origin)
        return;
    node->directory->listed = false;
    origin_list(view, node);
    g_autoptr(GPtrArray) entries = view_entry_all(node);
    EACH (struct entry, entry, entries)
        if (!entry->node && !entry->staged)
            notices_queue(view, node, entry->name); /* the kernel may cache it as missing */
    notices_queue(view, node, NULL);
}

static void refresh_all(struct view *view)
{
    /* The loop goes by id, since one refresh may free other nodes. */
    g_autoptr(GPtrArray) ids = ux_table_values(view->nodes);

    for (unsigned i = 0; i < ids->len; i++)
        ids->pdata[i] = GSIZE_TO_POINTER(((struct node *)ids->pdata[i])->id);
    EACH (void, id, ids) {
        struct node *node;

        if (node_get(view, GPOINTER_TO_SIZE(id), &node) < 0)
            continue;
        if (node_follows_base(node))
            notices_queue(view, node, NULL);
        if (node_is_root(node))
            refresh_node(view, node);
        if (node->directory)
            refresh_directory(view, node);
    }
}

static void handle_name_event(struct view *view, struct node *parent, const char *name,
                              uint32_t mask)
{
    struct entry *entry = view_entry_find(parent, name);

    if (entry && (entry->node || entry->staged)) {
        refresh_entry(view, entry);
        /* Two writes within one tick of the clock leave the same times. */
        if (entry->node && mask & (CONTENT_EVENTS | IN_ATTRIB) && node_follows_base(entry->node)) {
            entry->node->no_xattrs = false;
            notices_queue(view, entry->node, NULL);
            if (mask & CONTENT_EVENTS && !entry->node->source->frozen)
                events_add_change(view, entry->node);
        }
        return;
    }

    if (mask & (NAME_EVENTS | CONTENT_EVENTS))
        events_add(view,
                   mask & (IN_DELETE | IN_MOVED_FROM) ? VIEW_REMOVED
                   : mask & NAME_EVENTS               ? VIEW_CREATED
                                                      : VIEW_CHANGED,
                   parent, name, mask & IN_ISDIR);
    if (mask & NAME_EVENTS && parent->directory->entered) {
        if (mask & (IN_DELETE | IN_MOVED_FROM) && entry)
            view_entry_free(view, entry);
        else if (mask & (IN_CREATE | IN_MOVED_TO) && parent->directory->listed)
            view_entry_add(parent, name);
        notices_queue(view, parent, name);
    }
}

static void handle_event(struct view *view, const struct inotify_event *event, const char *name)
{
    struct node *node = g_hash_table_lookup(view->watches, GINT_TO_POINTER(event->wd));

    if (event->mask & IN_Q_OVERFLOW)
        refresh_all(view);
    if (!node)
        return;
    if (event->mask & IN_IGNORED)
        watches_remove(view, node);
    if (event->len > 0)
        handle_name_event(view, node, name, event->mask);
    if (event->len == 0 || event->mask & NAME_EVENTS) {
        notices_queue(view, node, NULL);
        refresh_node(view, node);
    }
}

bool refresh_by_events(struct view *view)
{
    char buffer[16384];
    ssize_t size = read(view->inotify, buffer, sizeof buffer);

    for (ssize_t at = 0; at < size;) {
        struct inotify_event event;

        memcpy(&event, buffer + at, sizeof event);
        handle_event(view, &event, buffer + at + sizeof event);
        at += (ssize_t)sizeof event + event.len;
    }
    return size > 0;
}

GArray *view_take_notices(struct view *view)
{
    eventfd_t ignored;

    VIEW_ASSERT_LOCKED(view);
    refresh_by_events(view);

    GArray *taken = view->notices;
    view->notices = notices_new();
    eventfd_read(view->wake, &ignored);
    return taken;
}
