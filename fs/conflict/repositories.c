/* Asks fs/git to merge the repositories that a commit changes, and reports its outcome. */
#include <string.h>

#include "conflict/judge.h"
#include "revision/record.h"
#include "tree/editor.h"

/*
 * Drops the transaction's changes at and below PATH, for fs/git. There may be two names for PATH:
 * one in a deleted directory, and one in the directory that replaces it.
 */
static void yield_path(struct image *image, const char *path)
{
    if (strcmp(path, image->top) == 0)
        g_tree_remove_all(image->root->names);
    g_autofree char *above = g_path_get_dirname(path);
    AUTO(tree_version_clear) struct version parent = tree_find(image, above);
    struct image_name *added = parent.node && parent.node->names && !parent.origin
                                   ? g_tree_lookup(parent.node->names, ux_path_name(path))
                                   : NULL;

    if (added)
        editor_put(added, NULL); /* its directory is new, or an undo brings it back */
    if (added && parent.node->staged.content != CONTENT_FOREIGN)
        g_tree_remove(parent.node->names, ux_path_name(path));
    for (int rows = 0; rows < 2 && image_name_at(image, path); rows++) {
        settle_for_workspace(image, image_name_at(image, path));
        do
            image_survey(image);
        while (settle_return_moved(image));
    }
}

static void add_with_ancestors(const struct store *store, const char *relative, GHashTable *paths)
{
    for (char *path = g_canonicalize_filename(relative, store->workspace);
         g_hash_table_add(paths, path) && path[1];)
        path = g_path_get_dirname(path);
}

static void add_changed(const struct store *store, GVariant *record, GHashTable *paths)
{
    g_autoptr(GPtrArray) changes = revision_changes(record);

    EACH (const struct ux_change, change, changes) {
        add_with_ancestors(store, change->path, paths);
        if (change->from)
            add_with_ancestors(store, change->from, paths);
    }
}

/*
 * Collects the git records of the revisions that are taken back. A revision from an older version
 * has no such records, and can be undone only as plain files.
 */
static int find_undone(struct validation *validation)
{
    struct store *store = validation->request->store;
    const bool is_undo = validation->request->intent.kind == UX_REVISION_UNDO;
    const uint64_t first = validation_first_reversed(validation);
    uint64_t oldest, last;

    TRY(revision_range(store, &oldest, &last));
    validation->undone = ux_list_of(g_variant_unref);
    validation->written = ux_table_new(NULL);
    for (uint64_t revision = is_undo ? first : last; revision >= MAX(first, oldest); revision--) {
        g_autoptr(GVariant) record = NULL;

        TRY(revision_get(store, revision, &record));
        g_autoptr(GVariant) records = revision_git_records(record);

        if (!records && is_undo)
            g_clear_pointer(&validation->undone, g_ptr_array_unref);
        for (size_t i = 0; records && i < g_variant_n_children(records); i++)
            g_ptr_array_add(validation->undone, g_variant_get_child_value(records, i));
        if (records && g_variant_n_children(records) > 0)
            add_changed(store, record, validation->written);
    }
    return 0;
}

int conflict_git_begin(struct validation *validation, bool is_dry)
{
    const struct commit_request *request = validation->request;

    if (validation_is_reversal(validation))
        TRY(find_undone(validation));
    return git_work_new(&(struct git_request){.image = request->image,
                                              .options = request->options,
                                              .intent = request->intent,
                                              .store = request->store->path,
                                              .transaction = request->transaction->name,
                                              .head = request->transaction->head,
                                              .begun = request->transaction->begun ?: attr_now(),
                                              .is_dry = is_dry,
                                              .undone = validation->undone,
                                              .written = validation->written,
                                              .leave = yield_path},
                        &validation->git);
}

enum winner conflict_git_choose(const struct judge *judge, const char *path, const struct attr *now)
{
    const struct git_resolution *resolution =
        g_hash_table_lookup(judge->validation->outcome->resolutions, path);

    if (!resolution || resolution->seen.mode != now->mode ||
        (now->mode && !attr_same_version(&resolution->seen, now)))
        return NO_ONE;
    return resolution->is_ours ? OURS : THEIRS;
}

void conflict_git_report(struct judge *judge)
{
    const struct git_outcome *outcome = judge->validation->outcome;
    struct ux_commit_result *result = judge->validation->result;
    g_autoptr(GHashTable) yielded = g_hash_table_new(g_str_hash, g_str_equal);

    EACH_PAIR (path, const struct git_conflict, conflict, outcome->conflicts) {
        const struct report *own = g_tree_lookup(judge->conflicts, path);

        if (!own || own->kind == UX_CONFLICT_CHANGED)
            judge_report(judge, path, conflict->reason,
                         conflict->kind == UX_CONFLICT_CHANGED ? 0 : CONFLICT_ONLY_THEIRS);
    }
    EACH (char, path, result->yielded)
        g_hash_table_add(yielded, path);
    EACH_VALUE (const char, path, outcome->given_up) {
        g_autofree char *shown = ux_path_between(judge->image->home, path);

        if (!g_hash_table_contains(yielded, shown))
            ux_commit_result_add_yielded(result, shown);
    }
    g_clear_pointer(&result->git, g_ptr_array_unref);
    EACH (const char, line, outcome->lines)
        ux_commit_result_add_git(result, line);
    result->fits_a_branch =
        g_tree_nnodes(judge->conflicts) > 0 && git_work_fits_a_branch(judge->validation->git);
}
