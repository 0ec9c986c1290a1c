/* Lands a transaction as a new branch. No work tree, HEAD or index changes. */
#include <string.h>

#include "git/repository.h"

static bool leads_to_target(const struct git_work *work, const char *path)
{
    EACH (const struct target, target, work->targets)
        if (ux_path_below(target->dir->path, path))
            return true;
    return false;
}

/* Removes every row below DIRECTORY, except for those on the way to a target. */
static void strip(const struct git_work *work, struct image_node *directory)
{
    directory->staged.changed &= ~ATTR_ALL;
    EACH_VALUE (struct image_name, row, directory->names) {
        if (image_is_in_place(row) && row->node->names &&
            leads_to_target(work, row->node->staged.origin))
            strip(work, row->node);
        else
            g_tree_remove(directory->names, row->name);
    }
}

int branch_begin(struct git_work *work)
{
    const char *branch = work->request.options->branch;
    g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
    struct image *image = work->request.image;
    bool has_main = false;

    if (!ref_is_name(name) || *branch == '-' || strcmp(branch, "HEAD") == 0)
        return ux_remedy(ux_refuse(-EINVAL, "'%s' is not a name that git allows a branch", branch),
                         "use letters, digits, - and /");
    EACH (const struct target, target, work->targets)
        has_main |= target->is_main && target->strategy == LAND_AS_BRANCH &&
                    strcmp(target->destination, target->dir->path) == 0;
    if (!has_main)
        return ux_remedy(
            ux_refuse(-EINVAL, "%s has no git repository that can take a branch", work->workspace),
            "--branch needs one with SHA-1 ids and ref files, which the transaction leaves in "
            "place; settle conflicts with --ours or --theirs instead");
    TRY(image_survey(image));
    TRY(diff_list(image, &work->edits));
    EACH (const struct change, change, work->edits->list) {
        g_hash_table_add(work->edited, g_strdup((change->old ?: change->new)->path));
        g_hash_table_add(work->edited, g_strdup((change->new ?: change->old)->path));
    }
    strip(work, image->root);
    EACH (struct image_node, node, image->nodes)
        node->was_moved = false;
    return 0;
}

/*
 * The commit on which the branch begins. If the job made no commit, that is the commit that was
 * checked out when the transaction began: on a live base its HEAD may since have followed the
 * user's new commits, from which the job's files were not made.
 */
static struct commit *find_tip(struct repository *repo, const struct checkout *checkout)
{
    struct commit *tip = checkout_commit(repo, checkout, SIDE_OURS);
    const char *first = strchr(repo->work->request.head, '\n');

    if (!first || !repo->target->is_main || tip != checkout_commit(repo, checkout, SIDE_BASE))
        return tip;
    return graph_find(repo->graph, first + 1) ?: tip;
}

struct comparison {
    struct repository *repo;
    const struct checkout *checkout;
    GPtrArray *users; /* the commits that were made outside */
};

static int note_branched(void *context, const char *relative, const struct item *old,
                         const struct item *new)
{
    const struct comparison *comparison = context;

    g_hash_table_replace(comparison->repo->work->branched,
                         repository_path(comparison->repo, comparison->checkout, relative),
                         g_memdup2(new, sizeof *new));
    return 0;
}

/* Excludes a change in the job's commits if it is really the user's. See leave_out_users(). */
static int note_users(void *context, const char *relative, const struct item *old,
                      const struct item *new)
{
    const struct comparison *comparison = context;
    struct repository *repo = comparison->repo;
    g_autofree char *path = repository_path(repo, comparison->checkout, relative);

    if (new->mode == MODE_SUBMODULE || g_hash_table_contains(repo->work->edited, path))
        return 0;
    bool is_users =
        !oid_equal(&old->id, &new->id) && interference_was_reverted(repo->work, path, old);

    if (is_users)
        g_hash_table_add(repo->work->outcome.given_up, g_strdup(path));
    for (unsigned i = 0; i < comparison->users->len && !is_users; i++) {
        const struct item theirs = repository_item(repo, comparison->users->pdata[i], relative);
        is_users = item_equal(&theirs, new);
    }
    if (is_users)
        g_tree_replace(comparison->checkout->excluded, g_strdup(relative),
                       g_memdup2(old, sizeof *old));
    return 0;
}

/*
 * On a live base, the job's `git commit -a` also commits the user's edits. This rewrites the job's
 * commits without those edits that the user has since committed or dropped.
 */
