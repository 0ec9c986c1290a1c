/*
 * Joins our commits on a branch to theirs, by a replay or by a merge commit. The new commits have
 * the same ids at every try.
 */

#include "git/renames.h"

struct joiner {
    struct repository *repo;
    const struct join *join;
    const struct commit *commit; /* the commit that is being replayed, or NULL */
    struct renames *renames;
    bool has_conflict;
};

char *join_blame(struct repository *repo, struct commit *old, struct commit *new, const char *path)
{
    g_autoptr(GPtrArray) range = graph_between(repo->graph, old, new);

    EACH (const struct commit, commit, range) {
        const struct item after = repository_item(repo, commit, path),
                          before =
                              repository_item(repo, graph_parent(repo->graph, commit, 0), path);

        if (!item_equal(&before, &after))
            return graph_describe(repo->graph, commit);
    }
    return graph_describe(repo->graph, new);
}

static void report(const struct joiner *joiner, const char *relative)
{
    enum {
        MOST_BLAMED = 100
    };
    struct repository *repo = joiner->repo;
    const struct join *join = joiner->join;
    struct git_outcome *outcome = &repo->work->outcome;
    g_autofree char *path = repository_path(repo, join->checkout, relative);

    if (g_tree_nnodes(outcome->conflicts) > MOST_BLAMED) {
        git_conflict_report(outcome, path, false, "changed by commits on both sides");
        return;
    }
    g_autofree char *theirs = join_blame(repo, join->base, join->theirs, relative);
    g_autofree char *ours = joiner->commit ? graph_describe(repo->graph, joiner->commit)
                                           : join_blame(repo, join->base, join->ours, relative);
    g_autofree char *reason =
        g_strdup_printf("changed on %s by the transaction's commit %s, and outside by %s",
                        ref_shorten(join->name), ours, theirs);

    git_conflict_report(outcome, path, false, reason);
}

static struct item settle(void *context, const char *path, const struct item sides[SIDES])
{
    struct joiner *joiner = context;
    const struct checkout *checkout = joiner->join->checkout;
    struct item item = sides[SIDE_OURS];

    if ((checkout && g_tree_lookup(checkout->excluded, path)) ||
        git_conflict_resolve(joiner->repo, checkout, path, sides, &item))
        return item;
    joiner->has_conflict = true;
    report(joiner, path);
    return item;
}

static int merge(struct joiner *joiner, const struct commit *base, const struct commit *ours,
                 const struct commit *theirs, git_oid *ret)
{
    const struct checkout *checkout = joiner->join->checkout;
    struct gittree_cache *trees = joiner->repo->trees;
    git_oid sides[] = {graph_tree(base), graph_tree(ours), graph_tree(theirs)}, merged;

    TRY(renames_apply(joiner->renames, &sides[SIDE_BASE]));
    TRY(renames_apply(joiner->renames, &sides[SIDE_OURS]));
    TRY(gittree_merge(trees, sides, settle, joiner, &merged));
    *ret = merged;
    return checkout && g_tree_nnodes(checkout->excluded) > 0
               ? gittree_edit(trees, &merged, checkout->excluded, ret)
               : 0;
}

/* What identifies a commit across a rebase: its author, with the time, and its message. */
static char *identify(struct graph *graph, const struct commit *commit)
{
    g_autofree char *author = graph_field(graph, commit, "author"),
                    *message = graph_message(graph, commit);
    return g_strconcat(author, "\n", message, NULL);
}

static struct item note_overlap(void *overlaps, const char *path, const struct item sides[SIDES])
{
    *(bool *)overlaps = true;
    return sides[SIDE_OURS];
}

/* Whether COPY, which may be NULL, makes exactly the change that COMMIT does. */
static bool is_replay_of(struct repository *repo, const struct commit *copy,
                         const struct commit *commit)
{
    bool overlaps = false;
    git_oid merged;

    if (!copy)
        return false;
    git_oid sides[] = {graph_tree(graph_parent(repo->graph, commit, 0)), graph_tree(commit),
                       graph_tree(graph_parent(repo->graph, copy, 0))};
    return gittree_merge(repo->trees, sides, note_overlap, &overlaps, &merged) == 0 && !overlaps &&
           oid_equal(&merged, &copy->tree);
}

/*
 * Replays CHAIN on their tip. As in a rebase, a commit is left out if the tip already has its
 * change, or a copy of it, as when a fork that shares it has landed.
 */
static int replay(struct joiner *joiner, GPtrArray *chain, struct commit **ret)
{
    struct graph *graph = joiner->repo->graph;
    struct commit *tip = joiner->join->theirs;
    g_autoptr(GPtrArray) theirs = graph_between(graph, joiner->join->base, tip);
    g_autoptr(GHashTable) copies = ux_table_new(NULL);

    EACH (struct commit, commit, theirs)
        g_hash_table_insert(copies, identify(graph, commit), commit);

    for (unsigned i = chain->len; i-- > 0;) {
        const struct commit *commit = joiner->commit = chain->pdata[i],
                            *parent = graph_parent(graph, commit, 0);
        g_autofree char *identity = identify(graph, commit);
        git_oid tree;

        if (is_replay_of(joiner->repo, g_hash_table_lookup(copies, identity), commit)) {
            g_hash_table_insert(joiner->repo->replayed, chain->pdata[i], tip);
            continue;
        }
        TRY(merge(joiner, parent, commit, tip, &tree));
        if (!oid_equal(&tree, &tip->tree) || (parent && oid_equal(&parent->tree, &commit->tree)))
            tip = graph_rewrite(graph, commit, &tree, tip);
        g_hash_table_insert(joiner->repo->replayed, chain->pdata[i], tip);
    }
    *ret = tip;
    return 0;
}

