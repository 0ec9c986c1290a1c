#include "history/past/leave.h"

#include "ux/error.h"
#include "ux/path.h"

/* The row for PATH in the workspace's own directory, wherever the undo puts that. May be NULL. */
static int find_own_name(struct editor *editor, const char *path, struct image_name **ret)
{
    g_autofree char *above = g_path_get_dirname(path);

    if (!g_hash_table_contains(editor->image->origins, above) && above[1])
        TRY(find_own_name(editor, above, ret)); /* this makes the parent's node */
    return editor_name_in(editor, g_hash_table_lookup(editor->image->origins, above),
                          ux_path_name(path), ret);
}

int leave_directory(struct editor *editor, const char *path, struct image_node **ret)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_node *parent;
    struct image_name *name = NULL;

    *ret = path[1] ? NULL : editor->image->root;
    if (*ret)
        return 0;
    TRY(leave_directory(editor, above, &parent));
    TRY(editor_name_in(editor, parent, ux_path_name(path), &name));
    if (!name || name->node) {
        *ret = name && name->node->names ? name->node : NULL;
        return 0;
    }
    struct image_node *own = g_hash_table_lookup(editor->image->origins, path);

    if (own && own->names && !own->placed) {
        editor_empty(editor, own);
        editor_put(name, *ret = own);
    }
    return 0;
}

int leave_path(struct editor *editor, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_node *parent;
    struct image_name *name;

    TRY(find_own_name(editor, path, &name));
    if (!name || !name->replaced.attr.mode) {
        TRY(editor_name(editor, path, &name));
        if (name && name->node && !image_has_base_content(name->node))
            editor_put(name, NULL);
        return true;
    }
    struct image_node *own = g_hash_table_lookup(editor->image->origins, path);

    /* The file's node is known by another of its hard links. */
    if (!own)
        return false;
    TRY(leave_directory(editor, above, &parent));
    TRY(editor_name_in(editor, parent, ux_path_name(path), &name));
    if (!name || (own->names && own->placed && own->placed != name))
        return false;
    if (name->node != own)
        editor_put(name, own);
    editor_set(own, &own->staged.base, ATTR_MODE | ATTR_OWNER | ATTR_MTIME, NULL);
    own->staged.changed &= ~ATTR_ALL;
    return true;
}

int leave_tree(struct editor *editor, const char *path)
{
    if (!TRY(leave_path(editor, path)))
        return false;

    const struct image_node *own = g_hash_table_lookup(editor->image->origins, path);
    g_autoptr(GPtrArray) rows = own && own->names ? ux_tree_values(own->names) : g_ptr_array_new();

    EACH (const struct image_name, row, rows) {
        g_autofree char *child = ux_path_join(path, row->name);

        if (!TRY(leave_tree(editor, child)))
            return false;
    }
    return true;
}
