/* Loads one generation of a stage as an image. */
#include <string.h>

#include "tree/image.h"

struct loader {
    struct image *image;
    GHashTable *by_id;
    bool has_replaced; /* with a filter: a name no longer leads to the base's directory */
};

/*
 * A directory that a partial commit created has no inode number in the remaining stage, so this
 * takes the number from the base.
 */
static void fill_in_inode(const struct image *image, const char *origin, struct attr *attr)
{
    struct attr found;

    if (origin && S_ISDIR(attr->mode) && !attr->ino &&
        base_find(image->base, origin, &found, NULL) == 0 && S_ISDIR(found.mode)) {
        attr->ino = found.ino;
        attr->btime = found.btime;
    }
}

static int load_node(void *context, uint64_t id, const struct attr *attr, struct staged *staged)
{
    struct loader *loader = context;

    fill_in_inode(loader->image, staged->origin, &staged->base);
    if (staged->origin)
        image_forget_undone(attr, staged);
    g_hash_table_insert(loader->by_id, GSIZE_TO_POINTER(id),
                        image_add_node(loader->image, id, attr, staged));
    return 0;
}

/* Whether NAME changes nothing, and only records what the job's git saw at its path. */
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
    fill_in_inode(loader->image, origin, &added->replaced.attr);
    if (is_pin(added)) {
        g_tree_remove(directory->names, name);
        if (directory->staged.origin)
            g_hash_table_replace(loader->image->git_pins, image_name_origin(added), added);
    }
    return 0;
}

/* A name's row, copied so that the stage can be read again before the name is loaded. */
struct name_copy {
    uint64_t id;
    struct baseline replaced;
    char name[];
};

static int list_name(void *list, uint64_t parent, const char *name, uint64_t id,
                     const struct baseline *replaced)
{
    struct name_copy *listed = g_malloc(sizeof *listed + strlen(name) + 1);

    *listed = (struct name_copy){id, *replaced};
    memcpy(listed->name, name, strlen(name) + 1);
    g_ptr_array_add(list, listed);
    return 0;
}

/* Returns the node, or NULL if ID is 0 or its row cannot be read. */
static const struct image_node *need_node(struct loader *loader, uint64_t id)
{
    const struct image *image = loader->image;

    if (id && !g_hash_table_contains(loader->by_id, GSIZE_TO_POINTER(id)))
        stage_load_node(image->stage, image->generation, id, &(struct stage_visitor){load_node},
                        loader);
    return g_hash_table_lookup(loader->by_id, GSIZE_TO_POINTER(id));
}

static int load_directory(struct loader *loader, uint64_t id, const char *path)
{
    const struct image *image = loader->image;
    g_autoptr(GPtrArray) names = ux_list_new();

    TRY(strlen(path) < PATH_MAX ? 0 : -ENAMETOOLONG);
    TRY(stage_load_names(image->stage, image->generation, id,
                         &(struct stage_visitor){.name = list_name}, names));
    EACH (const struct name_copy, each, names) {
        const struct image_node *node = need_node(loader, each->id);
        g_autofree char *below = ux_path_join(path, each->name);
        const bool is_directory = node ? node->names != NULL : S_ISDIR(each->replaced.attr.mode);

        if (is_directory && image->filter->omits(image->filter->context, below))
            continue;
        loader->has_replaced |= S_ISDIR(each->replaced.attr.mode) &&
                                (!node || !node->staged.origin ||
                                 !attr_same_inode(&node->staged.base, &each->replaced.attr));
        TRY(load_name(loader, id, each->name, each->id, &each->replaced));
        TRY(node && node->names ? load_directory(loader, each->id, below) : 0);
    }
    return 0;
}

/* No name leads to the row of a deleted directory, so only a scan can find it. */
static int load_if_deleted(void *context, uint64_t id, const struct attr *attr,
                           struct staged *staged)
{
    const struct image_filter *filter = ((const struct loader *)context)->image->filter;

    if (S_ISDIR(attr->mode) && attr->nlink == 0 && staged->origin &&
        !filter->omits(filter->context, staged->origin))
        return load_node(context, id, attr, staged);
    stage_clear_staged(staged);
    return 0;
}

static int load_filtered(struct loader *loader, bool scratch)
{
    const struct image *image = loader->image;

    if (!scratch && need_node(loader, STAGE_WORKSPACE))
        TRY(load_directory(loader, STAGE_WORKSPACE, base_workspace(image->base)));
    if (need_node(loader, STAGE_HOST))
        TRY(load_directory(loader, STAGE_HOST, "/"));
    if (!loader->has_replaced)
        return 0;

    const unsigned named = image->nodes->len;
    TRY(stage_load(image->stage, image->generation, &(struct stage_visitor){load_if_deleted},
                   loader));
    for (unsigned i = named, end = image->nodes->len; i < end; i++) {
        const struct image_node *node = image->nodes->pdata[i];

        TRY(load_directory(loader, node->id, node->staged.origin));
    }
    return 0;
}

int image_load_some(struct stage *stage, uint32_t generation, struct base *base, bool scratch,
                    const struct image_filter *filter, struct image **ret)
{
    static const struct stage_visitor visitor = {.node = load_node, .name = load_name};
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    OWNED(image) image = image_new(base, scratch ? "/" : base_workspace(base));

    image->stage = stage;
    image->generation = generation;
    image->home = scratch ? "/" : base_workspace(base);
    image->filter = filter;

    struct loader loader = {image, by_id};
    const int r =
        filter ? load_filtered(&loader, scratch) : stage_load(stage, generation, &visitor, &loader);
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

int image_load(struct stage *stage, uint32_t generation, struct base *base, bool scratch,
               struct image **ret)
{
    return image_load_some(stage, generation, base, scratch, NULL, ret);
}

int image_load_again(const struct image *image, bool scratch, struct image **ret)
{
    return image_load_some(image->stage, image->generation, image->base, scratch, image->filter,
                           ret);
}
