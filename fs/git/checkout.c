/* The state of one checkout on each side: its branch, its commit and its index. */
#include "git/repository.h"

const char *checkout_branch(struct repository *repo, const struct checkout *checkout,
                            const char *value)
{
    return repository_intern(repo, ref_target(value)) ?: checkout->head;
}

struct commit *checkout_commit(struct repository *repo, const struct checkout *checkout,
                               enum git_side side)
{
    const char *branch =
        checkout_branch(repo, checkout, repository_ref(repo, side, checkout->head));
    return graph_find(repo->graph, repository_ref(repo, side, branch));
}

struct commit *checkout_next_commit(struct repository *repo, const struct checkout *checkout)
{
    const char *branch = checkout_branch(repo, checkout, repository_next(repo, checkout->head));
    return graph_find(repo->graph, repository_next(repo, branch));
}

struct index_location {
    struct gitdir *dir;
    const char *prefix;
};

/* A shared index is named by its contents, so any side's copy will do. */
static GBytes *read_shared(void *context, const char *name)
{
    const struct index_location *index_location = context;
    g_autofree char *whole = g_strconcat(index_location->prefix, name, NULL);
    GBytes *bytes = NULL;

    for (enum git_side side = 0; !bytes && side < SIDES; side++)
        gitdir_read(index_location->dir, side, whole, &bytes);
    return bytes;
}

int checkout_read_index(struct repository *repo, const struct checkout *checkout,
                        enum git_side side, const struct gitindex **ret)
{
    if (!checkout->read[side]) {
        struct index_location index_location = {repo->dir, checkout->prefix};
        g_autoptr(GBytes) file = NULL;

        TRY(gitdir_read(repo->dir, side, checkout->index_name, &file));
        TRY(index_parse(file, &(struct index_sources){repo->trees, read_shared, &index_location},
                        &checkout->read[side]));
    }
    *ret = checkout->read[side];
    return 0;
}

int checkout_load_index(struct repository *repo, struct checkout *checkout)
{
    struct attr attr;

    if (checkout->index)
        return 0;
    const int r = checkout_read_index(repo, checkout, SIDE_THEIRS, &checkout->index);

    if (r == UX_DAMAGED)
        return ux_remedy(ux_refuse(r, "git's index in %s cannot be read", repo->shown_path),
                         "`git status` there says what is wrong");
    TRY(r);
    TRY(gitdir_stat(repo->dir, checkout->index_name, &attr));
    checkout->mtime = attr.mtime;
    return 0;
}

void checkout_edit_index(struct checkout *checkout, GTree *edits)
{
    if (g_tree_nnodes(edits) == 0)
        return;
    OWNED(gitindex) last = checkout->next;

    checkout->next = index_apply(last ?: checkout->index, edits);
}
