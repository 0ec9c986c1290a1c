#include "tree/image.h"

#include <string.h>

static void node_free(struct image_node *node)
{
    stage_clear_staged(&node->staged);
    g_bytes_unref(node->bytes);
    g_free(node->foreign);
    g_clear_pointer(&node->names, g_tree_unref);
    g_free(node);
}

struct image_node *image_add_node(struct image *image, uint64_t id, const struct attr *attr,
                                  const struct staged *staged)
{
    struct image_node *node = NEW(image_node, .id = id, .attr = *attr, .staged = *staged);

    if (S_ISDIR(attr->mode))
        node->names = g_tree_new_with_data(ux_compare_keys, NULL);
    if (staged->origin)
        g_hash_table_replace(image->origins, g_strdup(staged->origin), node);
    g_ptr_array_add(image->nodes, node);
    return node;
}

struct image_node *image_add_base_node(struct image *image, const char *origin,
                                       const struct attr *attr)
{
    return image_add_node(image, 0, attr,
                          &(struct staged){.base = *attr, .origin = g_strdup(origin)});
}

struct image_name *image_add_name(struct image *image, struct image_node *parent, const char *name,
                                  struct image_node *node, const struct baseline *replaced)
{
    struct image_name *added = g_malloc0(sizeof *added + strlen(name) + 1);

    added->parent = parent;
    added->node = node;
    added->replaced = *replaced;
    memcpy(added->name, name, strlen(name) + 1);
    g_tree_replace(parent->names, added->name, added);
    g_ptr_array_add(image->names, added);
    return added;
}

struct image_name *image_name_at(const struct image *image, const char *origin)
{
    g_autofree char *above = g_path_get_dirname(origin);
    struct image_node *parent = g_hash_table_lookup(image->origins, above);

    return parent && parent->names ? g_tree_lookup(parent->names, ux_path_name(origin)) : NULL;
}

char *image_name_origin(const struct image_name *name)
{
    const char *above = name->parent->staged.origin;
    return above ? ux_path_join(above, name->name) : NULL;
}

char *image_name_path(const struct image *image, const struct image_name *name)
{
    g_autofree char *above = name->parent == image->root
                                 ? g_strdup(image->top)
                                 : image_name_path(image, name->parent->placed);
    return ux_path_join(above, name->name);
}

char *image_destination(const struct image *image, const char *origin)
{
    if (!image->root || !*(ux_path_below(origin, image->top) ?: ""))
        return g_strdup(origin);
    const struct image_node *node = g_hash_table_lookup(image->origins, origin);

    if (node && node->placed)
        return image_has_base_content(node) ? image_name_path(image, node->placed) : NULL;
    if (image_name_at(image, origin))
        return NULL;

    g_autofree char *above = g_path_get_dirname(origin), *moved = image_destination(image, above);
    return moved ? ux_path_join(moved, ux_path_name(origin)) : NULL;
}

bool image_is_in_place(const struct image_name *name)
{
    const struct image_node *node = name->node;
    const char *above = name->parent->staged.origin;

    if (!node || !node->staged.origin || !above)
        return false;
    return g_strcmp0(ux_path_below(node->staged.origin, above), name->name) == 0 ||
           (!node->names && attr_same_inode(&name->replaced.attr, &node->staged.base));
}

void image_set_bytes(struct image_node *node, GBytes *bytes, GBytes *xattrs)
{
    g_bytes_unref(node->bytes);
    g_bytes_unref(node->staged.xattrs);
    node->bytes = bytes;
    node->staged.xattrs = xattrs ? g_bytes_ref(xattrs) : NULL;
    node->staged.content = CONTENT_INLINE;
}

void image_forget_undone(const struct attr *attr, struct staged *staged)
{
    const struct attr *base = &staged->base;

    staged->changed &= ~((attr->mode == base->mode ? ATTR_MODE : 0) |
                         (attr->uid == base->uid && attr->gid == base->gid ? ATTR_OWNER : 0) |
                         (attr->atime == base->atime ? ATTR_ATIME : 0) |
                         (attr->mtime == base->mtime && !S_ISDIR(attr->mode) ? ATTR_MTIME : 0));
}

/*
 * Sets `placed` below DIRECTORY. The limit on a path's length also bounds every other recursion
 * over the tree.
 */
