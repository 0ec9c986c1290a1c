#include "revision/overlay.h"

#include "revision/contents.h"
#include "ux/path.h"

const char *overlay_split(const char *workspace, const char *path, const char **rest)
{
    const char *below = ux_path_below(path, workspace);

    *rest = below ?: path + 1;
    return below ? TREE_WORKSPACE : TREE_HOST;
}

char *overlay_join(const char *workspace, const char *directory, const char *name)
{
    if (directory)
        return ux_path_join(directory, name);
    return g_strdup(strcmp(name, TREE_WORKSPACE) == 0 ? workspace : "/");
}

/* The names that lead from a tree's top to PATH. */
static char **list_names(const char *workspace, const char *path)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const char *rest;

    g_strv_builder_add(names, overlay_split(workspace, path, &rest));
    g_auto(GStrv) others = g_strsplit(rest, "/", -1);

    g_strv_builder_addv(names, (const char **)others);
    return g_strv_builder_end(names);
}

int overlay_find(struct packs *packs, struct tree_entry *top, const char *workspace,
                 const char *path, struct tree_entry **ret, bool *is_known)
{
    g_auto(GStrv) names = list_names(workspace, path);
    bool knows = top != NULL;

    for (char **name = names; top && *name; name++) {
        TRY(tree_entry_load(packs, top));
        struct tree_entry *child = tree_entry_child(top, *name);

        knows = child || !top->is_partial;
        top = child;
    }
    *ret = tree_entry_exists(top) ? top : NULL;
    if (is_known)
        *is_known = knows;
    return 0;
}

int overlay_trees(struct packs *packs, struct tree_entry *below, struct tree_entry *above,
                  struct tree_entry **ret)
{
    if (!above || !above->is_partial || !tree_entry_is_directory(below) ||
        below->storage == STORAGE_UNKNOWN) {
        *ret = tree_entry_ref(above ?: below);
        return 0;
    }
    TRY(tree_entry_load_both(packs, below, above));
    OWNED(tree_entry) both = tree_entry_copy(below);

    both->attr = above->attr;
    g_bytes_unref(both->xattrs);
    both->xattrs = above->xattrs ? g_bytes_ref(above->xattrs) : NULL;
    EACH_CHILD (name, child, above) {
        struct tree_entry *laid;

        TRY(overlay_trees(packs, tree_entry_child(below, name), child, &laid));
        tree_entry_set_child(both, name, laid);
    }
    *ret = g_steal_pointer(&both);
    return 0;
}

/* Adds to SELECTED, which is the counterpart of FROM, what FROM has at the path NAMES. */
static int select_names(struct packs *packs, struct tree_entry *from, char **names,
                        struct tree_entry *selected)
{
    TRY(tree_entry_load(packs, from));
    struct tree_entry *child = tree_entry_child(from, *names),
                      *way = tree_entry_child(selected, *names);

    if (!child && !from->is_partial)
        tree_entry_set_child(selected, *names, tree_entry_new_absent());
    if (!child || way == child)
        return 0;
    if (!names[1] || !tree_entry_is_directory(child)) {
        tree_entry_set_child(selected, *names, tree_entry_ref(child));
        return 0;
    }
    if (!way) {
        way = tree_entry_new_partial(&child->attr, child->volume);
        way->xattrs = child->xattrs ? g_bytes_ref(child->xattrs) : NULL;
        tree_entry_set_child(selected, *names, way);
    }
    return select_names(packs, child, names + 1, way);
}

int overlay_select(struct packs *packs, struct tree_entry *top, const char *workspace,
                   const char *const *paths, struct tree_entry **ret)
{
    OWNED(tree_entry) selected = tree_entry_new_top();

    for (; *paths; paths++) {
        g_auto(GStrv) names = list_names(workspace, *paths);

        TRY(select_names(packs, top, names, selected));
    }
    *ret = g_steal_pointer(&selected);
    return 0;
}

int overlay_compare(const struct overlay_walk *walk, const char *path, struct tree_entry *old,
                    struct tree_entry *new)
{
    if (tree_entry_is_same(old, new) || (path && TRY(walk->visit(walk->context, path, old, new))))
        return 0;
    if (!tree_entry_is_directory(old) && !tree_entry_is_directory(new))
        return 0;
    TRY(contents_check(tree_entry_load_both(walk->packs, old, new), path ?: walk->workspace));
    g_autoptr(GPtrArray) names = tree_entry_names(old, new);

    EACH (const char, name, names) {
        struct tree_entry *first = tree_entry_child(old, name),
                          *second = tree_entry_child(new, name);

        if (first == second || (!first && old && old->is_partial) ||
            (!second && new &&new->is_partial))
            continue;
        g_autofree char *below = overlay_join(walk->workspace, path, name);

        TRY(overlay_compare(walk, below, first, second));
    }
    return 0;
}
