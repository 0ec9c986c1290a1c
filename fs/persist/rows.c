/* The rows of a stage that are persistent state, and taking them out once they are saved. */
#include "persist/internal.h"

/* Which part of an image divide() leaves in it. */
enum part {
    PART_PERSISTENT,
    PART_REST,
};

/*
 * Adds to NAMES the entries below DIRECTORY that are within PATHS, and the new directories that
 * have only such entries. Leaves only PART in the image. Returns whether all of DIRECTORY's entries
 * were added.
 */
static bool divide(struct image_node *directory, const char *path, const char *const *paths,
                   enum part part, GPtrArray *names)
{
    g_autoptr(GPtrArray) children = ux_tree_values(directory->names);
    bool is_all = children->len > 0;

    EACH (struct image_name, name, children) {
        g_autofree char *child = ux_path_join(path, name->name);
        const bool is_there = ux_path_within_any(child, paths);
        const bool is_ancestor =
            !is_there && name->node && name->node->names && ux_path_overlaps_any(child, paths);
        const bool persists =
            is_there || (is_ancestor && divide(name->node, child, paths, part, names) &&
                         !name->node->staged.origin && !name->replaced.attr.mode);

        is_all &= persists;
        if (persists)
            g_ptr_array_add(names, name);
        if (part == PART_REST ? persists : !is_there && !is_ancestor)
            g_tree_remove(directory->names, name->name);
    }
    return is_all;
}

GPtrArray *rows_isolate(struct image *scratch, const char *const *paths)
{
    GPtrArray *names = g_ptr_array_new();

    if (scratch->root)
        divide(scratch->root, "/", paths, PART_PERSISTENT, names);
    return names;
}

void persist_leave_out(const struct record *record, struct image *scratch)
{
    g_autoptr(GPtrArray) paths = persist_paths(record), names = g_ptr_array_new();

    if (scratch->root)
        divide(scratch->root, "/", UX_STRV(paths), PART_REST, names);
}

int rows_unstage(const struct image *scratch, GPtrArray *names)
{
    struct stage_batch *batch = stage_batch_new();
    struct stage_counters counters;
    int r = stage_counters(scratch->stage, &counters);

    EACH (const struct image_name, name, names)
        stage_put_name(batch, name->parent->id, name->name, 0, NULL);
    if (r == 0)
        r = stage_write(scratch->stage, batch,
                        (struct stage_counters){counters.generation + 1, counters.next_id},
                        counters.generation);
    stage_batch_free(batch);
    return r;
}
