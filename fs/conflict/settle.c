#include "conflict/settle.h"

static void remove_name(struct image_name *name)
{
    if (g_tree_lookup(name->parent->names, name->name) == name)
        g_tree_remove(name->parent->names, name->name);
}

void settle_merge(struct image *image, struct image_name *name, const struct attr *found)
{
    struct image_node *node = name->node;

    stage_clear_staged(&node->staged);
    node->staged = (struct staged){
        .base = *found,
        .origin = image_name_origin(name),
        .changed = node->attr.mode == found->mode ? 0 : ATTR_MODE,
    };
    name->replaced = (struct baseline){.attr = *found};
    g_hash_table_replace(image->origins, g_strdup(node->staged.origin), node);
}

/*
 * Changes the origin of NODE from FROM to TO, and likewise for each node that came from within it.
 */
static void move_origins(struct image *image, struct image_node *node, const char *from,
                         const char *to)
{
    g_hash_table_remove(image->origins, from);
    g_hash_table_replace(image->origins, g_strdup(to), node);
    ux_replace(&node->staged.origin, g_strdup(to));
    if (!node->names)
        return;
    EACH_IN_TREE (struct image_name, name, node->names) {
        g_autofree char *old = ux_path_join(from, name->name), *new = ux_path_join(to, name->name);
        struct image_node *child = g_hash_table_lookup(image->origins, old);

        if (child)
            move_origins(image, child, old, new);
    }
}

void settle_follow_move(struct image *image, struct image_name *name)
{
    g_autofree char *from = g_strdup(name->node->staged.origin), *to = image_name_origin(name);

    move_origins(image, name->node, from, to);
    name->replaced = (struct baseline){.attr = name->node->staged.base};
    name->node->was_moved = false;
}

void settle_undelete(struct image *image, struct image_node *directory)
{
    if (directory->placed || directory == image->root || !directory->staged.origin)
        return;
    struct image_name *name = image_name_at(image, directory->staged.origin);
    if (!name)
        return;
    struct image_node *successor = name->node;

    settle_undelete(image, name->parent);
    name = image_name_at(image, directory->staged.origin); /* its parent may have been merged */
    directory->placed = name;
    if (!successor || !successor->names || successor->staged.origin) {
        name->node = directory;
        return;
    }
    settle_merge(image, name, &directory->staged.base);
    EACH_IN_TREE (struct image_name, old, directory->names) {
        struct image_name *new = g_tree_lookup(successor->names, old->name);
        if (!new)
            new = image_add_name(image, successor, old->name, old->node, &old->replaced);
        new->replaced = old->replaced;
        new->forced = old->forced;
    }
    g_tree_remove_all(directory->names);
}

void settle_for_workspace(struct image *image, struct image_name *name)
{
    g_autofree char *path = image_name_origin(name);
    struct image_node *moved = path ? g_hash_table_lookup(image->origins, path) : NULL;

    remove_name(name);
    if (moved && image_has_base_content(moved))
        for (struct image_name *other = moved->placed; other; other = other->alias)
            if (other->node == moved)
                remove_name(other);
    settle_undelete(image, name->parent);
}

void settle_make_new(struct image *image, struct image_node *directory)
{
    EACH_VALUE (struct image_name, name, directory->names) {
        if (!name->node || image_is_idle_link(name))
            remove_name(name);
        else if (name->node->names && image_is_in_place(name))
            settle_make_new(image, name->node);
        name->replaced = (struct baseline){0};
    }
    g_hash_table_remove(image->origins, directory->staged.origin);
    g_clear_pointer(&directory->staged.origin, g_free);
    directory->staged.content = CONTENT_INLINE;
}

bool settle_can_copy(const struct image *image, const struct image_node *node)
{
    struct source *source;
    struct attr attr;

    return base_find(image->base, node->staged.origin, &attr, &source) == 0 && source->frozen &&
           !source->attached && attr_same_inode(&attr, &node->staged.base);
}

static int copy_node(struct image *image, struct image_node *node);

static int copy_entries(struct image *image, struct image_node *directory)
{
    const struct version version = {.path = directory->staged.origin,
                                    .attr = directory->attr,
                                    .node = directory,
                                    .origin = directory->staged.origin};
    g_autoptr(GHashTable) set = ux_table_new(NULL);

    TRY(tree_names(image, &version, set));
    EACH_VALUE (const char, each, set) {
        struct image_name *name = g_tree_lookup(directory->names, each);
        AUTO(tree_version_clear) struct version child = {0};

        TRY(tree_child(image, &version, each, &child));
        if (!name && child.attr.mode)
            name = image_add_name(image, directory, each,
                                  image_add_base_node(image, child.origin, &child.attr),
                                  &(struct baseline){child.attr});
        if (name && name->node && image_has_base_content(name->node) && image_is_in_place(name) &&
            settle_can_copy(image, name->node))
            TRY(copy_node(image, name->node));
    }
    return 0;
}

static int copy_node(struct image *image, struct image_node *node)
{
    if (node->names)
        TRY(copy_entries(image, node));
    node->foreign = tree_locate(
        image, &(struct version){.attr = node->attr, .node = node, .origin = node->staged.origin});
    if (node->names) {
        settle_make_new(image, node);
    } else {
        g_hash_table_remove(image->origins, node->staged.origin);
        g_clear_pointer(&node->staged.origin, g_free);
    }
    node->staged.content = CONTENT_FOREIGN;
    return 0;
}

bool settle_idle_link(struct image_name *name, const struct attr *now)
{
    if (attr_same_inode(now, &name->node->staged.base))
        return false;
    remove_name(name);
    return true;
}

/* NODE is about to stand for another inode. Its idle links must stay with the old one. */
static void drop_idle_links(const struct image_node *node)
{
    for (struct image_name *name = node->placed; name; name = name->alias)
        if (name->node == node && image_is_idle_link(name))
            remove_name(name);
}

void settle_rebase(struct image_node *node, const struct attr *now)
{
    const struct attr own = node->attr;
    const unsigned changed = node->staged.changed;

    if (!attr_same_inode(now, &node->staged.base))
        drop_idle_links(node);
    node->staged.base = *now;
    if (node->names)
        return;
    node->attr.size = now->size;
    node->attr.blocks = now->blocks;
    node->attr.mtime = changed & ATTR_MTIME ? own.mtime : now->mtime;
    node->attr.mode = changed & ATTR_MODE ? own.mode : now->mode;
    node->attr.uid = changed & ATTR_OWNER ? own.uid : now->uid;
    node->attr.gid = changed & ATTR_OWNER ? own.gid : now->gid;
}

int settle_copy_moved(struct image *image, struct image_node *node)
{
    drop_idle_links(node);
    return copy_node(image, node);
}

bool settle_return_moved(struct image *image)
{
    bool any = false;

    EACH (struct image_node, node, image->nodes) {
        if (node->placed || !node->was_moved || !node->staged.origin)
            continue;
        struct image_name *name = image_name_at(image, node->staged.origin);

        node->was_moved = false;
        if (!name || name->node || !name->replaced.attr.mode)
            continue;
        name->node = node;
        settle_undelete(image, name->parent);
        any = true;
    }
    return any;
}
