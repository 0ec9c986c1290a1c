/*
 * git creates and removes the directories of its loose objects, `objects/00` to `objects/ff`, as it
 * needs them. On a live base, such a directory that the view created or removed would hide the
 * objects that the workspace's git puts there later, although a reflog or another work tree may
 * refer to them. So once the base has the directory, it shows through, as if the view had changed
 * only the names in it.
 */
#include "view/git_support.h"

/*
 * Moves to NODE the staged entries of DELETED, the removed node of the base's directory, so that
 * the objects which the view removed stay removed.
 */
static void take_over(struct view *view, struct node *node, struct node *deleted)
{
    for (struct entry *entry; (entry = view_entry_after(deleted, 0));
         view_entry_free(view, entry)) {
        if (!entry->staged)
            continue;
        struct entry *own = view_entry_add(node, entry->name);

        own->staged = true;
        own->replaced = g_steal_pointer(&entry->replaced);
        dirty_mark_entry(view, own);
        stage_put_name(dirty_batch(view), deleted->id, entry->name, 0, NULL);
    }
    g_hash_table_remove(view->origins, deleted->staged->origin);
    stage_clear_staged(deleted->staged);
    *deleted->staged = (struct staged){.content = CONTENT_INLINE};
    g_clear_pointer(&deleted->directory->origin, g_free);
    deleted->source = NULL;
    descriptor_drop(view, deleted);
    dirty_mark_node(view, deleted);
    node_release(view, deleted);
}

static void remake(struct view *view, struct entry *entry, const struct attr *attr)
{
    struct node *node = node_new(view, view->next_id++, attr);

    node->staged = g_new0(struct staged, 1);
    naming_attach(view, entry, node);
    notices_queue(view, entry->parent, NULL);
}

static void show_through(struct view *view, struct entry *entry, const char *path,
                         const struct attr *now)
{
    struct node *node = entry->node;
    const uint64_t number = node->number;

    stage_clear_staged(node->staged);
    *node->staged =
        (struct staged){.base = *now, .changed = CHANGED_ENTRIES, .origin = g_strdup(path)};
    g_hash_table_replace(view->origins, node->staged->origin, node);
    node_set_origin(view, node, entry->parent->source, path);
    node_retain_number(view, node, number);
    g_free(entry->replaced);
    entry->replaced = NEW(baseline, *now);
    dirty_mark_entry(view, entry);
    dirty_mark_node(view, node);
    node_refresh_attr(view, node, now);
    watches_add(view, node);
    refresh_listing(view, node);
}

static void uncover(struct view *view, struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);
    g_autoptr(GString) relative = g_string_new(entry->name);
    struct node *objects = entry->parent, *deleted = g_hash_table_lookup(view->origins, path);
    struct source *source;
    struct attr now;

    if (origin_lookup(view, objects, path, &now, &source) < 0 || !S_ISDIR(now.mode) ||
        source != objects->source || (deleted && (deleted->names || !deleted->directory)) ||
        (!entry->node && entry->replaced && attr_same_version(&now, &entry->replaced->attr)) ||
        pin_find_git_directory(view, objects, relative) != objects->names->parent)
        return;
    if (!entry->node)
        remake(view, entry, &now);
    if (deleted)
        take_over(view, entry->node, deleted);
    show_through(view, entry, path, &now);
}

bool loose_objects_uncover(struct view *view, struct node *directory, const char *name)
{
    /* The kernel caches the name of a directory that was made, and asks only for what is in it. */
    struct entry *entry = directory->source ? view_entry_find(directory, name) : directory->names;

    if (view->follows || view->writer.failure || !view_entry_hides_objects(entry))
        return false;
    uncover(view, entry);
    return !entry->node;
}
