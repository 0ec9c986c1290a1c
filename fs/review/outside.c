/*
 * What a job wrote outside the directories that commit is dropped by the commit. That is what its
 * user wants of temporary files, caches and the like. Anything else may be work, and holds the
 * commit, as does a new link to something that is about to be dropped.
 */
#include <string.h>

#include "change/sqlite.h"
#include "git/layout.h"
#include "review/review.h"
#include "ux/error.h"
#include "ux/path.h"

enum {
    MOST_LINKS = 40 /* as the kernel follows */
};

static const char *const system_directories[] = {
    "/bin", "/boot", "/dev", "/etc",  "/gnu",  "/lib", "/lib32", "/lib64", "/libx32", "/nix",
    "/opt", "/proc", "/run", "/sbin", "/snap", "/sys", "/tmp",   "/usr",   "/var",    NULL,
};

/* With those above: that a workspace is in one of these says nothing about what else is. */
static const char *const crowded_directories[] = {
    "/",        "/usr/lib", "/usr/local", "/usr/share", "/var/cache",
    "/var/lib", "/var/log", "/var/tmp",   NULL,
};

/* What a program fills by merely running the code that is beside it. */
static const char *const cache_names[] = {
    "__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", NULL,
};

struct inspector {
    const struct outside_reviewer *reviewer;
    struct image *scratch;
    char *neighbourhood; /* the directory that holds the workspace and its siblings, or NULL */
};

static char *find_neighbourhood(const char *workspace)
{
    g_autofree char *parent = g_path_get_dirname(workspace);

    return g_strv_contains(system_directories, parent) ||
                   g_strv_contains(crowded_directories, parent)
               ? NULL
               : g_steal_pointer(&parent);
}

static bool is_named(const struct outside_rules *rules, const char *path)
{
    return ux_path_within_any(path, rules->scratch) || ux_path_within_any(path, rules->given_up) ||
           ux_path_within_any(path, rules->kept);
}

static bool is_on_host(struct base *base, const char *path)
{
    struct attr attr;
    return base_find(base, path, &attr, NULL) == 0 && attr.mode;
}

/* Projects may be kept side by side in a hidden directory, as in ~/.work. */
static bool is_in_sibling_repository(const struct inspector *inspector, const char *path)
{
    const char *rest =
        inspector->neighbourhood ? ux_path_below(path, inspector->neighbourhood) : NULL;

    if (!rest || !*rest || *rest == '.')
        return false;

    g_autofree char *git =
        g_strdup_printf("%s/%.*s/.git", inspector->neighbourhood, (int)strcspn(rest, "/"), rest);
    return is_on_host(inspector->scratch->base, git);
}

static bool is_in_scratch_place(const struct inspector *inspector, const char *path)
{
    const struct outside_rules *rules = inspector->reviewer->rules;
    const char *in_home =
        rules->home[0] && rules->home[1] ? ux_path_below(path, rules->home) : NULL;

    if (is_named(rules, path))
        return true;
    if (in_home)
        return *in_home == '.' && !is_in_sibling_repository(inspector, path);
    if (inspector->neighbourhood && ux_path_below(path, inspector->neighbourhood))
        return false;
    return ux_path_within_any(path, system_directories);
}

static bool is_cache(const struct inspector *inspector, const char *directory)
{
    g_autofree char *path = ux_path_join(directory, "CACHEDIR.TAG");
    AUTO(version_clear) struct version tag = tree_find(inspector->scratch, path);

    return g_strv_contains(cache_names, ux_path_name(directory)) || S_ISREG(tag.attr.mode);
}

/* Whether a place that is not scratch may lie below DIRECTORY, though that is. */
static bool leads_to_work(const struct inspector *inspector, const char *directory)
{
    const struct outside_rules *rules = inspector->reviewer->rules;

    return !is_named(rules, directory) &&
           (ux_path_below(rules->home, directory) ||
            (inspector->neighbourhood && ux_path_below(inspector->neighbourhood, directory)));
}

/* Takes out of the image what holds nothing, so that a large cache is not even listed. */
static void drop_scratch_places(const struct inspector *inspector, struct image_node *directory,
                                const char *path)
{
    g_autoptr(GPtrArray) names = ux_tree_values(directory->names);

    EACH (struct image_name, name, names) {
        g_autofree char *child = ux_path_join(path, name->name);
        const bool is_directory = name->node && name->node->names;

        if (is_in_scratch_place(inspector, child) ? !leads_to_work(inspector, child)
                                                  : is_directory && is_cache(inspector, child))
            g_tree_remove(directory->names, name->name);
        else if (is_directory)
            drop_scratch_places(inspector, name->node, child);
    }
}

