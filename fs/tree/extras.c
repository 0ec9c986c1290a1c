/*
 * An extra directory is one outside the workspace that commits with it. A view reaches it through
 * the host's tree, so the stage has its changes among those of the scratch. These functions move
 * them from the scratch's image to the workspace's.
 */
#include <string.h>

#include "tree/tree.h"

/* The name that PATH has in the staged tree whose root is HOST, or NULL. */
static struct image_name *name_at(const struct image_node *host, const char *path)
{
    struct image_name *name = NULL;

    EACH_PIECE (each, path + 1, "/") {
        const struct image_node *directory = name ? name->node : host;

        name = directory && directory->names ? g_tree_lookup(directory->names, each) : NULL;
        if (!name)
            break;
    }
    return name;
}

/*
 * The node whose changes commit to the directory EXTRA, or NULL. If EXTRA became an extra directory
 * only after a job had run, both the job and then the user may have created it, and the two are
 * merged. If the job moved or deleted it, that change stays in the scratch.
 */
static struct image_node *staged_extra(struct image *image, const struct image_node *host,
                                       const char *extra)
{
    struct image_name *name = name_at(host, extra);
    struct image_node *node = name ? name->node : NULL;
    struct attr found;

    if (!node || !node->names)
        return NULL;
    if (!node->staged.origin && !name->replaced.attr.mode &&
        base_find(image->base, extra, &found, NULL) == 0 && S_ISDIR(found.mode)) {
        stage_clear_staged(&node->staged);
        node->staged = (struct staged){.base = found, .origin = g_strdup(extra)};
        g_hash_table_replace(image->origins, g_strdup(extra), node);
    }
    return g_strcmp0(node->staged.origin, extra) == 0 ? node : NULL;
}

void image_drop_extras(struct image *image)
{
    for (const char *const *extra = base_extras(image->base); *extra; extra++) {
        struct image_name *name =
            staged_extra(image, image->root, *extra) ? name_at(image->root, *extra) : NULL;

        if (name)
            g_tree_remove(name->parent->names, name->name);
    }
}

/* A bare repository may have work trees inside it. Other than the workspace, they do not commit. */
static void drop_work_trees(struct image *image, struct image_node *directory)
{
    EACH_VALUE (struct image_name, name, directory->names) {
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

/*
 * Adds a fresh node for a directory that only leads to an extra one, so that the scratch's changes
 * to it do not commit.
 */
static int unchanged_directory(struct image *image, const char *path, struct image_node **ret)
{
    struct attr attr;

    TRY_AS(base_find(image->base, path, &attr, NULL), "cannot read %s", path);
    if (!S_ISDIR(attr.mode))
        return ux_remedy(
            ux_refuse(-ENOENT, "%s is gone, and the transaction has changes in it", path),
            "put it back, or abort the transaction");
    *ret = image_add_base_node(image, path, &attr);
    return 0;
}

/* Adds NODE below PARENT at the path of its origin, with the directories in between. */
static int graft(struct image *image, struct image_node *parent, struct image_node *node)
{
    const char *rest = ux_path_below(node->staged.origin, parent->staged.origin);
    g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
    g_autofree char *path = ux_path_join(parent->staged.origin, name);
    const struct image_name *known = g_tree_lookup(parent->names, name);
    struct image_node *next = node;

    if (strchr(rest, '/') && known && known->node)
        next = known->node;
    else if (strchr(rest, '/'))
        TRY(unchanged_directory(image, path, &next));
    if (!known || !known->node || known->node != next)
        image_add_name(image, parent, name, next, &(struct baseline){.attr = next->staged.base});
    return next == node ? 0 : graft(image, next, node);
}

/*
 * Before the directory became an extra one, a job could move entries into it from anywhere. A
 * commit cannot rename those, so it copies the files and refuses the directories.
 */
static int copy_moved_in(struct image *image, const struct image_node *directory, const char *extra)
{
    EACH_IN_TREE (struct image_name, name, directory->names) {
        struct image_node *node = name->node;
        const char *origin = node && image_has_base_content(node) ? node->staged.origin : NULL;

        if (origin && !ux_path_below(origin, extra) && node->names)
            return ux_remedy(ux_refuse(-EXDEV, "the directory %s was moved into %s", origin, extra),
                             "move it back in another run, and copy it instead");
        if (origin && !ux_path_below(origin, extra)) {
            /* The new name gets a node of its own, since the old name may yet be deleted. */
            name->node = image_add_foreign(
                image, image,
                &(struct version){.attr = node->attr, .node = node, .origin = (char *)origin});
        } else if (node && node->names) {
            TRY(copy_moved_in(image, node, extra));
        }
    }
    return 0;
}

/* Widens the image's top until it contains all of TOPS, and grafts them onto a root there. */
static int join(struct image *image, GPtrArray *tops)
{
    image->root = NULL;
    EACH (struct image_node, top, tops) {
        while (!ux_path_below(top->staged.origin, image->top)) {
            g_autofree char *below = image->top;
            image->top = g_path_get_dirname(below);
        }
    }
    EACH (struct image_node, top, tops)
        if (strcmp(top->staged.origin, image->top) == 0)
            image->root = top;
    if (!image->root)
        TRY(unchanged_directory(image, image->top, &image->root));
    EACH (struct image_node, top, tops)
        if (top != image->root)
            TRY(graft(image, image->root, top));
    return image_survey(image);
}

int image_join_extras(struct image *image, struct image_node *host)
{
    g_autoptr(GPtrArray) tops = g_ptr_array_new();
    const char *gitdir = base_gitdir(image->base);

    for (const char *const *extra = base_extras(image->base); *extra; extra++) {
        struct image_node *top = staged_extra(image, host, *extra);

        if (!top)
            continue;
        if (g_strcmp0(*extra, gitdir) == 0)
            drop_work_trees(image, top);
        TRY(copy_moved_in(image, top, *extra));
        g_ptr_array_add(tops, top);
    }
    if (tops->len == 0)
        return 0;

    const unsigned count = tops->len;
    if (image->root)
        g_ptr_array_add(tops, image->root); /* last, since an extra directory may contain it */
    TRY(join(image, tops));
    for (unsigned i = 0; i < count; i++) {
        const char *extra = ((struct image_node *)tops->pdata[i])->staged.origin;
        if (g_strcmp0(extra, gitdir) != 0)
            TRY(image_find_links(image, extra));
    }
    return 0;
}
