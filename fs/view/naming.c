/*
 * Gives a staged node a name or takes one away, with the link counts and times that follow from
 * that. The caller has made every check.
 */
#include "view/staging.h"

/* Btrfs does not count a directory's subdirectories: there the count is always 1. */
static void count_subdirectory(struct node *parent, const struct node *node, int step)
{
    if (node->directory && parent->attr.nlink > 1)
        parent->attr.nlink = MAX((int64_t)parent->attr.nlink + step, 2);
}

void naming_attach(struct view *view, struct entry *entry, struct node *node)
{
    view_entry_attach(entry, node);
    count_subdirectory(entry->parent, node, 1);
    dirty_mark_entry(view, entry);
    dirty_touch(view, entry->parent, CHANGED_ENTRIES);
    dirty_touch(view, node, 0);
}

struct node *naming_detach(struct view *view, struct entry *entry)
{
    struct node *node = view_entry_detach(entry);

    count_subdirectory(entry->parent, node, -1);
    dirty_mark_entry(view, entry);
    dirty_touch(view, entry->parent, CHANGED_ENTRIES);
    return node;
}

void naming_vacate(struct view *view, struct entry *entry)
{
    struct directory *directory = entry->parent->directory;
    struct node *parent = entry->parent;

    if (entry->replaced)
        return;
    stage_put_name(dirty_batch(view), parent->id, entry->name, 0, NULL);
    /* A live base may have gained the name while the entry hid it. */
    g_autofree char *name = directory->origin && directory->listed ? g_strdup(entry->name) : NULL;

    view_entry_free(view, entry);
    if (name)
        view_entry_add(parent, name);
}

void naming_drop_link(struct view *view, struct node *node)
{
    node->attr.nlink = node->directory || node->attr.nlink == 0 ? 0 : node->attr.nlink - 1;
    if (node->names)
        node->attr.nlink = MAX(node->attr.nlink, 1);
    if (node->directory)
        watches_remove(view, node);
    dirty_touch(view, node, 0);
    node_release(view, node);
}

void naming_unstage(struct view *view, struct entry *entry)
{
    if (entry->node)
        naming_drop_link(view, naming_detach(view, entry));
    g_clear_pointer(&entry->replaced, g_free);
    naming_vacate(view, entry);
}
