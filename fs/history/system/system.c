/* The order in which the parts of a system undo are merged. */
#include "history/system/internal.h"

static void system_undo_clear(struct system_undo *undo)
{
    g_hash_table_unref(undo->changed);
    g_hash_table_unref(undo->later_files);
    g_hash_table_unref(undo->users);
    g_hash_table_unref(undo->groups);
}

static void add_changed(struct system_undo *undo, const char *relative)
{
    char *path = g_canonicalize_filename(relative, undo->past->store->workspace);

    while (!g_hash_table_contains(undo->changed, path)) {
        g_hash_table_add(undo->changed, path);
        path = g_path_get_dirname(path);
    }
    g_free(path);
}

static int find_changed(struct system_undo *undo)
{
    g_autoptr(GVariant) record = NULL;

    TRY(revision_get(undo->past->store, undo->revision, &record));
    g_autoptr(GPtrArray) changes = revision_changes(record);

    EACH (const struct ux_change, change, changes) {
        add_changed(undo, change->path);
        if (change->from)
            add_changed(undo, change->from);
    }
    return 0;
}

static int merge_databases(struct system_undo *undo)
{
    EACH (const struct ux_conflict, conflict, undo->found) {
        g_autofree char *path =
            g_canonicalize_filename(conflict->path, undo->past->store->workspace);

        if (!g_hash_table_contains(undo->settled, path) &&
            g_hash_table_contains(undo->changed, path) && !volatiles_cover(undo->volatiles, path))
            TRY(databases_merge(undo, path));
    }
    return 0;
}

int system_settle(struct past *past, uint64_t revision, struct volatiles *volatiles,
                  GPtrArray *found, GHashTable *settled, struct ux_commit_result *result)
{
    const char *workspace = past->store->workspace;

    if (!ux_path_below("/etc", workspace) && !ux_path_below(DPKG_STATUS, workspace))
        return 0;

    AUTO(system_undo_clear)
    struct system_undo undo = {past,
                               revision,
                               volatiles,
                               found,
                               result,
                               settled,
                               .changed = tree_names_new(),
                               .later_files = tree_names_new(),
                               .users = g_hash_table_new(NULL, NULL),
                               .groups = g_hash_table_new(NULL, NULL)};

    TRY(find_changed(&undo));
    /* Each step depends on which packages, files and data the earlier steps have left. */
    if (g_hash_table_contains(undo.changed, DPKG_STATUS)) {
        TRY(packages_merge(&undo));
        TRY(leftovers_settle(&undo));
    }
    TRY(merge_databases(&undo));
    return accounts_merge(&undo);
}
