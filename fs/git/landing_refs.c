/* Merges a transaction's refs with the workspace's, one by one. */
#include <string.h>

#include "git/repository.h"

/*
 * Adds NAME to `changed` if the transaction changed that ref, and the workspace has its checkout.
 */
static void consider(struct repository *repo, const char *name)
{
    const bool is_head = strcmp(name + git_checkout_length(name), "HEAD") == 0;
    const char *ours = repository_ref(repo, SIDE_OURS, name);

    if (git_checkout_length(name) && !is_head) {
        g_autofree char *head = g_strdup_printf("%.*sHEAD", (int)git_checkout_length(name), name);
        if (!g_tree_lookup(repo->now, head))
            return;
    }
    if ((is_head ? g_tree_lookup(repo->now, name) && ours : ref_is_name(name)) &&
        ours != repository_ref(repo, SIDE_BASE, name))
        g_tree_insert(repo->changed, (void *)repository_intern(repo, name),
                      (void *)repository_intern(repo, name));
}

static void consider_packed(struct repository *repo)
{
    GHashTable *sides[] = {repository_packed(repo, SIDE_BASE), repository_packed(repo, SIDE_OURS)};

    for (int side = 0; side < 2; side++) {
        if (!sides[side])
            continue;
        EACH_IN_TABLE (const char, name, const char, value, sides[side])
            if (!sides[!side] || g_strcmp0(value, g_hash_table_lookup(sides[!side], name)) != 0)
                consider(repo, name);
    }
}

/*
 * Whether VALUE has all its objects (G1). A branch or a HEAD must also point straight to a commit.
 */
static bool is_sound(struct repository *repo, const char *name, const char *value)
{
    const bool needs_commit = g_str_has_prefix(name, "refs/heads/") || !ref_is_name(name);
    const struct commit *commit = graph_find(repo->graph, value);

    return repository_has(repo, value) && (!value || ref_target(value) || !needs_commit ||
                                           (commit && strcmp(commit->hex.text, value) == 0));
}

int landing_find_changes(struct repository *repo)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();

    EACH_IN_TREE (const struct gitfile, file, repo->dir->changed)
        if (strcmp(file->name, "packed-refs") == 0)
            consider_packed(repo);
        else if (git_part_of(file->name) == GIT_PART_REFS)
            consider(repo, file->name);

    g_autoptr(GPtrArray) names = ux_tree_values(repo->changed);
    EACH (const char, name, names)
        g_ptr_array_add(values, (void *)(repository_ref(repo, SIDE_OURS, name) ?: ""));
    TRY(reflogs_gather(repo, values));
    repository_ensure(repo, values);
    reflogs_drop_broken(repo);
    EACH (const char, name, names) {
        if (is_sound(repo, name, repository_ref(repo, SIDE_OURS, name)))
            continue;
        git_conflict_raise(repo, true,
                           "the transaction's %s is damaged, or needs commits that git has pruned",
                           ref_shorten(name));
        repository_give_up(repo, name);
    }
    return 0;
}

/*
 * The commit from which the job moved the branch NAME. On a live base the job may have read the
 * branch just before the user moved it to BASE. The job's first reflog entry then has the older
 * commit.
 */
static struct commit *find_start(struct repository *repo, const char *name, struct commit *base)
{
    const struct log_addition *log = g_hash_table_lookup(repo->logs, name);
    struct reflog_entry first;

    if (!log || log->lines->len == 0 || !ref_log_parse(log->lines->pdata[0], &first))
        return base;
    struct commit *start = graph_find(repo->graph, first.old.text);
    return start && base && graph_reaches(repo->graph, base, start) ? start : base;
}

int landing_join(struct repository *repo, struct join *join)
{
    g_autofree char *mine = graph_describe(repo->graph, join->ours),
                    *other = graph_describe(repo->graph, join->theirs);
    const char *shown = ref_shorten(join->name);
    struct commit *joined = NULL;

    join_follow_rebase(repo, join);
    if (join->base != join->theirs && !graph_reaches(repo->graph, join->ours, join->base) &&
        git_conflict_raise(repo, false,
                           "the transaction rewrote %s, which ends at %s there, and it has moved "
                           "outside to %s",
                           shown, mine, other) != SIDE_OURS)
        return false;
    const int r = join_commits(repo, join, &joined);

    if (r == -ENODATA) {
        git_conflict_raise(repo, true, "%s moved on both sides, and git lacks the trees to join it",
                           shown);
        return false;
    }
    TRY(r);
    if (!joined)
        return false;
    repository_move(repo, join->name, repository_hex(repo, joined));
    g_hash_table_replace(repo->work->joined, g_memdup2(&join->ours->id, sizeof(git_oid)),
                         g_memdup2(&joined->id, sizeof(git_oid)));
    const bool is_merge = joined->count > 1 && joined != join->ours && joined != join->theirs;

    git_summarize_ref(repo, join->checkout, join->name,
                      repository_hex(repo, is_merge ? join->base : join->theirs),
                      repository_hex(repo, is_merge ? join->ours : joined), join->how);
    return true;
}

