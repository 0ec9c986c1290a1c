#include "commit/survivors.h"

#include "commit/plan.h"

/* Both tables are by inode number. */
struct survivors {
    const struct image *image;
    struct base *live;
    GHashTable *placed; /* a node that keeps that inode in the workspace */
    GHashTable *left;   /* a name of it that a partial commit leaves alone */
};

struct survivors *survivors_new(const struct image *image, struct base *live)
{
    const struct survivors survivors = {image, live, g_hash_table_new(NULL, NULL),
                                        g_hash_table_new(NULL, NULL)};

    EACH (struct image_node, node, image->nodes)
        if (node->placed && !node->names && !prepare_rebuilds(node))
            g_hash_table_insert(survivors.placed, GSIZE_TO_POINTER(node->staged.base.ino), node);
    EACH (struct image_name, name, image->left_links)
        g_hash_table_insert(survivors.left, GSIZE_TO_POINTER(name->replaced.attr.ino), name);
    return g_memdup2(&survivors, sizeof survivors);
}

void survivors_free(struct survivors *survivors)
{
    if (!survivors)
        return;
    g_hash_table_unref(survivors->placed);
    g_hash_table_unref(survivors->left);
    g_free(survivors);
}

/* No conflict was looked for at a name that is left alone, so it may lead to another file by now.
 */
static char *find_left(const struct survivors *survivors, const struct attr *attr)
{
    const struct image_name *name =
        g_hash_table_lookup(survivors->left, GSIZE_TO_POINTER(attr->ino));
    g_autofree char *path = name ? image_name_origin(name) : NULL;
    struct attr now;

    if (!path || !ux_path_below(path, survivors->image->top) ||
        base_find(survivors->live, path, &now, NULL) < 0 || !attr_same_inode(&now, attr))
        return NULL;
    return g_steal_pointer(&path);
}

char *survivors_find(const struct survivors *survivors, const struct attr *attr)
{
    const struct image_node *node =
        g_hash_table_lookup(survivors->placed, GSIZE_TO_POINTER(attr->ino));
    g_autofree char *path = node && attr_same_inode(attr, &node->staged.base)
                                ? image_name_path(survivors->image, node->placed)
                                : find_left(survivors, attr);

    return path ? g_strdup(ux_path_relative(path, survivors->image->top)) : NULL;
}
