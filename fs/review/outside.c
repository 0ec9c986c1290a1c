/*
 * A commit drops what a job wrote outside the directories that commit. For temporary files, caches
 * and the like, that is what the user wants. Anything else may be work, and holds the commit, as
 * does a new link to something that is about to be dropped.
 */
#include <string.h>

#include "git/format/layout.h"
#include "home/home.h"
#include "review/repositories.h"
#include "review/review.h"
#include "tree/sqlite.h"
#include "ux/error.h"
#include "ux/path.h"

/* Directories that tools fill as a side effect of running the code beside them. */
static const char *const cache_names[] = {
    "__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", NULL,
};

struct inspector {
    const struct outside_reviewer *reviewer;
    struct image *scratch;
    char *neighbourhood; /* the directory of the workspace and its siblings, or NULL */
    struct job_tree tree;
    GPtrArray *repositories; /* git directories that count as work, even in a scratch place */
};

/* Whether the user has said what is to become of PATH. */
static bool is_provided_for(const struct outside_rules *rules, const char *path)
{
    return ux_path_within_any(path, rules->given_up) || ux_path_within_any(path, rules->persistent);
}

static bool is_named(const struct outside_rules *rules, const char *path)
{
    return ux_path_within_any(path, rules->scratch) || is_provided_for(rules, path);
}

static bool is_in_repository(const struct inspector *inspector, const char *path)
{
    return ux_path_within_any(path, UX_STRV(inspector->repositories)) &&
           !is_provided_for(inspector->reviewer->rules, path);
}

static bool overlaps_repository(const struct inspector *inspector, const char *path)
{
    return ux_path_overlaps_any(path, UX_STRV(inspector->repositories)) &&
           !is_provided_for(inspector->reviewer->rules, path);
}

/*
 * Projects may sit side by side in a hidden directory, as in ~/.work. A sibling counts if the host
 * has a .git there, or if the job made a .git file there, as `git worktree add ../x` does.
 */
static bool is_in_sibling_repository(const struct inspector *inspector, const char *path)
{
    const char *rest =
        inspector->neighbourhood ? ux_path_below(path, inspector->neighbourhood) : NULL;

    if (!rest || !*rest || *rest == '.')
        return false;

    g_autofree char *git =
        g_strdup_printf("%s/%.*s/.git", inspector->neighbourhood, (int)strcspn(rest, "/"), rest);
    struct attr on_host;

    if (base_find(inspector->scratch->base, git, &on_host, NULL) == 0 && on_host.mode)
        return true;
    AUTO(tree_version_clear) struct version made = tree_find(inspector->scratch, git);

    return S_ISREG(made.attr.mode);
}

static bool is_in_scratch_place(const struct inspector *inspector, const char *path)
{
    const struct outside_rules *rules = inspector->reviewer->rules;
    const char *in_home =
        rules->home[0] && rules->home[1] ? ux_path_below(path, rules->home) : NULL;

    if (is_in_repository(inspector, path))
        return false;
    if (is_named(rules, path))
        return true;
    if (in_home)
        return *in_home == '.' && !is_in_sibling_repository(inspector, path);
    if (inspector->neighbourhood && ux_path_below(path, inspector->neighbourhood))
        return false;
    return ux_path_within_any(path, home_system_directories);
}

static bool is_cache(const struct inspector *inspector, const char *directory)
{
    g_autofree char *path = ux_path_join(directory, "CACHEDIR.TAG");
    AUTO(tree_version_clear) struct version tag = tree_find(inspector->scratch, path);

    return g_strv_contains(cache_names, ux_path_name(directory)) || S_ISREG(tag.attr.mode);
}

/* Whether DIRECTORY, which is a scratch place, may have a place below it that is not one. */
static bool leads_to_work(const struct inspector *inspector, const char *directory)
{
    const struct outside_rules *rules = inspector->reviewer->rules;

    return !is_named(rules, directory) &&
           (ux_path_below(rules->home, directory) ||
            (inspector->neighbourhood && ux_path_below(inspector->neighbourhood, directory)));
}

static bool has_no_work(const struct inspector *inspector, const char *path, bool is_directory)
{
    if (overlaps_repository(inspector, path))
        return false;
    if (is_in_scratch_place(inspector, path))
        return !leads_to_work(inspector, path);
    return is_directory && is_cache(inspector, path);
}

/* Removes from the image whatever can contain no work, so that a large cache is not even listed. */
static void drop_scratch_places(const struct inspector *inspector, struct image_node *directory,
                                const char *path)
{
    EACH_VALUE (struct image_name, name, directory->names) {
        g_autofree char *child = ux_path_join(path, name->name);
        const bool is_directory = name->node && name->node->names;

        if (has_no_work(inspector, child, is_directory))
            g_tree_remove(directory->names, name->name);
        else if (is_directory)
            drop_scratch_places(inspector, name->node, child);
    }
}