static const char *describe_change(const char *base, const char *value)
{
    return !value ? "deleted" : base ? "moved" : "made";
}

/*
 * Whether the job pushed NAME to a directory outside the workspace. Such a push is dropped with the
 * job's other writes there, so the remote-tracking ref must not move.
 */
static bool was_never_pushed(const struct repository *repo, const char *name)
{
    const char *branch =
        g_hash_table_contains(repo->pushed, name) ? strchr(ref_shorten(name), '/') : NULL;
    g_autofree char *end = g_strconcat("/refs/heads", branch, NULL);
    g_autoptr(GPtrArray) dropped = branch ? ux_table_values(repo->dir->image->abandoned) : NULL;

    for (unsigned i = 0; dropped && i < dropped->len; i++)
        if (g_str_has_suffix(dropped->pdata[i], end))
            return true;
    return false;
}

/*
 * Whether BRANCH is checked out in a linked work tree that the job made. That work tree lands as it
 * is, with its files and its index, so the branch must not move.
 */
static bool is_in_new_work_tree(const struct repository *repo, const char *branch)
{
    const struct image_name *all = g_tree_lookup(repo->dir->node->names, "worktrees");

    if (!all || !all->node || !all->node->names)
        return false;
    EACH_IN_TREE (const struct image_name, row, all->node->names) {
        g_autofree char *name = g_strconcat("worktrees/", row->name, "/HEAD", NULL);
        g_autoptr(GBytes) file =
            gitdir_read_path(repo->dir->image, repo->target->destination, name);
        g_autofree char *head = ref_parse(file);

        if (g_strcmp0(ref_target(head), branch) == 0)
            return true;
    }
    return false;
}

/* Returns whether the transaction's value lands. */
static int merge_ref(struct repository *repo, const struct checkout *checkout, const char *name)
{
    const char *base = repository_ref(repo, SIDE_BASE, name),
               *ours = repository_ref(repo, SIDE_OURS, name), *theirs = repository_next(repo, name);
    struct join join = {checkout, name, graph_find(repo->graph, base),
                        graph_find(repo->graph, ours), graph_find(repo->graph, theirs)};

    const struct commit *replayed = g_hash_table_lookup(repo->replayed, join.ours);

    /*
     * If the job made this branch at a commit that has been replayed, the branch moves to the new
     * commit, as in `git rebase --update-refs`.
     */
    if (replayed && !checkout && !base && !theirs && ref_is_branch(name) &&
        !is_in_new_work_tree(repo, name))
        ours = repository_hex(repo, replayed);
    if (ours == theirs)
        return true;
    if (was_never_pushed(repo, name))
        return false;
    if (ref_is_branch(name) && join.ours && join.theirs) {
        join.base = find_start(repo, name, join.base);
        if (join.base != join.theirs || (checkout && g_tree_nnodes(checkout->excluded) > 0))
            return landing_join(repo, &join);
    } else if (ref_is_remote(name) && base != theirs) {
        if (!join.ours || !graph_reaches(repo->graph, join.ours, join.theirs))
            return false; /* the workspace's value stays, and the next fetch updates it */
    } else if (base != theirs &&
               git_conflict_raise(repo, false, "%s was %s in the transaction, and %s outside",
                                  ref_shorten(name), describe_change(base, ours),
                                  describe_change(base, theirs)) != SIDE_OURS) {
        return false;
    }
    repository_move(repo, name, ours);
    git_summarize_ref(repo, checkout, name, theirs, ours, NULL);
    return true;
}

int landing_merge_ref(struct repository *repo, const struct checkout *checkout, const char *name)
{
    if (!g_tree_lookup(repo->changed, name) || !g_hash_table_add(repo->done, (void *)name))
        return true;
    if (TRY(merge_ref(repo, checkout, name)))
        return true;
    repository_give_up(repo, name);
    return false;
}

int landing_merge_rest(struct repository *repo)
{
    g_autoptr(GPtrArray) names = ux_tree_values(repo->changed);
    unsigned remotes = 0;

    TRY(reflogs_merge_stash(repo));
    EACH (const char, name, names)
        if (ref_is_name(name) && TRY(landing_merge_ref(repo, NULL, name)))
            remotes += ref_is_remote(name) && g_tree_lookup(repo->moves, name);
    if (remotes > 0)
        repository_say(repo, "%s updated", repository_count(remotes, "remote-tracking ref").text);
    return incoming_config(repo);
}
