#include "change/editor.h"

#include <fcntl.h>
#include <string.h>

#include "change/foreign.h"
#include "ux/error.h"
#include "ux/path.h"

int editor_new(struct base *base, struct editor **ret)
{
    struct attr attr;

    TRY_AS(base_find(base, "/", &attr, NULL), "cannot read /");
    *ret = g_new(struct editor, 1);
    **ret = (struct editor){image_new(base, "/"), inodes_new(base), inodes_new(base)};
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
    inodes_free(editor->foreign);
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

static void note_inode(struct inodes *table, const char *origin, const struct attr *attr,
                       struct image_node *node)
{
    if (has_links(attr))
        inodes_put(table, origin, attr, node);
}

bool editor_alias(struct editor *editor, const struct version *version, struct image_node *node)
{
    const struct image_node *known = find_inode(editor->foreign, version->origin, &version->attr);

    if (!known)
        note_inode(editor->foreign, version->origin, &version->attr, node);
    return !known || known == node;
}

int editor_name_in(struct editor *editor, struct image_node *directory, const char *name,
                   struct image_name **ret)
{
    struct image_node *node = NULL;
    struct witness seen = {0};

    *ret = directory && directory->names ? g_tree_lookup(directory->names, name) : NULL;
    if (*ret || !directory || !directory->names)
        return 0;

    g_autofree char *origin =
        directory->staged.origin ? ux_path_join(directory->staged.origin, name) : NULL;
    if (origin)
        TRY_AS(base_find(editor->image->base, origin, &seen.attr, NULL), "cannot read %s", origin);
    if (seen.attr.mode && !(node = find_inode(editor->own, origin, &seen.attr))) {
        node = image_add_base_node(editor->image, origin, &seen.attr);
        note_inode(editor->own, origin, &seen.attr, node);
    }
    *ret = image_add_name(editor->image, directory, name, node, &seen);
    return 0;
}

int editor_name(struct editor *editor, const char *path, struct image_name **ret)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_name *parent = NULL;

    if (above[1])
        TRY(editor_name(editor, above, &parent));
    return editor_name_in(editor,
                          !above[1] ? editor->image->root
                          : parent  ? parent->node
                                    : NULL,
                          ux_path_name(path), ret);
}

/* Its tree is no longer as it is on disk, so it cannot be moved from there whole. */
static void spoil(const struct image_node *node)
{
    if (node->loaded_with)
        node->loaded_with->is_whole = false;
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
    spoil(name->parent);
    if (node && node->loaded_with != node)
        spoil(node);
    return old;
}

void editor_set(struct image_node *node, const struct attr *attr, unsigned parts, GBytes *xattrs)
{
    struct attr *own = &node->attr, before = *own;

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
    if (parts & ATTR_XATTRS || memcmp(own, &before, sizeof before) != 0)
        spoil(node);
}

static void adopt(struct editor *editor, struct image_node *directory, const char *name,
                  struct image_node *child)
{
    image_add_name(editor->image, directory, name, child, &(struct witness){0});
    child->attr.nlink += !child->names;
}

/* Takes PATH, which is NAME in DIRECTORY. TOP is the first that this call loads,
 * or NULL for that. */
static int load(struct editor *editor, int directory, const char *name, char *path,
                struct image_node *top, struct image_node **ret)
{
    g_autofree char *held = path;
    g_autoptr(GPtrArray) names = NULL;
    struct attr attr;

    TRY_AS(attr_read(directory, name, &attr, NULL), "cannot read %s", path);
    *ret = find_inode(editor->foreign, NULL, &attr);
    if (*ret && (*ret)->loaded_with != top) {
        spoil(*ret);
        if (top)
            top->is_whole = false;
    }
    if (*ret)
        return 0;

    struct image_node *node = *ret =
        image_add_node(editor->image, 0, &attr, &(struct staged){.content = CONTENT_FOREIGN});
    node->foreign = g_steal_pointer(&held);
    node->loaded_with = top ?: node;
    node->is_whole = !top;
    node->attr.nlink = node->names ? attr.nlink : 0;
    note_inode(editor->foreign, NULL, &attr, node);
    if (!node->names)
        return 0;

    AUTO_FD fd = ux_path_open(directory, name, O_PATH);
    TRY_AS(fd < 0 ? fd : file_list(fd, &names), "cannot list %s", path);
    EACH (const struct listed, listed, names) {
        struct image_node *child;
        TRY(load(editor, fd, listed->name, ux_path_join(path, listed->name), node->loaded_with,
                 &child));
        adopt(editor, node, listed->name, child);
    }
    return 0;
}

int editor_load(struct editor *editor, const char *path, struct image_node **ret)
{
    AUTO_FD fd = foreign_open(path, O_PATH);

    *ret = NULL;
    return fd == -ENOENT
               ? 0
               : load(editor, TRY_AS(fd, "cannot open %s", path), "", g_strdup(path), NULL, ret);
}

int editor_import(struct editor *editor, const struct image *from, const struct version *version,
                  struct image_node **ret)
{
    *ret = find_inode(editor->foreign, version->origin, &version->attr);
    if (*ret)
        return 0;

    struct image_node *node = *ret = image_add_foreign(editor->image, from, version);
    note_inode(editor->foreign, version->origin, &version->attr, node);
    node->attr.nlink = node->names ? node->attr.nlink : 0;
    if (!node->names)
        return 0;

    g_autoptr(GHashTable) names = tree_names_new();
    TRY(tree_names(from, version, names));
    g_autoptr(GPtrArray) all = ux_table_values(names);
    EACH (const char, name, all) {
        AUTO(version_clear) struct version each = {0};
        struct image_node *child = NULL;
        TRY(tree_child(from, version, name, &each));
        if (each.attr.mode)
            TRY(editor_import(editor, from, &each, &child));
        if (child)
            adopt(editor, node, name, child);
    }
    return 0;
}

/* As a job's `rm -r` would, so that the commit learns of links from there to files that stay. */
void editor_empty(struct editor *editor, struct image_node *directory)
{
    AUTO(version_clear)
    struct version version = {
        .attr = directory->attr, .node = directory, .origin = g_strdup(directory->staged.origin)};
    g_autoptr(GHashTable) names = tree_names_new();
    struct image_name *name;

    if (tree_names(editor->image, &version, names) < 0)
        return; /* it goes whole all the same */

    g_autoptr(GPtrArray) all = ux_table_values(names);
    EACH (const char, each, all)
        if (editor_name_in(editor, directory, each, &name) == 0 && name)
            editor_put(name, NULL);
}

static bool is_alone_on_the_way(const struct image *image, const struct image_name *name)
{
    EACH_IN_TREE (struct image_name, other, name->parent->names)
        if (other != name)
            return false;
    return name->node && name->node->names && image_is_in_place(name) &&
           ux_path_below(image->home, name->node->staged.origin);
}

/* A row that only says that nothing is there has done its job. */
static void drop_idle_rows(struct image *image)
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
    drop_idle_rows(image);
    while (strcmp(image->top, image->home) != 0 && g_tree_nnodes(image->root->names) > 0 &&
           is_alone_on_the_way(image,
                               name = g_tree_node_value(g_tree_node_first(image->root->names)))) {
        image->root = name->node;
        g_free(image->top);
        image->top = g_strdup(image->root->staged.origin);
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
