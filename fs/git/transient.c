#include "git/transient.h"

#include <string.h>

#include "git/format/layout.h"
#include "tree/tree.h"

/* A file that the workspace had under another name is not a lock, whatever it is called now. */
bool git_is_leftover(struct image *image, const struct image_name *name)
{
    const struct image_node *node = name->node;

    if (!node || !git_is_transient_name(name->name) || !name->parent->placed ||
        g_tree_lookup(name->parent->names, name->name) != name || image_has_base_content(node) ||
        (node->staged.origin && !image_is_in_place(name)))
        return false;
    g_autofree char *path = image_name_path(image, name);
    return git_is_transient(path, tree_has, image) && (!node->names || strstr(path, "/objects/"));
}
