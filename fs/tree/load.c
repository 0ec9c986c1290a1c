/* Loads one generation of a stage as an image. */
#include "tree/image.h"

struct loader {
    struct image *image;
    GHashTable *by_id;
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
