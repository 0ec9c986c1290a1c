/*
 * Packages share their directories with each other, with their services and with people. Undoing an
 * install removes what it brought, and as dpkg does, leaves what others have put there.
 */

#include "history/system/internal.h"
#include "policy/service_data.h"

static bool is_within(GHashTable *trees, const char *path)
{
    g_autofree char *above = g_strdup(path);

    while (*above && !g_hash_table_contains(trees, above))
        *strrchr(above, '/') = '\0';
    return *above;
}

static void note_owner(struct system_undo *undo, const char *path)
{
    struct attr attr;

    if (base_find(undo->past->base, path, &attr, NULL) == 0 && attr.mode) {
        g_hash_table_add(undo->users, GSIZE_TO_POINTER(attr.uid));
        g_hash_table_add(undo->groups, GSIZE_TO_POINTER(attr.gid));
    }
}

/*
 * Leaves everything at and below TOP, and adds TOP to the set LEFT. The user is told only if it
 * IS_NOTABLE.
 */
static int leave(struct system_undo *undo, const char *top, bool is_notable, GHashTable *left)
{
    g_autofree char *shown = ux_path_between(undo->past->workspace, top);

    if (!TRY(leave_tree(undo->past->editor, top)))
        return 0;
    g_hash_table_add(left, g_strdup(top));
    note_owner(undo, top);
    if (is_notable && !g_hash_table_contains(undo->later_files, top))
        ux_commit_result_add_yielded(undo->result, shown);
    return 0;
}

/*
 * The undo brings back the directory at PATH, but the workspace has made a new one there since. The
 * new one stays and gains the old entries, and each name that both have becomes a conflict.
 */
static int join_directories(struct system_undo *undo, const char *path,
                            const struct image_node *old)
{
    struct editor *editor = undo->past->editor;
    g_autoptr(GPtrArray) rows = ux_tree_values(old->names);

    if (!TRY(leave_path(editor, path)))
        return 0;
    g_hash_table_add(undo->settled, g_strdup(path));
    EACH (const struct image_name, row, rows) {
        g_autofree char *child = ux_path_join(path, row->name),
                        *shown = ux_path_between(undo->past->workspace, child);
        struct image_name *name;

        TRY(editor_name(editor, child, &name));
        if (row->node && editor_put(name, row->node))
            ux_commit_result_add_conflict(&(struct ux_commit_result){.conflicts = undo->found},
                                          shown, "added since", UX_CONFLICT_CHANGED);
    }
    return 0;
}

static int settle(struct system_undo *undo, const char *path, GHashTable *left)
{
    AUTO(tree_version_clear) struct version old = tree_find(undo->past->editor->image, path);
    g_autofree char *data = service_data_find(undo->past->workspace, path);
    struct attr now;

    TRY_AS(base_find(undo->past->base, path, &now, NULL), "cannot read %s", path);
    /* The undo would remove it, and it is gone already. */
    if (!now.mode && !old.attr.mode && (!data || strcmp(data, path) == 0))
        g_hash_table_add(undo->settled, g_strdup(path));
    else if (data)
        return leave(undo, data, true, left);
    else if (!g_hash_table_contains(undo->changed, path))
        return leave(undo, path, !old.attr.mode && !ux_path_below(path, "/var/lib"), left);
    else if (S_ISDIR(now.mode) && S_ISDIR(old.attr.mode) && old.node && !old.origin)
        return join_directories(undo, path, old.node);
    return 0;
}

/* A later package may own a directory that is empty, or a file that it found in place. */
static int leave_later_files(struct system_undo *undo)
{
    struct editor *editor = undo->past->editor;

    EACH_VALUE (const char, path, undo->later_files) {
        struct image_node *directory;
        struct attr now;

        if (!g_hash_table_contains(undo->changed, path) || tree_has(editor->image, path))
            continue;
        TRY_AS(base_find(undo->past->base, path, &now, NULL), "cannot read %s", path);
        TRY(S_ISDIR(now.mode) ? leave_directory(editor, path, &directory)
                              : leave_path(editor, path));
    }
    return 0;
}

int system_settle_leftovers(struct system_undo *undo)
{
    g_autoptr(GHashTable) left = ux_table_new(NULL);

    EACH (const struct ux_conflict, conflict, undo->found) {
        g_autofree char *path = g_canonicalize_filename(conflict->path, undo->past->workspace);

        if (!is_within(left, path) && !g_hash_table_contains(undo->settled, path) &&
            !volatiles_cover(undo->volatiles, path))
            TRY(settle(undo, path, left));
        if (is_within(left, path)) {
            note_owner(undo, path);
            g_hash_table_add(undo->settled, g_steal_pointer(&path));
        }
    }
    return leave_later_files(undo);
}
