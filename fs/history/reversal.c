/* Planning an undo or a restore: the image for it, and its conflicts. */

#include "git/format/layout.h"
#include "history/internal.h"
#include "history/past/leave.h"
#include "history/system/running.h"
#include "tree/sqlite.h"

#define MISSING "history lacks the old version, since this path was changed outside uxfs"
#define UNSURE                                                                                     \
    "history does not know all that this directory had, since it was changed outside uxfs"

struct planner {
    struct transition transition;
    const struct ux_reversal *reversal;
    struct ux_commit_result *result;
    struct missing_rules rules;
    bool has_left_derived;
};

static void planner_clear(struct planner *planner)
{
    tree_entry_unref(planner->transition.from);
    tree_entry_unref(planner->transition.to);
    g_hash_table_unref(planner->transition.untouched);
    g_hash_table_unref(planner->transition.edited);
    missing_rules_clear(&planner->rules);
}

static int is_in_either(const struct transition *transition, const char *path)
{
    struct tree_entry *from, *to;

    TRY(archive_find(transition->past->archive, transition->from, path, &from));
    TRY(archive_find(transition->past->archive, transition->to, path, &to));
    return from || to;
}

static int refuse_path(const struct transition *transition, const char *path)
{
    struct attr attr;

    if (!transition->is_undo && base_find(transition->past->base, path, &attr, NULL) == 0 &&
        attr.mode)
        return ux_remedy(ux_refuse(-ENODATA, "history has no version of %s", path),
                         "in a mount or an extra directory, it has only what commits changed");
    return ux_remedy(ux_refuse(-ENOENT,
                               transition->is_undo ? "%s was not changed by r%" PRIu64
                                                   : "%s is neither in r%" PRIu64
                                                     " nor in the workspace",
                               path, transition->revision),
                     "`uxfs log -- PATH` shows which revisions changed it");
}

/*
 * A restore overwrites edits without a conflict, so a mistyped --theirs would lose the user's file.
 */
static int check_theirs(const struct transition *transition, const char *const *paths)
{
    const struct past *past = transition->past;
    struct attr attr;

    for (; paths && *paths; paths++)
        if (base_find(past->base, *paths, &attr, NULL) == 0 && !attr.mode &&
            !git_is_in_repository(*paths) && !TRY(sources_contain(past->store, *paths)) &&
            !TRY(is_in_either(transition, *paths)))
            return ux_remedy(refuse_path(transition, *paths), "check the path given to --theirs");
    return 0;
}

/*
 * Naming any file of an SQLite database selects all of them. Returns whether PATH is such a file.
 */
static int add_database(const struct transition *transition, const char *path, GHashTable *paths)
{
    g_autofree char *main = sqlite_main_path(path);
    g_auto(GStrv) files = sqlite_list_files(transition->past->editor->image, path);
    struct tree_entry *old;

    TRY(archive_find(transition->past->archive, transition->to, main, &old));
    if (!files && !(old && sqlite_may_be_database(&old->attr)))
        return false;
    for (int i = 0; i < SQLITE_FILES; i++)
        g_hash_table_add(paths, g_strconcat(main, sqlite_suffixes[i], NULL));
    return true;
}

static int narrow(const struct transition *transition, const char *const *paths,
                  struct tree_entry **tree)
{
    const struct past *past = transition->past;
    OWNED(tree_entry) whole = g_steal_pointer(tree);

    return contents_check(overlay_select(past->archive->packs, whole, past->workspace, paths, tree),
                          past->workspace);
}

static int select_paths(struct transition *transition, const struct ux_reversal *reversal)
{
    g_autoptr(GHashTable) chosen = ux_table_new(NULL);

    for (const char *const *given = reversal->paths; *given; given++) {
        if (TRY(sources_contain(transition->past->store, *given)))
            continue;
        if (!TRY(is_in_either(transition, *given)))
            return refuse_path(transition, *given);
        if (!TRY(add_database(transition, *given, chosen)))
            g_hash_table_add(chosen, g_strdup(*given));
    }
    TRY(parents_add_emptied(transition, chosen));
    TRY(parents_preserve(transition, chosen, reversal->named));
    g_autofree const char **paths = (const char **)g_hash_table_get_keys_as_array(chosen, NULL);

    TRY(narrow(transition, paths, &transition->from));
    return narrow(transition, paths, &transition->to);
}

