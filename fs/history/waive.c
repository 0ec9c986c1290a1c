/* Dropping the conflicts of an undo where the later edit does not matter. */

#include "diff/derived.h"
#include "git/work.h"
#include "history/internal.h"
#include "history/past/leave.h"
#include "history/system/system.h"
#include "tree/sqlite.h"

/* Whether the undo would put back just what the workspace has. */
static bool is_undone_already(const struct past *past, const char *path, const struct attr *now)
{
    const struct image *image = past->editor->image;
    AUTO(tree_version_clear) struct version old = tree_find(image, path);

    if (!S_ISREG(now->mode) || !attr_same_access(&old.attr, now) || old.attr.size != now->size ||
        !old.node || g_strcmp0(old.node->staged.origin, path) == 0)
        return false;
    const struct fingerprint print =
        content_fingerprint_of(image, old.node, past->base, old.origin, path);

    return fingerprint_known(print) &&
           fingerprint_equal(print, content_fingerprint_of(image, NULL, past->base, path, path));
}

/* The paths that a revision added along with git commits. A later reset or revert removes those. */
static GHashTable *find_added(const char *workspace, GVariant *record, GVariant *records)
{
    GHashTable *added = ux_table_new(NULL);

    if (!records || g_variant_n_children(records) == 0)
        return added;
    g_autoptr(GPtrArray) changes = revision_changes(record);

    EACH (const struct ux_change, change, changes)
        if (!change->old_mode && !sqlite_is_companion_name(change->path))
            g_hash_table_add(added, g_canonicalize_filename(change->path, workspace));
    return added;
}

/* Ignore rules or a cache tag that the revision itself wrote cannot make a file count as derived.
 */
static void distrust_changes(const struct past *past, GVariant *record, struct derived *derived)
{
    g_autoptr(GHashTable) written = ux_table_new(NULL);

    revision_add_written(past->store, record, written);
    EACH_VALUE (const char, path, written)
        derived_distrust(derived, path);
}

/*
 * Returns whether PATH is one of git's own files. A repository is reported once, however many of
 * its files differ.
 */
static bool report_git_conflict(struct base *base, GVariant *records, const char *path,
                                GHashTable *reported, struct ux_commit_result *result)
{
    char *whole = NULL;

    if (!git_undo_conflict_is_real(base, records, path, &whole))
        return true;
    g_autofree char *shown = whole ? ux_path_between(base_workspace(base), whole) : NULL;

    if (whole && g_hash_table_add(reported, whole))
        ux_commit_result_add_conflict(result, shown, "this repository has been used since",
                                      UX_CONFLICT_CHANGED);
    return shown;
}

static int waive_found(struct past *past, uint64_t revision, GVariant *record, GHashTable *settled,
                       struct ux_commit_result *result)
{
    const char *workspace = past->workspace;
    OWNED(volatiles) volatiles = volatiles_new(workspace);
    OWNED(derived) derived = derived_new(workspace);
    g_autoptr(GPtrArray) found = g_steal_pointer(&result->conflicts);
    g_autoptr(GHashTable) reported = ux_table_new(NULL);
    g_autoptr(GVariant) records = revision_git_records(record);
    g_autoptr(GHashTable) added = find_added(workspace, record, records);

    TRY(revision_find_volatiles(past->store, revision, volatiles));
    distrust_changes(past, record, derived);
    TRY(image_survey(past->editor->image));
    TRY(system_settle(past, revision, record, volatiles, found, settled, result));
    EACH (const struct ux_conflict, conflict, found) {
        g_autofree char *path = g_canonicalize_filename(conflict->path, workspace);
        struct attr now;

        if (g_hash_table_contains(settled, path) ||
            report_git_conflict(past->base, records, path, reported, result))
            continue;
        TRY_AS(base_find(past->base, path, &now, NULL), "cannot read %s", path);
        const bool stays =
            volatiles_cover(volatiles, path) ||
            (now.mode ? is_undone_already(past, path, &now) : g_hash_table_contains(added, path));

        if (stays ? !TRY(leave_path(past->editor, path))
                  : !derived_covers(derived, path, S_ISDIR(now.mode)))
            ux_commit_result_add_conflict(result, conflict->path, conflict->reason, conflict->kind);
    }
    return 0;
}

int waive_conflicts(struct past *past, uint64_t revision, struct ux_commit_result *result)
{
    g_autoptr(GVariant) record = NULL;

    TRY(revision_get(past->store, revision, &record));
    g_autoptr(GVariant) records = revision_git_records(record);
    g_autoptr(GHashTable) settled = git_undo_find_switched(past->base, records);
    g_autoptr(GPtrArray) paths = ux_table_values(settled);

    if (paths->len > 0)
        TRY(image_survey(past->editor->image));
    EACH (const char, path, paths)
        if (!TRY(leave_path(past->editor, path)))
            g_hash_table_remove(settled, path);
    return result->conflicts ? waive_found(past, revision, record, settled, result) : 0;
}