static int make_merge(struct joiner *joiner, struct commit *base, struct commit **ret)
{
    struct repository *repo = joiner->repo;
    const struct join *join = joiner->join;
    g_autofree char *who = repository_signature(repo, join->ours, join->theirs->time);
    g_autofree char *rest =
        g_strdup_printf("author %s\ncommitter %s\n\nMerge transaction '%s' into %s\n", who, who,
                        repo->work->request.transaction, ref_shorten(join->name));
    git_oid tree;

    TRY(merge(joiner, base, join->ours, join->theirs, &tree));
    *ret =
        graph_write(repo->graph, &tree, (struct commit *[]){join->theirs, join->ours, NULL}, rest);
    return 0;
}

/* The tips whose commits someone else may know by id: through a tag, a remote, or the workspace. */
static GPtrArray *find_published(struct repository *repo)
{
    GPtrArray *published = g_ptr_array_copy(repository_tips(repo), NULL, NULL);

    EACH_IN_TREE (const char, name, repo->changed)
        if (g_str_has_prefix(name, "refs/tags/") || g_str_has_prefix(name, "refs/remotes/"))
            graph_add(repo->graph, published, repository_ref(repo, SIDE_OURS, name));
    return published;
}

/* Why the commits of CHAIN must keep their ids, or NULL. */
static const char *find_fixed(struct repository *repo, const struct join *join, GPtrArray *chain)
{
    g_autoptr(GPtrArray) published = find_published(repo);

    EACH (const struct commit, commit, chain)
        if (commit->is_signed || commit->count > 1)
            return commit->is_signed ? "one is signed" : "one is a merge";
    if (join->base)
        g_ptr_array_add(published, join->base);

    g_autoptr(GPtrArray) own = graph_range_from(repo->graph, join->ours, published);
    if (own->len < chain->len)
        return "one is pushed, tagged or on another branch";
    return repo->is_submodule ? "a superproject may name them" : NULL;
}

/* Whether TIP has dropped commits of BASE's, and has a copy of each. */
static bool has_rebased(struct graph *graph, struct commit *base, struct commit *tip)
{
    g_autoptr(GPtrArray) dropped = graph_between(graph, tip, base),
                         added = graph_between(graph, base, tip);
    g_autoptr(GHashTable) copies = ux_table_new(NULL);

    EACH (const struct commit, commit, added)
        if (dropped->len > 0)
            g_hash_table_add(copies, identify(graph, commit));
    EACH (const struct commit, commit, dropped) {
        g_autofree char *identity = identify(graph, commit);

        if (!g_hash_table_contains(copies, identity))
            return false;
    }
    return dropped->len > 0;
}

void join_follow_rebase(struct repository *repo, struct join *join)
{
    if (join->base && has_rebased(repo->graph, join->base, join->ours) &&
        has_rebased(repo->graph, join->base, join->theirs))
        join->base = graph_merge_base(repo->graph, join->ours, join->theirs) ?: join->base;
}

/*
 * A merge brings in all of the job's history. That is a conflict if the history has a commit that
 * the workspace has since taken off the branch. Returns whether the merge may be made.
 */
static bool may_merge(struct repository *repo, const struct join *join, const char *why)
{
    g_autoptr(GPtrArray) dropped = graph_between(repo->graph, join->theirs, join->base);

    EACH (struct commit, commit, dropped) {
        if (!graph_reaches(repo->graph, join->ours, commit))
            continue;
        g_autofree char *described = graph_describe(repo->graph, commit);

        return git_conflict_raise(repo, false,
                                  "%s was taken off %s outside, and would come back with the "
                                  "transaction's commits, which cannot be replayed since %s",
                                  described, ref_shorten(join->name), why) == SIDE_OURS;
    }
    return true;
}

int join_commits(struct repository *repo, struct join *join, struct commit **ret)
{
    struct joiner joiner = {repo, join};
    struct graph *graph = repo->graph;
    struct commit *shared = graph_merge_base(graph, join->ours, join->theirs);
    const bool has_excluded = join->checkout && g_tree_nnodes(join->checkout->excluded) > 0;
    const bool is_appended = graph_reaches(graph, join->ours, join->base);

    /*
     * If both sides pulled the same commits, start after those. But if either side moved the branch
     * back, only the old base shows that.
     */
    if (is_appended && shared && graph_reaches(graph, shared, join->base))
        join->base = shared;
    if (join->base == join->ours || (join->base == join->theirs && !has_excluded)) {
        *ret = join->base == join->ours ? join->theirs : join->ours;
        return 0;
    }
    g_autoptr(GPtrArray) chain = graph_between(graph, join->base, join->ours);
    const char *fixed = is_appended ? find_fixed(repo, join, chain) : "they rewrite history";
    g_autofree char *how =
        fixed ? g_strconcat(", joined to the workspace's by a merge commit since ", fixed, NULL)
              : g_strdup(", replayed on top of the workspace's");

    if (fixed && join->only_replays) {
        *ret = join->ours;
        return 0;
    }
    if (fixed && is_appended && !may_merge(repo, join, fixed)) {
        *ret = NULL;
        return 0;
    }
    OWNED(renames) renames = joiner.renames = renames_find(repo, join);

    TRY(fixed ? make_merge(&joiner, join->base, ret) : replay(&joiner, chain, ret));
    join->how = joiner.has_conflict ? NULL : repository_intern(repo, how);
    return 0;
}
