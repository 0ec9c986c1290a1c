/* The order in which the parts of a system undo are merged. */
#include "history/system/internal.h"

static void add_changed(struct system_undo *undo, const char *relative)
{
    char *path = g_canonicalize_filename(relative, undo->past->workspace);

    while (!g_hash_table_contains(undo->changed, path)) {
        g_hash_table_add(undo->changed, path);
        path = g_path_get_dirname(path);
    }
    g_free(path);
}

static void find_changed(struct system_undo *undo, GVariant *record)
{
    g_autoptr(GPtrArray) changes = revision_changes(record);

    EACH (const struct ux_change, change, changes) {
        add_changed(undo, change->path);
        if (change->from)
            add_changed(undo, change->from);
    }
}

static int merge_databases(struct system_undo *undo)
{
    EACH (const struct ux_conflict, conflict, undo->found) {
        g_autofree char *path = g_canonicalize_filename(conflict->path, undo->past->workspace);

        if (!g_hash_table_contains(undo->settled, path) &&
            g_hash_table_contains(undo->changed, path) && !volatiles_cover(undo->volatiles, path))
            TRY(databases_merge(undo, path));
    }
    return 0;
}

int system_settle(struct past *past, uint64_t revision, GVariant *record,
                  struct volatiles *volatiles, GPtrArray *found, GHashTable *settled,
                  struct ux_commit_result *result)
{

    if (!ux_path_below("/etc", past->workspace) && !ux_path_below(DPKG_STATUS, past->workspace))
        return 0;

    g_autoptr(GHashTable) changed = ux_table_new(NULL), later_files = ux_table_new(NULL);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL),
                          groups = g_hash_table_new(NULL, NULL);
    struct system_undo undo = {past,    revision, volatiles,   found, result,
                               settled, changed,  later_files, users, groups};

    find_changed(&undo, record);
    /* Each step depends on which packages, files and data the earlier steps have left. */
    if (g_hash_table_contains(undo.changed, DPKG_STATUS)) {
        TRY(dpkg_status_merge(&undo));
        TRY(system_settle_leftovers(&undo));
    }
    TRY(merge_databases(&undo));
    return accounts_merge(&undo);
}