static int leave_out_users(struct repository *repo, const struct checkout *checkout,
                           const char *name, struct commit **tip)
{
    struct commit *base = checkout_commit(repo, checkout, SIDE_BASE);
    struct join join = {checkout, name, base, *tip, base, .only_replays = true};

    if (!base || *tip != checkout_commit(repo, checkout, SIDE_OURS) ||
        !graph_reaches(repo->graph, *tip, base))
        return 0;
    g_autoptr(GPtrArray) users =
        graph_between(repo->graph, *tip, checkout_commit(repo, checkout, SIDE_THEIRS));

    gittree_diff(repo->trees, &base->tree, &(*tip)->tree, note_users,
                 &(struct comparison){repo, checkout, users});
    return TRY_AS(join_commits(repo, &join, tip), "cannot read the transaction's commits");
}

static int land_checkout(struct repository *repo, const struct checkout *checkout, const char *name)
{
    const char *branch = repo->work->request.options->branch;
    struct commit *tip = find_tip(repo, checkout);
    g_autoptr(GPtrArray) tips = g_ptr_array_new();

    if (!repo->target->is_main && tip == checkout_commit(repo, checkout, SIDE_BASE))
        return 0;
    const char *other = repository_next(repo, name) ? name : git_output_ref_in_the_way(repo, name);

    if (other)
        return ux_remedy(
            ux_refuse(-EEXIST, "%s already has a branch %s", repo->shown_path, ref_shorten(other)),
            "give --branch another name");
    g_ptr_array_add(tips, (void *)(repository_hex(repo, tip) ?: ""));
    repository_ensure(repo, tips);
    if (tip && !repository_has(repo, tip->hex.text))
        return ux_remedy(ux_refuse(-ENODATA, "git has pruned commits that the branch would need"),
                         "`uxfs commit --theirs .` lands the files without them");
    if (repo->target->is_main) {
        TRY(leave_out_users(repo, checkout, name, &tip));
        TRY(uncommitted_commit(repo, checkout, &tip));
    } else {
        gittree_diff(
            repo->trees, (git_oid[]){graph_tree(checkout_commit(repo, checkout, SIDE_BASE))},
            (git_oid[]){graph_tree(tip)}, note_branched, &(struct comparison){repo, checkout});
    }
    if (!tip)
        return 0;
    g_autoptr(GPtrArray) added = graph_range_from(repo->graph, tip, repository_tips(repo));

    repository_move(repo, name, repository_hex(repo, tip));
    repository_say(repo, "%s on %s (new); the checkout is as it was",
                   repository_count(added->len, "commit").text, branch);
    return 0;
}

/* The job's other refs land too, if only the job changed them and no checkout is on them. */
static void filter_refs(struct repository *repo, const char *name, const struct checkout *own)
{
    const char *branch = checkout_branch(repo, own, repository_ref(repo, SIDE_OURS, own->head));
    g_autoptr(GPtrArray) names = ux_tree_values(repo->changed);

    repository_give_up(repo, branch);
    EACH (const struct checkout, checkout, repo->checkouts) {
        repository_give_up(repo, checkout->head);
        repository_give_up(repo,
                           checkout_branch(repo, checkout, repository_next(repo, checkout->head)));
    }
    EACH (const char, each, names) {
        if (each == branch || !ref_is_name(each) || strcmp(each, REF_STASH) == 0 ||
            (each != name && g_tree_lookup(repo->changed, each) &&
             repository_ref(repo, SIDE_BASE, each) == repository_next(repo, each)))
            continue;
        repository_give_up(repo, each);
        g_hash_table_add(repo->work->outcome.given_up, g_strdup(repo->dir->path));
    }
}

int branch_run(struct repository *repo)
{
    g_autofree char *whole = g_strconcat("refs/heads/", repo->work->request.options->branch, NULL);
    const char *name = repository_intern(repo, whole);
    const struct checkout *own = repo->checkouts->pdata[0];

    EACH (const struct checkout, checkout, repo->checkouts)
        if (g_strcmp0(checkout->work_tree, repo->work->workspace) == 0)
            own = checkout;
    TRY(incoming_objects(repo));
    TRY(landing_find_changes(repo));
    filter_refs(repo, name, own);
    TRY(land_checkout(repo, own, name));
    TRY(landing_merge_rest(repo));
    return incoming_files(repo->dir, false);
}
