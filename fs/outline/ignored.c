/*
 * Decides which ignore rules count. The rules that were there before the changes are the user's,
 * and can fold any change. The rules that the changes write are the job's own. They fold only what
 * is added in a new directory, so that they can hide nothing that the user had.
 */
#include <string.h>

#include "diff/derived.h"
#include "git/format/layout.h"
#include "git/format/rules.h"
#include "outline/internal.h"

enum {
    LARGEST_RULES = 64 << 10,
    LARGEST_INDEX = 256 << 20,
    MOST_INDEXES = 64, /* index versions in one work tree; past that, any file may be tracked */
};

enum ignored_by {
    NOT_IGNORED,
    BY_OWN_RULES,
    BY_USER,
};

/* The rules that apply to the entries of a directory. */
struct directory {
    char *path;
    const struct directory *parent; /* NULL if rules from above do not reach it */
    struct git_rules *rules;        /* its .gitignore after the changes, or NULL */
    bool has_own_rules;             /* the changes write rules that apply here */
    /* The whole workspace is ignored by a repository above it, whose rules do not count. */
    bool is_muted;
    struct placement place; /* if it is in an ignored tree */
};

struct ignored {
    const struct files *files;
    struct git_trees *git;
    GHashTable *directories; /* by path */
    GHashTable *indexes;     /* work tree -> GPtrArray of the struct git_listing that change */
    GHashTable *unknown;     /* the set of work trees with such an index that cannot be read */
};

static void directory_free(void *pointer)
{
    struct directory *directory = pointer;

    g_clear_pointer(&directory->rules, git_rules_free);
    g_free(directory->path);
    g_free(directory);
}

/*
 * The key for the index of a linked work tree or a submodule. Such an index is taken to apply to
 * every work tree whose .git is a file.
 */
#define ELSEWHERE ""

static void add_index(struct ignored *ignored, const char *path, bool is_after)
{
    const char *usual = "/.git/index";
    g_autofree char *tree = g_str_has_suffix(path, usual)
                                ? g_strndup(path, MAX(strlen(path) - strlen(usual), 1))
                                : g_strdup(ELSEWHERE);

    if (!g_hash_table_contains(is_after ? ignored->files->new : ignored->files->old, path))
        return;
    if (!g_hash_table_contains(ignored->indexes, tree))
        g_hash_table_insert(ignored->indexes, g_strdup(tree), ux_list_of(git_listing_free));

    GPtrArray *listings = g_hash_table_lookup(ignored->indexes, tree);
    g_autoptr(GBytes) bytes = NULL;

    if (listings->len < MOST_INDEXES)
        bytes = outline_files_read(ignored->files, path, is_after, LARGEST_INDEX);

    struct git_listing *listing = bytes ? git_listing_parse(bytes) : NULL;

    if (listing)
        g_ptr_array_add(listings, listing);
    else
        g_hash_table_add(ignored->unknown, g_steal_pointer(&tree));
}

struct ignored *ignored_new(const struct files *files, struct git_trees *git)
{
    struct ignored ignored = {files, git,
                              g_hash_table_new_full(g_str_hash, g_str_equal, NULL, directory_free),
                              ux_table_new(g_ptr_array_unref), ux_table_new(NULL)};

    EACH_IN_TABLE (const char, path, void, change, files->changes) {
        if (!git_is_index(path) && !g_str_has_suffix(path, ".git/index"))
            continue;
        add_index(&ignored, path, true);
        if (files->options->is_committed)
            add_index(&ignored, path, false);
    }
    return g_memdup2(&ignored, sizeof ignored);
}

void ignored_free(struct ignored *ignored)
{
    g_hash_table_unref(ignored->unknown);
    g_hash_table_unref(ignored->indexes);
    g_hash_table_unref(ignored->directories);
    g_free(ignored);
}

static bool may_be_in_index(const struct ignored *ignored, const char *key, const char *relative)
{
    GPtrArray *listings = g_hash_table_lookup(ignored->indexes, key);

    EACH (const struct git_listing, listing, listings)
        if (git_listing_has(listing, relative))
            return true;
    return g_hash_table_contains(ignored->unknown, key);
}

bool ignored_may_be_tracked(struct ignored *ignored, const char *path, bool is_added)
{
    const enum git_tracking tracking = git_find_tracking(ignored->git, path);
    const char *linked = git_linked_tree(ignored->git, path);
    g_autofree char *tree = g_strdup(path);

    if (tracking == GIT_TRACKED || (tracking == GIT_TRACKING_UNKNOWN && !is_added))
        return true;
    if (linked && may_be_in_index(ignored, ELSEWHERE, ux_path_below(path, linked)))
        return true;
    while (g_hash_table_size(ignored->indexes) > 0 && tree[1]) {
        char *slash = strrchr(tree, '/');

        slash[slash == tree] = '\0';
        if (may_be_in_index(ignored, tree, ux_path_below(path, tree)))
            return true;
    }
    return false;
}

