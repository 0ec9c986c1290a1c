#include "git/renames.h"

#include <string.h>

/* The paths belong to the repository's `strings`. */
struct rename {
    const char *from, *to;
    const char *directory; /* for an added file: the nearest directory above it that the base has */
    struct item old, new;
};

struct renames {
    struct repository *repo;
    const struct join *join;
    GPtrArray *list;
};

static char *find_old_directory(const struct renames *renames, const char *relative)
{
    g_autofree char *above = g_strdup(relative);

    while (git_path_up(above))
        if (repository_item(renames->repo, renames->join->base, above).mode == MODE_TREE)
            return g_steal_pointer(&above);
    return NULL;
}

/*
 * The path at which the work tree will have the workspace's file FROM, or NULL if it is not moved.
 */
static char *find_destination(struct repository *repo, const struct checkout *checkout,
                              const char *from)
{
    const struct image *image = repo->dir->image;
    g_autofree char *path = repository_path(repo, checkout, from);
    g_autofree char *destination = image_destination(image, path);
    const char *relative = destination ? ux_path_below(destination, checkout->work_tree) : NULL;

    /* If the job moved the file itself, and the workspace deleted it, that is a conflict. */
    if (!relative || strcmp(destination, path) == 0 ||
        (image_name_at(image, path) && !tree_has(repo->work->now, path) &&
         git_conflict_winner(repo->work, path) != SIDE_THEIRS))
        return NULL;
    return g_strdup(relative);
}

/* Tells the commit that the job's move of FROM is no conflict with the outside edit. */
static void take_along(struct repository *repo, const struct checkout *checkout, const char *from)
{
    g_autofree char *path = repository_path(repo, checkout, from);
    AUTO(tree_version_clear) struct version now = tree_find(repo->work->now, path);

    if (now.attr.mode)
        g_hash_table_replace(repo->work->outcome.resolutions, g_steal_pointer(&path),
                             NEW(git_resolution, true, now.attr));
}

/* Whether TREE has moved DIRECTORY away. A new directory may have taken its name. */
static bool has_moved_directory(const struct renames *renames, const git_oid *tree,
                                const char *directory)
{
    struct repository *repo = renames->repo;
    g_autofree char *to = find_destination(repo, renames->join->checkout, directory);
    const struct item old = repository_item(repo, renames->join->base, directory),
                      there = gittree_find(repo->trees, tree, directory),
                      moved = to ? gittree_find(repo->trees, tree, to) : (struct item){0};

    return there.mode != MODE_TREE || (!item_equal(&there, &old) && item_equal(&moved, &old));
}

static int note_change(void *context, const char *from, const struct item *old,
                       const struct item *new)
{
    struct renames *renames = context;
    struct repository *repo = renames->repo;
    const struct join *join = renames->join;
    g_autofree char *to = find_destination(repo, join->checkout, from);

    if (!to || old->mode == MODE_SUBMODULE)
        return 0;
    g_autofree char *directory = old->mode ? NULL : find_old_directory(renames, from);
    const struct item moved = repository_item(repo, join->ours, to);
    const bool is_gone =
        old->mode ? !repository_item(repo, join->ours, from).mode
                  : directory && has_moved_directory(renames, &join->ours->tree, directory);

    if (!is_gone || repository_item(repo, join->theirs, to).mode ||
        !(item_equal(&moved, old) || item_equal(&moved, new)))
        return 0;

    g_ptr_array_add(renames->list, NEW(rename, g_string_chunk_insert(repo->strings, from),
                                       g_string_chunk_insert(repo->strings, to),
                                       repository_intern(repo, directory), *old, *new));
    take_along(repo, join->checkout, from);
    return 0;
}

struct renames *renames_find(struct repository *repo, const struct join *join)
{
    struct renames renames = {repo, join, ux_list_new()};

    if (join->base && join->checkout && join->checkout->work_tree)
        gittree_diff(repo->trees, &join->base->tree, &join->theirs->tree, note_change, &renames);
    return g_memdup2(&renames, sizeof renames);
}

void renames_free(struct renames *renames)
{
    g_ptr_array_unref(renames->list);
    g_free(renames);
}

/* The path at which TREE has the old version of the file, or would have an added file; or NULL. */
static const char *find_place(const struct renames *renames, const git_oid *tree,
                              const struct rename *rename)
{
    const struct item from = gittree_find(renames->repo->trees, tree, rename->from),
                      to = gittree_find(renames->repo->trees, tree, rename->to);

    if (rename->directory ? !has_moved_directory(renames, tree, rename->directory)
                          : item_equal(&from, &rename->old))
        return rename->from;
    return item_equal(&to, &rename->old) ? rename->to : NULL;
}

int renames_apply(const struct renames *renames, git_oid *tree)
{
    g_autoptr(GTree) edits = g_tree_new_with_data(ux_compare_keys, NULL);
    const git_oid old = *tree;

    EACH (struct rename, rename, renames->list) {
        const char *place = find_place(renames, &old, rename);

        if (place)
            g_tree_insert(edits, (void *)place, &rename->new);
    }
    return g_tree_nnodes(edits) > 0 ? gittree_edit(renames->repo->trees, &old, edits, tree) : 0;
}

/* Whether OURS has nothing left in the directory whose move takes FROM along. */
static bool has_staged_move(struct repository *repo, const struct checkout *checkout,
                            const struct gitindex *ours, const char *from)
{
    g_autofree char *above = g_strdup(from);

    while (git_path_up(above)) {
        g_autofree char *path = repository_path(repo, checkout, above);
        const struct image_node *node = g_hash_table_lookup(repo->dir->image->origins, path);

        if (node && node->placed && !image_is_in_place(node->placed)) {
            g_autoptr(GPtrArray) left = index_in_the_way(ours, above);
            return left->len == 0;
        }
    }
    return false;
}

void renames_edit_index(struct repository *repo, const struct checkout *checkout,
                        const struct gitindex *const sides[SIDES], GTree *edits)
{
    g_autoptr(GPtrArray) paths = index_diff(sides[SIDE_BASE], sides[SIDE_THEIRS]);

    EACH (const char, from, paths) {
        g_autofree char *to = find_destination(repo, checkout, from);
        const struct index_slot old = index_find(sides[SIDE_BASE], from),
                                new = index_find(sides[SIDE_THEIRS], from);

        if (!to ||
            (new.count > 0 &&
             (new.entries->stage != 0 || new.entries->item.mode == MODE_SUBMODULE)) ||
            index_find(sides[SIDE_OURS], from).count > 0 ||
            index_find(sides[SIDE_THEIRS], to).count > 0 ||
            !index_slot_is(index_find(sides[SIDE_OURS], to),
                           old.count > 0 ? &old.entries->item : &(struct item){0}) ||
            (old.count == 0 && !has_staged_move(repo, checkout, sides[SIDE_OURS], from)))
            continue;
        struct index_entry moved = new.count > 0 ? *new.entries : (struct index_entry){0};

        moved.path = to;
        index_edit(edits, to, (struct index_slot){&moved, new.count});
        index_edit(edits, from, (struct index_slot){0});
        take_along(repo, checkout, from);
    }
}
