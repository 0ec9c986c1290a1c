#include "git/format/ignore.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "git/format/layout.h"
#include "sys/files.h"
#include "sys/libgit2.h"
#include "ux/path.h"

struct work_tree {
    char *top;
    git_repository *repository;
    git_index *index; /* NULL if it cannot be read */
    bool is_linked;   /* its .git is a file */
};

struct git_listing {
    git_index *index;
};

/* What applies to all entries of a directory. */
struct scope {
    struct work_tree *tree; /* or NULL */
    bool has_odd_rules;     /* a .gitignore here or above is no regular file, so a read may hang */
};

struct git_trees {
    GPtrArray *all;
    GHashTable *scopes; /* by directory */
};

static void work_tree_free(struct work_tree *tree)
{
    if (tree->index)
        libgit2_api.index_free(tree->index);
    if (tree->repository)
        libgit2_api.repository_free(tree->repository);
    g_free(tree->top);
    g_free(tree);
}

struct git_trees *git_trees_new(void)
{
    return NEW(git_trees, ux_list_of(work_tree_free), ux_table_new(g_free));
}

void git_trees_free(struct git_trees *trees)
{
    g_hash_table_unref(trees->scopes);
    g_ptr_array_unref(trees->all);
    g_free(trees);
}

static mode_t mode_of(const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    struct stat status;

    return stat(path, &status) < 0 ? 0 : status.st_mode;
}

static bool is_odd(const char *directory, const char *name)
{
    const mode_t mode = mode_of(directory, name);
    return mode && !S_ISREG(mode);
}

static struct work_tree *open_tree(struct git_trees *trees, const char *top)
{
    static const char *const read_by_git[] = {".git/HEAD", ".git/config", ".git/index",
                                              ".git/info/exclude"};
    struct work_tree *tree = g_new0(struct work_tree, 1);

    tree->top = g_strdup(top);
    tree->is_linked = S_ISREG(mode_of(top, ".git"));
    g_ptr_array_add(trees->all, tree);
    for (size_t i = 0; i < G_N_ELEMENTS(read_by_git); i++)
        if (is_odd(top, read_by_git[i]))
            return tree;
    if (libgit2_load() == 0 &&
        libgit2_api.repository_open_ext(&tree->repository, top, GIT_REPOSITORY_OPEN_NO_SEARCH,
                                        NULL) == 0 &&
        libgit2_api.repository_index(&tree->index, tree->repository) < 0)
        tree->index = NULL;
    return tree;
}

static const struct scope *scope_around(struct git_trees *trees, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    const struct scope *known = g_hash_table_lookup(trees->scopes, directory);

    if (known)
        return known;
    struct scope *scope = g_new0(struct scope, 1);
    const mode_t git = mode_of(directory, ".git");

    if (S_ISDIR(git) || S_ISREG(git))
        scope->tree = open_tree(trees, directory);
    else if (directory[1])
        *scope = *scope_around(trees, directory);
    scope->has_odd_rules |= is_odd(directory, ".gitignore");
    g_hash_table_insert(trees->scopes, g_steal_pointer(&directory), scope);
    return scope;
}

struct git_opened git_open_around(struct git_trees *trees, const char *path)
{
    const struct work_tree *tree = scope_around(trees, path)->tree;

    return tree ? (struct git_opened){tree->repository, tree->index, ux_path_below(path, tree->top)}
                : (struct git_opened){0};
}

static bool index_has(git_index *index, const char *relative)
{
    g_autofree char *below = g_strconcat(relative, "/", NULL);

    for (int stage = GIT_INDEX_STAGE_NORMAL; stage <= GIT_INDEX_STAGE_THEIRS; stage++)
        if (libgit2_api.index_get_bypath(index, relative, stage))
            return true;
    return libgit2_api.index_find_prefix(NULL, index, below) == 0;
}

bool git_tracks(struct git_trees *trees, const char *path)
{
    const struct work_tree *tree = scope_around(trees, path)->tree;
    return tree && tree->index && index_has(tree->index, ux_path_below(path, tree->top));
}

enum git_tracking git_find_tracking(struct git_trees *trees, const char *path)
{
    enum git_tracking tracking = GIT_UNTRACKED;

    for (const struct work_tree *tree = scope_around(trees, path)->tree; tree;
         tree = tree->top[1] ? scope_around(trees, tree->top)->tree : NULL) {
        if (!tree->index)
            tracking = GIT_TRACKING_UNKNOWN;
        else if (index_has(tree->index, ux_path_below(path, tree->top)))
            return GIT_TRACKED;
    }
    return tracking;
}

const char *git_linked_tree(struct git_trees *trees, const char *path)
{
    const struct work_tree *tree = scope_around(trees, path)->tree;
    return tree && tree->is_linked ? tree->top : NULL;
}

/* With the SUFFIX "/", libgit2 treats PATH as a directory, whatever is on disk. */
static bool is_ignored_as(struct git_trees *trees, const char *path, const char *suffix)
{
    const struct scope *scope = scope_around(trees, path);
    int is_ignored = false;

    /* libgit2 would report .git, and all that is in it, as ignored. */
    if (!scope->tree || !scope->tree->index || scope->has_odd_rules || git_is_in_repository(path) ||
        strcmp(ux_path_name(path), ".git") == 0)
        return false;

    g_autofree char *relative = g_strconcat(ux_path_below(path, scope->tree->top), suffix, NULL);
    return libgit2_api.ignore_path_is_ignored(&is_ignored, scope->tree->repository, relative) ==
               0 &&
           is_ignored;
}

bool git_ignores(struct git_trees *trees, const char *path)
{
    return is_ignored_as(trees, path, "");
}

/* For a directory, libgit2 also reads the .gitignore inside it. */
bool git_ignores_directory(struct git_trees *trees, const char *path)
{
    return !is_odd(path, ".gitignore") && is_ignored_as(trees, path, "/");
}

bool git_ignores_entries(struct git_trees *trees, const char *directory)
{
    g_autofree char *any = ux_path_join(directory, "*");
    return git_ignores(trees, any);
}

struct git_listing *git_listing_parse(GBytes *index)
{
    AUTO_FD fd = memfd_create("index", MFD_CLOEXEC);
    struct git_listing listing;

    if (fd < 0 || file_write(fd, g_bytes_get_data(index, NULL), g_bytes_get_size(index), 0) < 0 ||
        libgit2_load() < 0 || libgit2_api.index_open(&listing.index, file_fd_path(fd).text) < 0)
        return NULL;
    return g_memdup2(&listing, sizeof listing);
}

void git_listing_free(struct git_listing *listing)
{
    libgit2_api.index_free(listing->index);
    g_free(listing);
}

bool git_listing_has(const struct git_listing *listing, const char *relative)
{
    return index_has(listing->index, relative);
}