static int choose_trees(struct transition *transition)
{
    struct versions *versions;

    if (!transition->is_undo) {
        TRY(history_state(transition->past, transition->revision, &transition->to));
        return history_state(transition->past, UX_REVISION_NOW, &transition->from);
    }
    TRY(archive_versions(transition->past->archive, transition->revision, &versions));
    transition->from = tree_entry_ref(versions->after);
    transition->to = tree_entry_ref(versions->before);
    return 0;
}

static bool is_theirs(const struct planner *planner, const char *path)
{
    return past_resolves_for(planner->reversal, path, true);
}

static void leave_database(const struct transition *transition, const char *path)
{
    g_auto(GStrv) files = sqlite_list_files(transition->past->editor->image, path);

    for (char **file = files; file && *file; file++)
        g_hash_table_add(transition->untouched, g_strdup(*file));
}

static bool has_path_below(const char *const *paths, const char *directory)
{
    for (const char *const *path = paths; path && *path; path++)
        if (ux_path_below(*path, directory))
            return true;
    return false;
}

/*
 * In a restore a later edit is no conflict, but --theirs still preserves it. A --theirs that names
 * the whole workspace only resolves conflicts. A repository's own files go back by git's rules.
 */
static int leave_if_theirs(void *context, const char *path, struct tree_entry *now,
                           struct tree_entry *then)
{
    struct planner *planner = context;
    const char *workspace = planner->transition.past->workspace;

    if (!is_theirs(planner, path) ||
        ux_path_longest(path, planner->reversal->theirs) ==
            ux_path_longest(workspace, planner->reversal->theirs) ||
        git_is_in_repository(path) || has_path_below(planner->reversal->ours, path))
        return 0;
    g_autofree char *shown = ux_path_between(workspace, path);

    g_hash_table_add(planner->transition.untouched, g_strdup(path));
    leave_database(&planner->transition, path);
    ux_commit_result_add_yielded(planner->result, shown);
    return OVERLAY_SKIP;
}

/*
 * Leaves PATH as it is, since history lacks its old version. For a derived or volatile file that is
 * no conflict, unless the user asked for that file by name.
 */
static int leave_missing(struct planner *planner, const char *path)
{
    const struct transition *transition = &planner->transition;
    g_autofree char *whole = NULL;
    struct tree_entry *entry;

    TRY(archive_find(transition->past->archive, transition->to, path, &entry));
    const bool is_tolerable = missing_rules_tolerate(&planner->rules, path, &whole) &&
                              !has_path_below(planner->reversal->named, whole ?: path);
    g_autofree char *shown =
        ux_path_between(transition->past->workspace, is_tolerable && whole ? whole : path);

    if (is_tolerable && whole && g_hash_table_add(transition->untouched, g_steal_pointer(&whole))) {
        if (!planner->has_left_derived)
            ux_notify("history lacks some of the derived files in %s, so that is left as it is; "
                      "build or install it again",
                      shown);
        planner->has_left_derived = true;
        ux_commit_result_add_yielded(planner->result, shown);
    }
    if (!entry->is_unsure) {
        g_hash_table_add(transition->untouched, g_strdup(path));
        leave_database(transition, path);
    }
    if (!is_tolerable && !is_theirs(planner, path))
        ux_commit_result_add_conflict(planner->result, shown, entry->is_unsure ? UNSURE : MISSING,
                                      UX_CONFLICT_MISSING);
    else if (!is_tolerable && !entry->is_unsure)
        ux_commit_result_add_yielded(planner->result, shown);
    return 0;
}

/* Removes from the result the conflicts that --ours, --theirs or --force resolve. */
static int settle(struct planner *planner)
{
    struct ux_commit_result *result = planner->result;
    struct past *past = planner->transition.past;
    g_autoptr(GPtrArray) found = g_steal_pointer(&result->conflicts);

    if (!found)
        return 0;
    TRY(image_survey(past->editor->image));
    EACH (const struct ux_conflict, conflict, found) {
        g_autofree char *path = g_canonicalize_filename(conflict->path, past->workspace);

        if (is_theirs(planner, path) && TRY(leave_path(past->editor, path)))
            ux_commit_result_add_yielded(result, conflict->path);
        else if (!planner->reversal->is_forced &&
                 (conflict->kind != UX_CONFLICT_CHANGED ||
                  !past_resolves_for(planner->reversal, path, false)))
            ux_commit_result_add_conflict(result, conflict->path, conflict->reason, conflict->kind);
    }
    return 0;
}

