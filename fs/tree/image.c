#include "tree/image.h"

#include <string.h>

#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"

struct loader {
    struct image *image;
    GHashTable *by_id;
};

static void node_free(void *pointer)
{
    struct image_node *node = pointer;

    stage_clear_staged(&node->staged);
    g_bytes_unref(node->bytes);
    g_free(node->foreign);
    g_clear_pointer(&node->names, g_tree_unref);
    g_free(node);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct image_node *image_add_node(struct image *image, uint64_t id, const struct attr *attr,
                                  const struct staged *staged)
{
    struct image_node *node = g_new(struct image_node, 1);

    *node = (struct image_node){.id = id, .attr = *attr, .staged = *staged};
    if (S_ISDIR(attr->mode))
        node->names = g_tree_new(compare_names);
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

/* A directory that was new when a part of it was committed has no inode on record. */
static void identify(const struct image *image, const char *origin, struct attr *attr)
{
    struct attr found;

    if (origin && S_ISDIR(attr->mode) && !attr->ino &&
        base_find(image->base, origin, &found, NULL) == 0 && S_ISDIR(found.mode)) {
        attr->ino = found.ino;
        attr->btime = found.btime;
    }
}

void image_forget_undone(const struct attr *attr, struct staged *staged)
{
    const struct attr *base = &staged->base;

    staged->changed &= ~((attr->mode == base->mode ? ATTR_MODE : 0) |
                         (attr->uid == base->uid && attr->gid == base->gid ? ATTR_OWNER : 0) |
                         (attr->atime == base->atime ? ATTR_ATIME : 0) |
                         (attr->mtime == base->mtime && !S_ISDIR(attr->mode) ? ATTR_MTIME : 0));
}

static int load_node(void *context, uint64_t id, const struct attr *attr, struct staged *staged)
{
    struct loader *loader = context;

    identify(loader->image, staged->origin, &staged->base);
    if (staged->origin)
        image_forget_undone(attr, staged);
    g_hash_table_insert(loader->by_id, GSIZE_TO_POINTER(id),
                        image_add_node(loader->image, id, attr, staged));
    return 0;
}

static bool is_pin(const struct image_name *name)
{
    const struct image_node *node = name->node;

    return node ? node->staged.changed == PINNED_FOR_GIT && node->attr.nlink == 1 &&
                      image_is_in_place(name)
                : !name->replaced.attr.mode;
}

static int load_name(void *context, uint64_t parent, const char *name, uint64_t id,
                     const struct baseline *replaced)
{
    struct loader *loader = context;
    struct image_node *directory = g_hash_table_lookup(loader->by_id, GSIZE_TO_POINTER(parent));
    struct image_node *node = g_hash_table_lookup(loader->by_id, GSIZE_TO_POINTER(id));

    if (!directory || !directory->names || (id && !node))
        return UX_DAMAGED;
    if (!node && !replaced->attr.mode && !fingerprint_known(replaced->content))
        return 0;

    struct image_name *added = image_add_name(loader->image, directory, name, node, replaced);
    g_autofree char *origin =
        replaced->attr.mode && !replaced->attr.ino ? image_name_origin(added) : NULL;
    identify(loader->image, origin, &added->replaced.attr);
    if (is_pin(added)) {
        g_tree_remove(directory->names, name);
        if (directory->staged.origin)
            g_hash_table_replace(loader->image->git_pins, image_name_origin(added), added);
    }
    return 0;
}

/* The limit on a path's length also bounds every recursion over the tree. */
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
        /* A name of a linked file stays, to show that the file outlives its other names. */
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
        .origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .nodes = g_ptr_array_new_with_free_func(node_free),
        .names = g_ptr_array_new_with_free_func(g_free),
        .withheld = g_ptr_array_new(),
        .left_links = g_ptr_array_new(),
        .git_pins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .abandoned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return g_memdup2(&image, sizeof image);
}

int image_load(struct stage *stage, uint32_t generation, struct base *base, bool scratch,
               struct image **ret)
{
    static const struct stage_visitor visitor = {.node = load_node, .name = load_name};
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    OWNED(image) image = image_new(base, scratch ? "/" : base_workspace(base));

    image->stage = stage;
    image->generation = generation;
    image->home = scratch ? "/" : base_workspace(base);
    int r = stage_load(stage, generation, &visitor, &(struct loader){image, by_id});
    if (r == UX_DAMAGED)
        return ux_remedy(ux_refuse(r, "the stage is damaged"), "drop it with `uxfs abort`");
    TRY_AS(r, "cannot read the stage");

    struct image_node *host = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(STAGE_HOST));
    image->has_scratch = host != NULL;
    image->root = scratch ? host : g_hash_table_lookup(by_id, GSIZE_TO_POINTER(STAGE_WORKSPACE));
    if (scratch)
        image_drop_extras(image);
    TRY(image_survey(image));
    if (!scratch && image->root)
        TRY(image_find_links(image, image->top));
    if (!scratch)
        TRY(image_join_extras(image, host));
    image_share_contents(image);
    TRY(image_prune(image));
    *ret = g_steal_pointer(&image);
    return 0;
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
    /* A node that has no place was pruned, unless a row deletes it or a directory above it. */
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
