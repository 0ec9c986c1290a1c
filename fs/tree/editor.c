#include "tree/editor.h"

#include <string.h>

int editor_new(struct base *base, struct editor **ret)
{
    struct attr attr;

    TRY_AS(base_find(base, "/", &attr, NULL), "cannot read /");
    *ret = NEW(editor, image_new(base, "/"), inodes_new(base));
    (*ret)->image->home = base_workspace(base);
    (*ret)->image->root = image_add_base_node((*ret)->image, "/", &attr);
    return 0;
}

void editor_free(struct editor *editor)
{
    if (!editor)
        return;
    image_free(editor->image);
    inodes_free(editor->own);
    g_free(editor);
}

static bool has_links(const struct attr *attr)
{
    return !S_ISDIR(attr->mode) && attr->nlink > 1;
}

static struct image_node *find_inode(const struct inodes *table, const char *origin,
                                     const struct attr *attr)
{
    return has_links(attr) ? inodes_get(table, origin, attr) : NULL;
}

int editor_name_in(struct editor *editor, struct image_node *directory, const char *name,
                   struct image_name **ret)
{
    struct image_node *node = NULL;
    struct baseline seen = {0};

    *ret = directory && directory->names ? g_tree_lookup(directory->names, name) : NULL;
    if (*ret || !directory || !directory->names)
        return 0;

    g_autofree char *origin =
        directory->staged.origin ? ux_path_join(directory->staged.origin, name) : NULL;
    if (origin)
        TRY_AS(base_find(editor->image->base, origin, &seen.attr, NULL), "cannot read %s", origin);
    if (seen.attr.mode && !(node = find_inode(editor->own, origin, &seen.attr))) {
        node = image_add_base_node(editor->image, origin, &seen.attr);
        if (has_links(&seen.attr))
            inodes_put(editor->own, origin, &seen.attr, node);
    }
    *ret = image_add_name(editor->image, directory, name, node, &seen);
    return 0;
}

int editor_name(struct editor *editor, const char *path, struct image_name **ret)
{
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    struct image_node *directory = editor->image->root;

    *ret = NULL;
    for (char **name = names; *name; name++) {
        TRY(editor_name_in(editor, directory, *name, ret));
        directory = *ret ? (*ret)->node : NULL;
    }
    return 0;
}

int editor_own_name(struct editor *editor, const char *path, struct image_name **name,
                    struct image_node **node)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_node *parent = g_hash_table_lookup(editor->image->origins, above);

    if (!parent)
        TRY(editor_own_name(editor, above, name, &parent));
    TRY(editor_name_in(editor, parent, ux_path_name(path), name));
    *node = *name && (*name)->replaced.attr.mode
                ? g_hash_table_lookup(editor->image->origins, path)
                      ?: find_inode(editor->own, path, &(*name)->replaced.attr)
                : NULL;
    return 0;
}

static void count_link(struct image_name *name, int step)
{
    struct image_node *counted = name->node && name->node->names ? name->parent : name->node;

    if (counted && (!counted->names || counted->attr.nlink > 1))
        counted->attr.nlink = MAX((int64_t)counted->attr.nlink + step, counted->names ? 2 : 0);
}

struct image_node *editor_put(struct image_name *name, struct image_node *node)
{
    struct image_node *old = name->node;

    count_link(name, -1);
    name->node = node;
    count_link(name, 1);
    name->forced = true;
    name->parent->attr.mtime = attr_now();
    name->parent->staged.changed |= CHANGED_ENTRIES;
    return old;
}

void editor_set(struct image_node *node, const struct attr *attr, unsigned parts, GBytes *xattrs)
{
    struct attr *own = &node->attr;

    own->mode = parts & ATTR_MODE ? (own->mode & S_IFMT) | (attr->mode & ALLPERMS) : own->mode;
    own->uid = parts & ATTR_OWNER ? attr->uid : own->uid;
    own->gid = parts & ATTR_OWNER ? attr->gid : own->gid;
    own->atime = parts & ATTR_ATIME ? attr->atime : own->atime;
    own->mtime = parts & ATTR_MTIME ? attr->mtime : own->mtime;
    if (parts & ATTR_XATTRS) {
        g_bytes_unref(node->staged.xattrs);
        node->staged.xattrs = xattrs ? g_bytes_ref(xattrs) : NULL;
    }
    node->staged.changed |= parts;
}

/* A job's `rm -r` does the same. It lets the commit learn of hard links to files that stay. */
void editor_empty(struct editor *editor, struct image_node *directory)
{
    AUTO(tree_version_clear)
    struct version version = {
        .attr = directory->attr, .node = directory, .origin = g_strdup(directory->staged.origin)};
    g_autoptr(GHashTable) names = ux_table_new(NULL);
    struct image_name *name;

    if (tree_names(editor->image, &version, names) < 0)
        return; /* the directory is deleted as a whole all the same */

    EACH_VALUE (const char, each, names)
        if (editor_name_in(editor, directory, each, &name) == 0 && name)
            editor_put(name, NULL);
}

static bool only_leads_to_workspace(const struct image *image, const struct image_name *name)
{
    EACH_IN_TREE (struct image_name, other, name->parent->names)
        if (other != name)
            return false;
    return name->node && name->node->names && image_is_in_place(name) &&
           ux_path_below(image->home, name->node->staged.origin);
}

/* Drops the names that were only looked up, and have an entry in neither the base nor the image. */
static void drop_empty_names(struct image *image)
{
    EACH (struct image_name, name, image->names)
        if (!name->node && !name->replaced.attr.mode &&
            g_tree_lookup(name->parent->names, name->name) == name)
            g_tree_remove(name->parent->names, name->name);
}

int editor_finish(struct editor *editor)
{
    struct image *image = editor->image;
    struct image_name *name;

    if (image->home[1])
        TRY(editor_name(editor, image->home, &name));
    TRY(image_survey(image));
    EACH (struct image_node, node, image->nodes)
        if (node->names && !node->placed && node != image->root)
            editor_empty(editor, node);
    drop_empty_names(image);
    while (strcmp(image->top, image->home) != 0 && g_tree_nnodes(image->root->names) > 0 &&
           only_leads_to_workspace(
               image, name = g_tree_node_value(g_tree_node_first(image->root->names)))) {
        image->root = name->node;
        ux_replace(&image->top, g_strdup(image->root->staged.origin));
    }
    EACH (struct image_node, node, image->nodes) {
        node->was_moved = false;
        if (node->staged.origin)
            image_forget_undone(&node->attr, &node->staged);
    }
    TRY(image_survey(image));
    TRY(image_find_links(image, image->home));
    for (const char *const *extra = base_extras(image->base); *extra; extra++)
        TRY(image_find_links(image, *extra));
    return image_prune(image);
}
