/*
 * Both sides may pull or merge the same commits, and so change the same files. A side that has a
 * file just as those commits left it adds nothing, since the other side's history has that change
 * too. The other side's version then wins with no conflict.
 */

#include "git/repository.h"

struct sharing {
    struct repository *repo;
    struct checkout *checkout;
    struct commit *heads[SIDES], *next_head;
};

/*
 * Whether A and B differ only in what git records, so that choosing one loses no `chmod` or
 * `chown`.
 */
static bool are_comparable(const struct attr *a, const struct attr *b)
{
    if (S_ISDIR(a->mode) || S_ISDIR(b->mode))
        return false;
    return !S_ISREG(a->mode) || !S_ISREG(b->mode) ||
           (((a->mode ^ b->mode) & ~0111) == 0 && a->uid == b->uid && a->gid == b->gid);
}

/* Whether the HEAD of SIDE has SHARED, and the next HEAD has what the other side's has. */
static bool adds_nothing(const struct sharing *sharing, enum git_side side, const char *relative,
                         const struct item *shared)
{
    const enum git_side other = side == SIDE_OURS ? SIDE_THEIRS : SIDE_OURS;
    const struct item own = repository_item(sharing->repo, sharing->heads[side], relative),
                      later = repository_item(sharing->repo, sharing->heads[other], relative),
                      next = repository_item(sharing->repo, sharing->next_head, relative);

    return item_equal(&own, shared) && item_equal(&later, &next);
}

static void resolve_in_work_tree(struct git_work *work, const char *path,
                                 const struct shared_file *file)
{
    struct image *image = work->request.image;
    AUTO(tree_version_clear) struct version ours = tree_find(image, path);
    AUTO(tree_version_clear) struct version theirs = tree_find(work->now, path);

    if ((ours.attr.mode && !ours.node) || image_carrier(image, path) ||
        !are_comparable(&ours.attr, &theirs.attr))
        return;
    const bool is_ours_shared = git_contents_are_item(image, &ours, &file->item);

    if (is_ours_shared == git_contents_are_item(work->now, &theirs, &file->item) ||
        !file->adds_nothing[is_ours_shared ? SIDE_OURS : SIDE_THEIRS])
        return;
    const struct git_resolution resolution = {!is_ours_shared, theirs.attr};
    g_autofree char *above = g_path_get_dirname(path);

    g_hash_table_replace(work->outcome.resolutions, g_strdup(path),
                         g_memdup2(&resolution, sizeof resolution));
    if (is_ours_shared && ours.attr.mode && !tree_has(work->now, above))
        work->request.leave(image, path); /* otherwise its missing directory would conflict */
}

static int note_file(void *context, const char *relative, const struct item *old,
                     const struct item *new)
{
    const struct sharing *sharing = context;
    g_autofree char *path = repository_path(sharing->repo, sharing->checkout, relative);
    struct shared_file file = {*new};

    for (enum git_side side = SIDE_OURS; side < SIDES; side++)
        file.adds_nothing[side] = adds_nothing(sharing, side, relative, new);
    if (new->mode == MODE_SUBMODULE ||
        (!file.adds_nothing[SIDE_OURS] && !file.adds_nothing[SIDE_THEIRS]))
        return 0;
    g_tree_replace(sharing->checkout->shared, g_strdup(relative), g_memdup2(&file, sizeof file));
    resolve_in_work_tree(sharing->repo->work, path, &file);
    return 0;
}

void git_shared_find(struct repository *repo, struct checkout *checkout)
{
    struct sharing sharing = {repo, checkout, .next_head = checkout_next_commit(repo, checkout)};
    struct commit **heads = sharing.heads;

    for (enum git_side side = 0; side < SIDES; side++)
        heads[side] = checkout_commit(repo, checkout, side);
    if (!checkout->work_tree || !heads[SIDE_BASE] || !heads[SIDE_OURS] || !heads[SIDE_THEIRS] ||
        heads[SIDE_OURS] == heads[SIDE_BASE] || heads[SIDE_THEIRS] == heads[SIDE_BASE])
        return;
    struct commit *shared = graph_merge_base(repo->graph, heads[SIDE_OURS], heads[SIDE_THEIRS]);

    /*
     * Only commits that both sides have gained count. Going back to an old commit is a change of
     * its own.
     */
    const struct commit *start =
        shared ? graph_merge_base(repo->graph, heads[SIDE_BASE], shared) : NULL;

    if (start && graph_reaches(repo->graph, sharing.next_head, shared))
        gittree_diff(repo->trees, &start->tree, &shared->tree, note_file, &sharing);
}

enum git_side git_shared_winner(const struct checkout *checkout, const char *relative,
                                const struct item sides[SIDES])
{
    const struct shared_file *file = g_tree_lookup(checkout->shared, relative);

    for (enum git_side side = SIDE_OURS; file && side < SIDES; side++)
        if (file->adds_nothing[side] && item_equal(&sides[side], &file->item))
            return side == SIDE_OURS ? SIDE_THEIRS : SIDE_OURS;
    return SIDE_NEITHER;
}
