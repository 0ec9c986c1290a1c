#include "tree/tree.h"

#include <string.h>

void tree_version_clear(struct version *version)
{
    g_free(version->path);
    g_free(version->shown);
    g_free(version->origin);
    g_free(version->position);
}

static struct version version_of(char *path, const struct image_node *node)
{
    return (struct version){path, .attr = node->attr, .node = node,
                            .origin = g_strdup(node->staged.origin)};
}

int tree_child(const struct image *image, const struct version *directory, const char *name,
               struct version *ret)
{
    const struct image_node *node = directory->node;
    const struct image_name *row = node && node->names ? g_tree_lookup(node->names, name) : NULL;

    *ret = (struct version){ux_path_join(directory->path, name)};
    if (row && row->node)
        *ret = version_of(ret->path, row->node);
    if (row || !directory->origin || !S_ISDIR(directory->attr.mode))
        return 0;
    ret->origin = ux_path_join(directory->origin, name);
    return TRY_AS(base_find(image->base, ret->origin, &ret->attr, NULL), "cannot read %s",
                  ret->origin);
}

/* Follows the image's names from NODE, and leaves *REST at the first name that the image lacks. */
static const struct image_node *follow_rows(const struct image_node *node, const char **rest)
{
    while (node && node->names && **rest) {
        const size_t length = strcspn(*rest, "/");
        char name[NAME_MAX + 1];

        *(char *)mempcpy(name, *rest, MIN(length, NAME_MAX)) = '\0';
        const struct image_name *row = length > NAME_MAX ? NULL : g_tree_lookup(node->names, name);

        if (!row)
            break;
        node = row->node;
        *rest += length + ((*rest)[length] == '/');
    }
    return node;
}

struct version tree_find(const struct image *image, const char *path)
{
    const char *rest = image->root ? ux_path_below(path, image->top) : NULL;
    const struct image_node *node = rest ? follow_rows(image->root, &rest) : NULL;

    if (node && !*rest)
        return version_of(g_strdup(path), node);
    struct version found = {g_strdup(path)};

    if (!rest)
        found.origin = g_strdup(path);
    else if (node && node->names && node->staged.origin)
        found.origin = ux_path_join(node->staged.origin, rest);
    if (found.origin && base_find(image->base, found.origin, &found.attr, NULL) < 0)
        found.attr.mode = 0;
    return found;
}

bool tree_has(void *image, const char *path)
{
    AUTO(tree_version_clear) struct version version = tree_find(image, path);
    return version.attr.mode;
}

int tree_names(const struct image *image, const struct version *directory, GHashTable *names)
{
    g_autoptr(GPtrArray) listing = NULL;
    struct source *source;
    struct attr attr;

    if (directory->node)
        EACH_IN_TREE (struct image_name, row, directory->node->names)
            g_hash_table_add(names, g_strdup(row->name));
    if (!directory->origin)
        return 0;
    TRY_AS(base_find(image->base, directory->origin, &attr, &source), "cannot read %s",
           directory->origin);
    TRY_AS(base_list(image->base, source, directory->origin, &listing), "cannot list %s",
           directory->origin);
    EACH (const struct listed, listed, listing)
        g_hash_table_add(names, g_strdup(listed->name));
    return 0;
}

char *tree_locate(const struct image *image, const struct version *version)
{
    struct source *source;
    struct attr attr;

    if (version->node && !image_has_base_content(version->node))
        return g_strdup(version->node->foreign);
    if (!version->origin || base_find(image->base, version->origin, &attr, &source) < 0 ||
        source->attached)
        return NULL;
    return source->frozen ? g_build_filename(source->location,
                                             ux_path_below(version->origin, source->path), NULL)
                          : g_strdup(version->origin);
}

struct image_node *image_add_foreign(struct image *image, const struct image *from,
                                     const struct version *version)
{
    const bool has_own_xattrs = version->node && staged_owns_xattrs(&version->node->staged);
    GBytes *xattrs = has_own_xattrs ? version->node->staged.xattrs : NULL;
    struct image_node *node =
        image_add_node(image, 0, &version->attr,
                       &(struct staged){.content = CONTENT_FOREIGN,
                                        .changed = has_own_xattrs ? ATTR_XATTRS : 0,
                                        .xattrs = xattrs ? g_bytes_ref(xattrs) : NULL});

    node->foreign = tree_locate(from, version);
    return node;
}

int tree_walk(const struct image *image, const struct version *directory, tree_visit *visit,
              void *context)
{
    if (!S_ISDIR(directory->attr.mode))
        return 0;

    g_autoptr(GHashTable) names = ux_table_new(NULL);
    TRY(tree_names(image, directory, names));
    EACH_VALUE (const char, name, names) {
        AUTO(tree_version_clear) struct version child = {0};
        TRY(tree_child(image, directory, name, &child));
        if (child.attr.mode)
            TRY(visit(context, NULL, &child));
        TRY(tree_walk(image, &child, visit, context));
    }
    return 0;
}
