/*
 * A work tree that commits may have its git directory in a place that does not. What a job wrote
 * there is work, wherever it is. Finding such a directory can only hold a commit, so it is safe to
 * believe every pointer to one, both as the job found it and as the job left it.
 */
#include "review/repositories.h"

#include "git/format/directory.h"
#include "ux/path.h"

struct finder {
    const struct job_tree *before, *after;
    GHashTable *seen; /* the set of directories that were looked in */
    GPtrArray *found;
};

static void search_directory(const struct job_tree *tree, const char *directory, GPtrArray *found)
{
    const struct git_reader reader = job_tree_git_reader(tree);
    g_autofree char *path = ux_path_join(directory, ".git");
    AUTO(tree_version_clear) struct version git = job_tree_find(tree, path);

    if (git.attr.mode)
        git_directory_collect(&reader, directory, found);
}

/* Searches DIRECTORY and all its ancestors. */
static void search_upwards(const struct finder *finder, const char *directory)
{
    for (char *each = g_strdup(directory); g_hash_table_add(finder->seen, each);
         each = g_path_get_dirname(each)) {
        search_directory(finder->before, each, finder->found);
        search_directory(finder->after, each, finder->found);
    }
}

static bool may_have_commits(const struct image_node *directory)
{
    EACH_IN_TREE (const struct image_name, name, directory->names)
        if (git_commit_writes_to(name->name))
            return true;
    return false;
}

/*
 * A job may commit in a nested work tree without changing any of its files. This finds such a work
 * tree from the git directory that the job wrote to.
 */
static void search_from_git_directories(const struct finder *finder)
{
    const struct image *scratch = finder->after->scratch;
    const struct git_reader reader = job_tree_git_reader(finder->before);

    EACH (const struct image_node, node, scratch->nodes) {
        if (!node->placed || !node->names || !node->staged.origin || !may_have_commits(node))
            continue;
        g_autofree char *work_tree = git_directory_work_tree(&reader, node->staged.origin);

        if (work_tree && base_commits(scratch->base, work_tree))
            search_upwards(finder, work_tree);
    }
}

GPtrArray *review_repositories_find_outside(const struct job_tree *tree,
                                            const struct ux_changes *changes)
{
    struct base *base = tree->workspace->base;
    OWNED(image) unchanged = image_new(base, "/");
    g_autoptr(GHashTable) seen = ux_table_new(NULL);
    const struct finder finder = {&(struct job_tree){unchanged, unchanged}, tree, seen,
                                  g_ptr_array_new_null_terminated(1, g_free, true)};

    search_upwards(&finder, base_workspace(base));
    for (const char *const *extra = base_extras(base); *extra; extra++)
        search_upwards(&finder, *extra);
    EACH (const struct change, change, changes->list) {
        g_autofree char *directory = g_path_get_dirname((change->new ?: change->old)->path);
        search_upwards(&finder, directory);
    }
    search_from_git_directories(&finder);
    for (unsigned i = finder.found->len; i-- > 0;)
        if (base_commits(base, finder.found->pdata[i]))
            g_ptr_array_remove_index(finder.found, i);
    return finder.found;
}

char *review_repositories_explain(struct base *base, const char *directory)
{
    OWNED(image) unchanged = image_new(base, "/");
    const struct job_tree before = {unchanged, unchanged};
    const struct git_reader reader = job_tree_git_reader(&before);
    g_autofree char *existing = reader.resolve(reader.context, directory);
    g_autofree char *named = git_directory_named(&reader, base_workspace(base));
    g_autofree char *command = g_strcmp0(named, directory) == 0
                                   ? git_directory_remedy(&reader, base_workspace(base))
                                   : NULL;
    GString *reason = g_string_new("git keeps the job's work there, outside the workspace; ");

    if (!existing)
        g_string_append(reason, "make it with `mkdir -p`, and ");
    g_string_append(reason, "give it to `--mount` to commit it");
    if (command)
        g_string_append_printf(
            reason, "; if it is this work tree's own, `%s` lets later runs do so", command);
    return g_string_free(reason, false);
}