/* `git status` in another repository rewrites its index with nothing new but file times. */
static bool only_refreshes_index(const struct image *scratch, const struct change *change)
{
    if (!change->new || change->shown.status != 'M' || !git_is_index(change->new->path))
        return false;

    const char *path = change->new->path;
    const struct fingerprint before = content_witness(scratch, NULL, scratch->base, path, path);
    return fingerprint_known(before) &&
           fingerprint_equal(
               before, content_witness(scratch, change->new->node, scratch->base, path, path));
}

/* Even a query makes these beside an SQLite database. */
static bool is_idle_side_file(const struct version *version)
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
    if (is_idle_side_file(version) && (!change->old || is_idle_side_file(change->old)))
        return false;
    return !is_in_scratch_place(inspector, version->path) &&
           !only_refreshes_index(inspector->scratch, change);
}

static int check_writes(const struct inspector *inspector)
{
    const struct outside_reviewer *reviewer = inspector->reviewer;
    OWNED(ux_changes) changes = NULL;

    drop_scratch_places(inspector, inspector->scratch->root, "/");
    TRY(image_survey(inspector->scratch));
    TRY(changes_list(inspector->scratch, &changes));
    EACH (const struct change, change, changes->list)
        if (is_work(inspector, change))
            reviewer->hold(reviewer->context, UX_ACTION_DROP, (change->new ?: change->old)->path,
                           change->new ? "it was written outside the workspace"
                                       : "it was deleted outside the workspace");
    return 0;
}

static char *target_of(const struct image *image, const struct version *link)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (content_open(image, link->node, image->base, link->origin, &content) < 0 || !content.bytes)
        return NULL;
    return g_strndup(g_bytes_get_data(content.bytes, NULL), g_bytes_get_size(content.bytes));
}

/*
 * Follows PATH as the job would have. Returns whether it leads to a file, with *MISSING the first
 * entry on the way that only the scratch has. LINKS counts those that were followed.
 */
static bool follow(const struct inspector *inspector, const char *path, unsigned links,
                   char **missing)
{
    const struct image *workspace = inspector->reviewer->changes->image;
    g_autofree char *here = g_strdup("/");

    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *next = g_canonicalize_filename(name, here);
        const bool commits = base_commits(workspace->base, next);
        const struct image *image = commits ? workspace : inspector->scratch;
        AUTO(version_clear) struct version found = tree_find(image, next);

        rest += strlen(name);
        if (!found.attr.mode || S_ISSOCK(found.attr.mode))
            return false;
        if (!commits && !*missing && found.node && !is_on_host(image->base, next))
            *missing = g_strdup(next);
        if (S_ISLNK(found.attr.mode)) {
            g_autofree char *target = links < MOST_LINKS ? target_of(image, &found) : NULL;
            g_autofree char *whole =
                target ? g_strconcat(*target == '/' ? "" : here, "/", target, rest, NULL) : NULL;
            return whole && follow(inspector, whole, links + 1, missing);
        }
        g_free(here);
        here = g_steal_pointer(&next);
    }
    return true;
}

static void check_links(const struct inspector *inspector)
{
    const struct outside_reviewer *reviewer = inspector->reviewer;

    EACH (const struct change, change, reviewer->changes->list) {
        g_autofree char *missing = NULL;

        if (!change->new || !S_ISLNK(change->new->attr.mode) ||
            !follow(inspector, change->new->path, 0, &missing) || !missing ||
            ux_path_within_any(missing, reviewer->rules->given_up))
            continue;

        g_autofree char *reason =
            g_strdup_printf("it would dangle, since %s is outside the workspace", missing);
        reviewer->hold(reviewer->context, "link", change->new->path, reason);
    }
}

int review_outside(const struct outside_reviewer *reviewer)
{
    const struct image *workspace = reviewer->changes->image;
    g_autofree char *neighbourhood = find_neighbourhood(base_workspace(workspace->base));
    OWNED(image) scratch = NULL;

    if (!workspace->has_scratch)
        return 0;
    TRY(image_load(workspace->stage, workspace->generation, workspace->base, true, &scratch));

    const struct inspector inspector = {reviewer, scratch, neighbourhood};
    check_links(&inspector);
    return check_writes(&inspector);
}
