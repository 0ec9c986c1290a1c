/*
 * The annex is a directory outside the workspace that commits with it. A view reaches it through
 * the host's tree, so its rows are among the scratch's until an image is made of them.
 */
#include <string.h>

#include "change/image.h"
#include "ux/error.h"
#include "ux/path.h"

static struct image_node *staged_annex(const struct image *image)
{
    const char *annex = base_annex(image->base);
    return annex ? g_hash_table_lookup(image->origins, annex) : NULL;
}

void image_drop_annex(struct image *image)
{
    struct image_name *name =
        staged_annex(image) ? image_name_at(image, base_annex(image->base)) : NULL;

    if (name)
        g_tree_remove(name->parent->names, name->name);
}

/* A bare repository may have work trees inside it. Other than the workspace, they do not commit. */
static void drop_work_trees(struct image *image, struct image_node *directory)
{
    g_autoptr(GPtrArray) names = ux_tree_values(directory->names);

    EACH (struct image_name, name, names) {
        g_autofree char *origin =
            S_ISDIR(name->replaced.attr.mode) ? image_name_origin(name) : NULL;
        g_autofree char *git = origin ? ux_path_join(origin, ".git") : NULL;
        struct image_node *old = origin ? g_hash_table_lookup(image->origins, origin) : NULL;
        struct attr attr;

        if (!old || !old->names)
            continue;
        if (base_find(image->base, git, &attr, NULL) == 0 && attr.mode)
            g_tree_remove(directory->names, name->name);
        else
            drop_work_trees(image, old);
    }
}

/* What the scratch did to a directory on the way stays in the scratch, so each gets a new node. */
static int unchanged_directory(struct image *image, const char *path, struct image_node **ret)
{
    struct attr attr;

    TRY_AS(base_find(image->base, path, &attr, NULL), "cannot read %s", path);
    if (!S_ISDIR(attr.mode))
        return ux_remedy(
            ux_refuse(-ENOENT, "%s is gone, and the transaction has changes in it", path),
            "put it back, or abort the transaction");
    *ret =
        image_add_node(image, 0, &attr, &(struct staged){.base = attr, .origin = g_strdup(path)});
    return 0;
}

static int graft(struct image *image, struct image_node *parent, struct image_node *node)
{
    const char *way = ux_path_below(node->staged.origin, parent->staged.origin);
    g_autofree char *name = g_strndup(way, strcspn(way, "/"));
    g_autofree char *path = ux_path_join(parent->staged.origin, name);
    const struct image_name *known = g_tree_lookup(parent->names, name);
    struct image_node *next = node;

    if (strchr(way, '/') && known && known->node)
        next = known->node;
    else if (strchr(way, '/'))
        TRY(unchanged_directory(image, path, &next));
    if (!known || known->node != next)
        image_add_name(image, parent, name, next, &(struct witness){.attr = next->staged.base});
    return next == node ? 0 : graft(image, next, node);
}

int image_join_annex(struct image *image)
{
    struct image_node *annex = staged_annex(image), *workspace = image->root;

    if (!annex)
        return 0;
    drop_work_trees(image, annex);
    while (!ux_path_below(annex->staged.origin, image->top)) {
        g_autofree char *below = image->top;
        image->top = g_path_get_dirname(below);
    }
    image->root = annex;
    if (strcmp(image->top, annex->staged.origin) != 0) {
        TRY(unchanged_directory(image, image->top, &image->root));
        TRY(graft(image, image->root, annex));
    }
    if (workspace)
        TRY(graft(image, image->root, workspace));
    return image_survey(image);
}
