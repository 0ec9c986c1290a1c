#include "conflict/survivors.h"

#include "source/inodes.h"

struct survivors {
    const struct image *image;
    struct base *live;
    struct inodes *placed; /* inode -> a node that retains it in the workspace */
    struct inodes *left;   /* inode -> a name of it that a partial commit leaves alone */
};

struct survivors *survivors_new(const struct image *image, struct base *live)
{
    const struct survivors survivors = {image, live, inodes_new(live), inodes_new(live)};

    EACH (struct image_node, node, image->nodes)
        if (node->placed && node->staged.origin && !image_is_rebuilt(node))
            inodes_put(survivors.placed, node->staged.origin, &node->staged.base, node);
    EACH (struct image_name, name, image->left_links) {
        g_autofree char *origin = image_name_origin(name);

        inodes_put(survivors.left, origin, &name->replaced.attr, name);
    }
    return g_memdup2(&survivors, sizeof survivors);
}

void survivors_free(struct survivors *survivors)
{
    inodes_free(survivors->placed);
    inodes_free(survivors->left);
    g_free(survivors);
}

bool survivors_is_placed(const struct survivors *survivors, const char *origin,
                         const struct attr *attr)
{
    return inodes_get(survivors->placed, origin, attr) != NULL;
}

/*
 * A name that is left alone was not checked for conflicts, so it may lead to another file by now.
 */
static char *find_left(const struct survivors *survivors, const char *origin,
                       const struct attr *attr)
{
    const struct image_name *name = inodes_get(survivors->left, origin, attr);
    g_autofree char *path = name ? image_name_origin(name) : NULL;
    struct attr now;

    if (!path || !ux_path_below(path, survivors->image->top) ||
        base_find(survivors->live, path, &now, NULL) < 0 || !attr_same_inode(&now, attr))
        return NULL;
    return g_steal_pointer(&path);
}

char *survivors_find(const struct survivors *survivors, const char *origin, const struct attr *attr)
{
    if (!attr->mode || S_ISDIR(attr->mode))
        return NULL;
    const struct image_node *node = inodes_get(survivors->placed, origin, attr);
    g_autofree char *path =
        node ? image_name_path(survivors->image, node->placed) : find_left(survivors, origin, attr);

    return path ? g_strdup(ux_path_relative(path, survivors->image->top)) : NULL;
}