static int survey(struct image *image, struct image_node *directory, size_t length)
{
    EACH_IN_TREE (struct image_name, name, directory->names) {
        struct image_node *node = name->node;
        size_t longer = length + 1 + strlen(name->name);

        if (!node)
            continue;
        if (longer >= PATH_MAX)
            return ux_remedy(ux_refuse(-ENAMETOOLONG,
                                       "a staged path that ends in %s is longer than "
                                       "the limit of %d bytes",
                                       name->name, PATH_MAX - 1),
                             "mount the transaction and shorten or remove that path");
        if (node == image->root || (node->names && node->placed))
            return ux_refuse(UX_DAMAGED, "the stage is damaged: a directory has two names");
        name->alias = node->placed;
        node->placed = name;
        node->was_moved |= !image_is_in_place(name);
        if (node->names)
            TRY(survey(image, node, longer));
    }
    return 0;
}

int image_survey(struct image *image)
{
    EACH (struct image_node, node, image->nodes)
        node->placed = NULL;
    return image->root ? survey(image, image->root, strlen(image->top)) : 0;
}

static void prune(struct image_node *directory)
{
    g_autoptr(GPtrArray) names = ux_tree_values(directory->names);

    EACH (struct image_name, name, names) {
        struct image_node *node = name->node;

        if (node && node->names)
            prune(node);
        if (!node || !image_is_in_place(name) || image_is_changed(node))
            continue;
        /* A name of a hard-linked file stays, to show that the file outlives its other names. */
        if (node->names ? g_tree_nnodes(node->names) == 0
                        : !node->placed->alias && node->staged.base.nlink == 1)
            g_tree_remove(directory->names, name->name);
    }
}

int image_prune(struct image *image)
{
    if (image->root)
        prune(image->root);
    return image_survey(image);
}

struct image *image_new(struct base *base, const char *top)
{
    struct image image = {
        .base = base,
        .top = g_strdup(top),
        .origins = ux_table_new(NULL),
        .nodes = ux_list_of(node_free),
        .names = ux_list_new(),
        .withheld = g_ptr_array_new(),
        .left_links = g_ptr_array_new(),
        .git_pins = ux_table_new(NULL),
        .abandoned = ux_table_new(NULL),
    };
    return g_memdup2(&image, sizeof image);
}

void image_free(struct image *image)
{
    if (!image)
        return;
    g_hash_table_unref(image->origins);
    g_ptr_array_unref(image->nodes);
    g_ptr_array_unref(image->names);
    g_ptr_array_unref(image->withheld);
    g_ptr_array_unref(image->left_links);
    g_hash_table_unref(image->git_pins);
    g_hash_table_unref(image->abandoned);
    g_free(image->top);
    g_free(image);
}

struct image_node *image_carrier(const struct image *image, const char *origin)
{
    struct image_node *node = g_hash_table_lookup(image->origins, origin);

    return node && node->placed && image_has_base_content(node) ? node : NULL;
}

struct image_node *image_directory_at(struct image *image, const char *path)
{
    struct image_node *node = g_hash_table_lookup(image->origins, path);
    g_autofree char *above = g_path_get_dirname(path);
    struct baseline seen = {0};

    if (node && (node->placed || node == image->root))
        return node->names ? node : NULL;
    if (strcmp(above, path) == 0)
        return NULL;
    /* A node without a name was only pruned, unless the transaction deletes it or a parent. */
    struct image_node *parent = image_directory_at(image, above);
    if (!parent || image_name_at(image, path) ||
        base_find(image->base, path, &seen.attr, NULL) < 0 || !S_ISDIR(seen.attr.mode))
        return NULL;
    node = image_add_base_node(image, path, &seen.attr);
    node->placed = image_add_name(image, parent, ux_path_name(path), node, &seen);
    return node;
}

void image_touch(struct image *image, const char *origin, const struct attr *attr, int64_t mtime)
{
    g_autofree char *above = g_path_get_dirname(origin);
    struct image_node *node = g_hash_table_lookup(image->origins, origin);

    if (!node || !node->placed) {
        struct image_node *parent = image_directory_at(image, above);

        if (!parent)
            return;
        node = image_add_base_node(image, origin, attr);
        node->placed =
            image_add_name(image, parent, ux_path_name(origin), node, &(struct baseline){*attr});
    }
    node->attr.mtime = mtime;
    node->staged.changed |= ATTR_MTIME;
    for (; node && !node->is_touched; node = node->placed ? node->placed->parent : NULL)
        node->is_touched = true;
}

/* Metadata is not set in place on a file with several links: one may be outside the workspace. */
bool image_is_rebuilt(const struct image_node *node)
{
    return !image_has_base_content(node) ||
           (!node->names && image_is_changed(node) && node->staged.base.nlink > 1);
}

bool image_is_remote(const struct image *image, const char *path)
{
    EACH (const struct source, source, base_attached(image->base))
        if (ux_path_below(path, source->path))
            return true;
    return false;
}

uint32_t image_count_names(const struct image_node *node)
{
    uint32_t count = 0;

    for (const struct image_name *name = node->placed; name; name = name->alias)
        count++;
    return count;
}