static enum git_rules_match match_new_rules(const struct directory *directory, const char *path,
                                            bool is_directory)
{
    enum git_rules_match match = GIT_RULES_NO_MATCH;

    for (; directory && match == GIT_RULES_NO_MATCH; directory = directory->parent)
        if (directory->rules)
            match = git_rules_find_match(directory->rules, ux_path_below(path, directory->path),
                                         is_directory);
    return match;
}

/*
 * Once the changes are committed, the rules on disk include theirs. A directory that has a build
 * name is then taken to have been ignored before.
 */
static enum ignored_by match_rules(const struct ignored *ignored, const struct directory *directory,
                                   const char *path, bool is_directory)
{
    const enum git_rules_match afterwards = match_new_rules(directory, path, is_directory);

    /* libgit2 overlooks a `!` that takes back the rule of another file. */
    if (afterwards == GIT_RULES_NEGATED)
        return NOT_IGNORED;
    const bool on_disk = !directory->is_muted &&
                         (is_directory ? git_ignores_directory : git_ignores)(ignored->git, path);

    if (on_disk && (!ignored->files->options->is_committed ||
                    (is_directory && derived_is_build_directory(path))))
        return BY_USER;
    if (!on_disk && afterwards == GIT_RULES_NO_MATCH)
        return NOT_IGNORED;
    return directory->has_own_rules ? BY_OWN_RULES : BY_USER;
}

static bool may_fold(struct ignored *ignored, const char *tree, enum ignored_by match)
{
    if (match != BY_OWN_RULES)
        return match == BY_USER;
    return (ignored->files->options->is_committed || !ux_path_exists(tree)) &&
           !ignored_may_be_tracked(ignored, tree, true);
}

/* An ignored entry of a directory whose entries are all ignored, as by `*`, folds with the rest. */
static struct placement place_entry(struct ignored *ignored, const struct directory *parent,
                                    const char *path, bool is_directory)
{
    const enum ignored_by match = match_rules(ignored, parent, path, is_directory);
    struct placement place = {.kind = UX_FOLD_IGNORED,
                              .by_own_rules = match == BY_OWN_RULES,
                              .is_ignored = match == BY_USER};
    g_autofree char *any = ux_path_join(parent->path, "*");

    if (match == NOT_IGNORED)
        return place;
    if (!ux_path_below(ignored->files->top, parent->path) &&
        match_rules(ignored, parent, any, false) == match && may_fold(ignored, parent->path, match))
        place.directory = parent->path;
    else if (is_directory && may_fold(ignored, path, match))
        place.directory = path;
    return place;
}

static void read_rules(const struct ignored *ignored, struct directory *directory)
{
    g_autofree char *path = ux_path_join(directory->path, ".gitignore");
    g_autoptr(GBytes) text = outline_files_read(ignored->files, path, true, LARGEST_RULES);

    directory->rules = text ? git_rules_parse(text) : NULL;
    directory->has_own_rules |=
        outline_is_changed(ignored->files, directory->path, ".gitignore") ||
        outline_is_changed(ignored->files, directory->path, ".git/info/exclude") ||
        outline_is_changed(ignored->files, directory->path, ".git/config"); /* core.excludesFile */
}

static const struct directory *directory_at(struct ignored *ignored, const char *path)
{
    struct directory *directory = g_hash_table_lookup(ignored->directories, path);

    if (directory)
        return directory;
    g_autofree char *above = g_path_get_dirname(path), *git = ux_path_join(path, ".git");
    const char *top = ignored->files->top;

    directory = NEW(directory, .path = g_strdup(path));
    g_hash_table_insert(ignored->directories, directory->path, directory);
    if (ux_path_below(top, path)) {
        directory->is_muted = git_ignores_entries(ignored->git, path);
        if (strcmp(path, top) == 0)
            read_rules(ignored, directory);
        return directory;
    }

    const struct directory *parent = directory_at(ignored, above);
    directory->place = parent->place.directory
                           ? parent->place
                           : place_entry(ignored, parent, directory->path, true);
    if (directory->place.directory)
        return directory;
    directory->parent = ux_path_exists(git) ? NULL : parent;
    directory->is_muted = directory->parent && parent->is_muted;
    directory->has_own_rules = parent->has_own_rules;
    read_rules(ignored, directory);
    return directory;
}

struct placement ignored_find(struct ignored *ignored, const char *path, bool is_directory,
                              bool is_added)
{
    g_autofree char *above = g_path_get_dirname(path);
    const struct directory *directory = directory_at(ignored, is_directory ? path : above);
    const struct placement place = is_directory || directory->place.directory
                                       ? directory->place
                                       : place_entry(ignored, directory, path, false);

    return place.by_own_rules && !is_added ? (struct placement){0} : place;
}