static int note_file(void *differs, const char *path, struct tree_entry *old,
                     struct tree_entry *new)
{
    *(bool *)differs |= !tree_entry_is_directory(old) || !tree_entry_is_directory(new);
    return *(bool *)differs ? OVERLAY_SKIP : 0;
}

static int leave_if_unchanged(const struct transition *transition, struct tree_entry *newest,
                              const char *path)
{
    struct tree_entry *old, *new;
    bool differs = false;

    TRY(archive_find(transition->past->archive, transition->to, path, &old));
    TRY(archive_find(transition->past->archive, newest, path, &new));
    TRY(archive_compare(transition->past->archive, path, old, new, note_file, &differs));
    if (!differs)
        g_hash_table_add(transition->untouched, g_strdup(path));
    return 0;
}

/* An extra directory that the user has removed comes back only if a later revision changed it. */
static int leave_removed_extras(const struct transition *transition)
{
    struct past *past = transition->past;
    OWNED(tree_entry) newest = NULL;
    struct attr attr;

    TRY(history_state(past, past->archive->last, &newest));
    for (const char *const *extra = base_extras(past->base); *extra; extra++)
        for (g_autofree char *path = g_strdup(*extra);
             *path && base_find(past->base, path, &attr, NULL) == 0 && !attr.mode;
             *strrchr(path, '/') = '\0')
            TRY(leave_if_unchanged(transition, newest, path));
    return 0;
}

static int match_all(struct planner *planner)
{
    const struct transition *transition = &planner->transition;
    AUTO(ux_commit_result_clear) struct ux_commit_result edits = {0};
    g_autoptr(GPtrArray) missing = ux_list_new();

    if (transition->is_undo) {
        TRY(sqlite_logs_find_orphans(transition, &edits));
        TRY(edits_find(transition, &edits));
    } else {
        if (planner->reversal->theirs && *planner->reversal->theirs) {
            TRY(past_walk(transition, leave_if_theirs, planner));
            TRY(parents_preserve(&planner->transition, transition->untouched, NULL));
        }
        TRY(running_leave(&planner->transition, planner->reversal, planner->rules.volatiles,
                          planner->result));
    }
    TRY(match_find_missing(transition, missing));
    EACH (const char, path, missing)
        TRY(leave_missing(planner, path));
    g_autoptr(GPtrArray) lacking = g_steal_pointer(&planner->result->conflicts);

    TRY(match_trees(transition));
    if (!transition->is_undo || planner->reversal->is_forced)
        TRY(sqlite_logs_drop_later(transition));
    planner->result->conflicts = g_steal_pointer(&edits.conflicts);
    if (transition->is_undo)
        TRY(waive_conflicts(transition->past, transition->revision, planner->result));
    TRY(settle(planner));
    EACH (const struct ux_conflict, each, lacking)
        ux_commit_result_add_conflict(planner->result, each->path, each->reason, each->kind);
    return 0;
}

int history_plan_reversal(struct past *past, const struct ux_reversal *reversal,
                          struct ux_commit_result *result)
{
    AUTO(planner_clear)
    struct planner planner = {{past, reversal->revision, .is_undo = reversal->is_undo,
                               .untouched = ux_table_new(NULL), .edited = ux_table_new(NULL)},
                              reversal,
                              result};

    TRY(missing_rules_begin(past, reversal->revision, &planner.rules));
    TRY(choose_trees(&planner.transition));
    if (!reversal->is_undo)
        TRY(check_theirs(&planner.transition, reversal->theirs));
    if (reversal->paths)
        TRY(select_paths(&planner.transition, reversal));
    else if (!reversal->is_undo)
        TRY(leave_removed_extras(&planner.transition));
    return match_all(&planner);
}
