/* Sorts each change into the source or into a fold. */
#include <string.h>

#include "git/format/directory.h"
#include "outline/internal.h"

struct ux_outliner {
    char *top;
    char *gitdir; /* or NULL */
    struct git_trees *git;
};

struct sorter {
    const struct ux_outliner *outliner;
    const struct ux_outline_options *options;
    struct ignored *ignored;
    struct gitdirs *gitdirs;
    struct packages *packages;
    GHashTable *exposed; /* the set of paths that the review or a conflict names */
    GHashTable *folds;   /* by a key made of their kind and their name */
    struct ux_outline *outline;
};

struct ux_outliner *ux_outliner_new(const char *workspace)
{
    return NEW(ux_outliner, g_strdup(workspace), git_directory_outside(workspace), git_trees_new());
}

void ux_outliner_free(struct ux_outliner *outliner)
{
    git_trees_free(outliner->git);
    g_free(outliner->gitdir);
    g_free(outliner->top);
    g_free(outliner);
}

static void fold_free(struct ux_fold *fold)
{
    g_ptr_array_unref(fold->changes);
    g_free(fold->name);
    g_free(fold);
}

void ux_outline_free(struct ux_outline *outline)
{
    g_ptr_array_unref(outline->source);
    g_ptr_array_unref(outline->folds);
    g_ptr_array_unref(outline->ignored);
    g_free(outline);
}

static GHashTable *find_exposed(const char *top, const struct ux_commit_result *outlook)
{
    GHashTable *paths = ux_table_new(NULL);

    if (!outlook)
        return paths;
    GPtrArray *reasons[] = {outlook->review.violations, outlook->review.holds};

    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        EACH (const struct ux_reason, reason, reasons[i])
            g_hash_table_add(paths, g_strdup(reason->target));
    EACH (const struct ux_conflict, conflict, outlook->conflicts)
        g_hash_table_add(paths, g_canonicalize_filename(conflict->path, top));
    return paths;
}

static struct placement place_path(struct sorter *sorter, const char *shown, bool is_directory,
                                   bool is_added)
{
    g_autofree char *path = g_canonicalize_filename(shown, sorter->outliner->top);
    const char *gitdir = gitdirs_find(sorter->gitdirs, path);

    if (g_hash_table_contains(sorter->exposed, path) ||
        (gitdir && !gitdirs_is_routine(ux_path_below(path, gitdir), is_directory)))
        return (struct placement){0};
    /* git never tracks a file in a directory named .git. In another git directory it might. */
    if (gitdir && strcmp(ux_path_name(gitdir), ".git") == 0) {
        g_autofree char *tree = g_path_get_dirname(gitdir);
        const struct placement around = ignored_find(sorter->ignored, tree, true, is_added);

        return around.directory ? around : (struct placement){gitdir, NULL, UX_FOLD_GIT};
    }
    if (ignored_may_be_tracked(sorter->ignored, path, is_added))
        return (struct placement){0};
    if (gitdir)
        return (struct placement){gitdir, NULL, UX_FOLD_GIT};

    const struct placement place = outline_packages_find(sorter->packages, path, is_added);
    return place.directory ? place : ignored_find(sorter->ignored, path, is_directory, is_added);
}

static struct placement place_change(struct sorter *sorter, const struct ux_change *change)
{
    const bool is_directory = S_ISDIR(change->new_mode ?: change->old_mode);
    const struct placement place =
        place_path(sorter, change->path, is_directory, change->from || !change->old_mode);

    /* git makes no link or other special file in its directory, and changes no type. */
    if (place.kind == UX_FOLD_GIT && (change->status == 'T' || (change->new_mode && !is_directory &&
                                                                !S_ISREG(change->new_mode))))
        return (struct placement){0};
    if (!change->from)
        return place;
    const struct placement from = place_path(sorter, change->from, is_directory, false);

    if (g_strcmp0(from.directory, place.directory) != 0 ||
        g_strcmp0(from.package, place.package) != 0 || from.is_ignored != place.is_ignored)
        return (struct placement){0};
    return place;
}

/*
 * Whether the user's paths name the fold or something in it. A package has no directory of its own,
 * so any path below its system's root counts.
 */
static bool is_named(const struct sorter *sorter, const struct placement *place,
                     const struct ux_change *change)
{
    struct ux_pathspec *paths = sorter->options->paths;

    if (!paths || !place->package)
        return paths && ux_pathspec_enters(paths, place->directory);
    g_autofree char *path = g_canonicalize_filename(change->path, sorter->outliner->top);
    const char *below = ux_path_below(path, place->directory) ?: "";

    path[strlen(path) - strlen(below) + strcspn(below, "/")] = '\0';
    return ux_pathspec_enters(paths, path);
}

static struct ux_fold *fold_at(struct sorter *sorter, const struct placement *place)
{
    const struct ux_outliner *outliner = sorter->outliner;
    g_autofree char *key = g_strdup_printf("%d%d%s/%s", place->kind, place->by_own_rules,
                                           place->directory, place->package ?: "");
    struct ux_fold *fold = g_hash_table_lookup(sorter->folds, key);

    if (fold)
        return fold;
    fold = NEW(ux_fold, place->kind,
               g_strdup(place->package) ?: ux_path_between(outliner->top, place->directory),
               g_ptr_array_new(), place->by_own_rules);
    fold->is_main =
        fold->kind == UX_FOLD_GIT &&
        (strcmp(fold->name, ".git") == 0 || g_strcmp0(place->directory, outliner->gitdir) == 0);
    g_ptr_array_add(sorter->outline->folds, fold);
    g_hash_table_insert(sorter->folds, g_steal_pointer(&key), fold);
    return fold;
}

static void sort_change(struct sorter *sorter, struct ux_change *change)
{
    const struct placement place = place_change(sorter, change);

    if (!place.directory) {
        g_ptr_array_add(place.is_ignored ? sorter->outline->ignored : sorter->outline->source,
                        change);
        return;
    }
    struct ux_fold *fold = fold_at(sorter, &place);

    g_ptr_array_add(fold->changes, change);
    fold->is_named = fold->is_named || is_named(sorter, &place, change);
}

static int compare_folds(const void *first, const void *second)
{
    const struct ux_fold *a = *(struct ux_fold *const *)first,
                         *b = *(struct ux_fold *const *)second;

    return (int)a->kind - (int)b->kind ?: strcmp(a->name, b->name);
}

struct ux_outline *ux_outline_new(struct ux_outliner *outliner,
                                  const struct ux_outline_options *options)
{
    struct ux_outline outline = {g_ptr_array_new(), ux_list_of(fold_free), g_ptr_array_new()};
    AUTO(outline_files_clear) struct files files;

    outline_files_init(&files, outliner->top, options);

    OWNED(ignored) ignored = ignored_new(&files, outliner->git);
    g_autoptr(GHashTable) found = ux_table_new(NULL);
    struct gitdirs gitdirs = {&files, outliner->gitdir, found};
    OWNED(packages) packages = outline_packages_new(&files);
    g_autoptr(GHashTable) exposed = find_exposed(outliner->top, options->outlook);
    g_autoptr(GHashTable) folds = ux_table_new(NULL);
    struct sorter sorter = {outliner, options, ignored, &gitdirs,
                            packages, exposed, folds,   &outline};

    EACH (struct ux_change, change, options->list)
        if (ux_change_is_matched(change, outliner->top, options->paths))
            sort_change(&sorter, change);
    g_ptr_array_sort(outline.folds, compare_folds);
    return g_memdup2(&outline, sizeof outline);
}