/* `git status` in another repository rewrites its index with nothing new but file times. */
static bool only_refreshes_index(const struct inspector *inspector, const struct change *change)
{
    const struct image *scratch = inspector->scratch;

    if (!change->new || change->shown.status != 'M')
        return false;
    const char *path = change->new->path;
    /* git_is_index() goes by the path, and such a repository need not be named .git. */
    g_autofree char *usual = is_in_repository(inspector, path)
                                 ? ux_path_join("/.git", ux_path_name(path))
                                 : g_strdup(path);

    if (!git_is_index(usual))
        return false;
    const struct image_name *row = image_name_at(scratch, path);
    const struct fingerprint before =
        row && fingerprint_known(row->replaced.content)
            ? row->replaced.content
            : content_fingerprint_of(scratch, NULL, scratch->base, path, usual);

    return fingerprint_known(before) &&
           fingerprint_equal(before, content_fingerprint_of(scratch, change->new->node,
                                                            scratch->base, path, usual));
}

/* Even a read-only query makes these companion files beside an SQLite database. */
static bool is_idle_companion(const struct version *version)
{
    return g_str_has_suffix(version->path, sqlite_suffixes[SQLITE_SHM]) ||
           (g_str_has_suffix(version->path, sqlite_suffixes[SQLITE_WAL]) &&
            version->attr.size == 0);
}

static bool is_work(const struct inspector *inspector, const struct change *change)
{
    const struct version *version = change->new ?: change->old;
    const mode_t mode = version->attr.mode;

    if (S_ISSOCK(mode) || S_ISFIFO(mode) || (S_ISDIR(mode) && change->shown.status == 'A'))
        return false;
    if (is_idle_companion(version) && (!change->old || is_idle_companion(change->old)))
        return false;
    return !is_in_scratch_place(inspector, version->path) &&
           !only_refreshes_index(inspector, change);
}

static gboolean is_change_in(const void *pointer, const void *directory)
{
    const struct change *change = pointer;
    return ux_path_below((change->new ?: change->old)->path, directory) != NULL;
}

static int check_writes(const struct inspector *inspector)
{
    const struct outside_reviewer *reviewer = inspector->reviewer;
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    OWNED(ux_changes) changes = NULL;

    drop_scratch_places(inspector, inspector->scratch->root, "/");
    TRY(image_survey(inspector->scratch));
    TRY(diff_list(inspector->scratch, &changes));
    EACH (struct change, change, changes->list)
        if (is_work(inspector, change))
            g_ptr_array_add(work, change);
    EACH (const char, repository, inspector->repositories) {
        if (!g_ptr_array_find_with_equal_func(work, repository, is_change_in, NULL))
            continue;
        g_autofree char *reason = review_repositories_explain(inspector->scratch->base, repository);

        reviewer->hold(reviewer->context, UX_ACTION_DROP, repository, reason);
    }
    EACH (const struct change, change, work)
        reviewer->hold(reviewer->context, UX_ACTION_DROP, (change->new ?: change->old)->path,
                       change->new ? "it was written outside the workspace"
                                   : "it was deleted outside the workspace");
    return 0;
}

static void check_links(const struct inspector *inspector)
{
    const struct outside_reviewer *reviewer = inspector->reviewer;

    EACH (const struct change, change, reviewer->changes->list) {
        g_autofree char *missing = NULL;

        if (!change->new || !S_ISLNK(change->new->attr.mode))
            continue;
        g_autofree char *real = job_tree_follow(&inspector->tree, change->new->path, &missing);

        if (!real || !missing || ux_path_within_any(missing, reviewer->rules->given_up))
            continue;

        g_autofree char *reason =
            g_strdup_printf("it would dangle, since %s is outside the workspace", missing);
        reviewer->hold(reviewer->context, "link", change->new->path, reason);
    }
}

int review_outside(const struct outside_reviewer *reviewer)
{
    const struct image *workspace = reviewer->changes->image;
    g_autofree char *neighbourhood = home_projects_directory(base_workspace(workspace->base));
    OWNED(image) scratch = NULL;

    if (!workspace->has_scratch && base_layers(workspace->base)->len == 0)
        return 0;
    TRY(image_load_again(workspace, true, &scratch));

    const struct job_tree tree = {workspace, scratch};
    struct inspector inspector = {reviewer, scratch, neighbourhood, tree};

    check_links(&inspector);
    if (!scratch->root)
        return 0;
    g_autoptr(GPtrArray) repositories = review_repositories_find_outside(&tree, reviewer->changes);

    inspector.repositories = repositories;
    return check_writes(&inspector);
}
