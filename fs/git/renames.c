#include "git/renames.h"

#include <string.h>

struct rename {
    char *from, *to;
    char *directory; /* for a file that was added: the nearest one above it that was there before */
    struct item old, new;
};

struct renames {
    struct repository *repo;
    const struct join *join;
    GPtrArray *list;
};

static void rename_free(void *pointer)
{
    struct rename *rename = pointer;

    g_free(rename->from);
    g_free(rename->to);
    g_free(rename->directory);
    g_free(rename);
}

static char *find_old_directory(const struct renames *renames, const char *relative)
{
    g_autofree char *above = g_strdup(relative);

    for (char *end; (end = strrchr(above, '/'));) {
        *end = '\0';
        if (repository_item(renames->repo, renames->join->base, above).mode == MODE_TREE)
            return g_steal_pointer(&above);
    }
    return NULL;
}

/* Where the work tree will have the workspace's file at PATH, if that is elsewhere. */
static char *find_destination(const struct renames *renames, const char *path)
{
    const struct image *image = renames->repo->dir->image;
    g_autofree char *destination = image_destination(image, path);
    const char *relative =
        destination ? ux_path_below(destination, renames->join->checkout->work_tree) : NULL;

    if (!relative || strcmp(destination, path) == 0 ||
        (image_name_at(image, path) && !tree_has(renames->repo->work->now, path)))
        return NULL;
    return g_strdup(relative);
}

static int note_change(void *context, const char *from, const struct item *old,
                       const struct item *new)
{
    struct renames *renames = context;
    struct repository *repo = renames->repo;
    const struct join *join = renames->join;
    g_autofree char *path = dispute_path(repo, join->checkout, from);
    g_autofree char *to = find_destination(renames, path);

    if (!to || old->mode == MODE_SUBMODULE)
        return 0;
    g_autofree char *directory = old->mode ? NULL : find_old_directory(renames, from);
    const struct item moved = repository_item(repo, join->ours, to);

    if ((!old->mode && !directory) || repository_item(repo, join->ours, directory ?: from).mode ||
        repository_item(repo, join->theirs, to).mode ||
        !(item_equal(&moved, old) || item_equal(&moved, new)))
        return 0;
    const struct rename rename = {g_strdup(from), g_steal_pointer(&to), g_steal_pointer(&directory),
                                  *old, *new};
    AUTO(version_clear) struct version now = tree_find(repo->work->now, path);

    g_ptr_array_add(renames->list, g_memdup2(&rename, sizeof rename));
    g_hash_table_replace(
        repo->work->outcome.verdicts, g_steal_pointer(&path),
        g_memdup2(&(struct git_verdict){true, now.attr}, sizeof(struct git_verdict)));
    return 0;
}

struct renames *renames_find(struct repository *repo, const struct join *join)
{
    struct renames renames = {repo, join, g_ptr_array_new_with_free_func(rename_free)};

    if (join->base && join->checkout && join->checkout->work_tree)
        gittree_diff(repo->trees, &join->base->tree, &join->theirs->tree, note_change, &renames);
    return g_memdup2(&renames, sizeof renames);
}

void renames_free(struct renames *renames)
{
    g_ptr_array_unref(renames->list);
    g_free(renames);
}

/* Where TREE has the file as it was before, or would have it; or NULL. */
static char *find_place(struct gittrees *trees, const git_oid *tree, const struct rename *rename)
{
    const struct item from = gittree_find(trees, tree, rename->directory ?: rename->from),
                      to = gittree_find(trees, tree, rename->to);

    if (rename->directory ? from.mode == MODE_TREE : item_equal(&from, &rename->old))
        return rename->from;
    return item_equal(&to, &rename->old) ? rename->to : NULL;
}

int renames_apply(const struct renames *renames, git_oid *tree)
{
    g_autoptr(GTree) edits = g_tree_new_with_data(ux_compare_keys, NULL);
    const git_oid old = *tree;

    EACH (struct rename, rename, renames->list) {
        char *place = find_place(renames->repo->trees, &old, rename);

        if (place)
            g_tree_insert(edits, place, &rename->new);
    }
    return g_tree_nnodes(edits) > 0 ? gittree_edit(renames->repo->trees, &old, edits, tree) : 0;
}
