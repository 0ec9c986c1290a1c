/*
 * The ordinary way to land a repository: first each checkout's HEAD and branch, then the other
 * refs, and then each index.
 *
 * A work tree gets the files of both sides, so its HEAD must get the commits of both. Otherwise one
 * side's commits would show as uncommitted changes of the other's.
 */
#include <string.h>

#include "git/repository.h"

struct sides {
    const char *branch[SIDES];
    struct commit *commit[SIDES];
};

static bool has_switched(const struct sides *sides, enum git_side side)
{
    return sides->branch[side] != sides->branch[SIDE_BASE];
}

static bool has_moved(const struct sides *sides, enum git_side side)
{
    return has_switched(sides, side) || sides->commit[side] != sides->commit[SIDE_BASE];
}

static const char *show_branch(const char *branch)
{
    return ref_is_name(branch) ? ref_shorten(branch) : "a detached HEAD";
}

/*
 * Leaves the checkout as the workspace has it, so the transaction's files land as uncommitted
 * changes.
 */
static void leave_alone(struct repository *repo, struct checkout *checkout,
                        const struct sides *sides)
{
    g_autoptr(GPtrArray) rows = operation_find_rows(repo, checkout);

    checkout->is_left_alone = true;
    repository_give_up(repo, checkout->head);
    repository_give_up(repo, sides->branch[SIDE_THEIRS]);
    repository_give_up(repo, sides->branch[SIDE_BASE]);
    EACH (struct image_name, row, rows)
        g_tree_remove(row->parent->names, row->name);
}

/*
 * An operation in progress conflicts with any change that the other side made to the checkout.
 * Returns whether there is no such conflict.
 */
static int check_operation(struct repository *repo, struct checkout *checkout,
                           const struct sides *sides)
{
    g_autoptr(GPtrArray) rows = operation_find_rows(repo, checkout);

    if (rows->len > 0 && !operation_ensure(repo, checkout)) {
        git_conflict_raise(
            repo, true, "git has pruned what the transaction's unfinished merge or rebase needs");
        return false;
    }
    if (rows->len > 0
            ? !has_moved(sides, SIDE_THEIRS) &&
                  !TRY(gitdir_differs(repo->dir, SIDE_THEIRS, checkout->index_name)) &&
                  !TRY(operation_is_in_progress(repo, checkout, true))
            : !has_moved(sides, SIDE_OURS) || !TRY(operation_is_in_progress(repo, checkout, true)))
        return true;
    git_conflict_raise(
        repo, true, "%s",
        rows->len > 0
            ? "the transaction began, continued or ended a merge or a "
              "rebase, and the checkout has changed outside"
            : "a merge or a rebase is in progress outside, and has yet to be finished or aborted");
    return false;
}

/*
 * The branch on which the transaction began. On a live base, a job that first runs git after the
 * user's switch never sees that branch, so this takes it from the note that was made at the start.
 */
static const char *find_first_branch(struct repository *repo, const struct checkout *checkout,
                                     const struct sides *sides)
{
    const char *note = repo->work->request.head;
    g_autofree char *head = g_strndup(note, strcspn(note, "\n"));

    return *head && g_strcmp0(checkout->work_tree, repo->work->workspace) == 0 &&
                   !has_switched(sides, SIDE_OURS) && !has_switched(sides, SIDE_THEIRS)
               ? checkout_branch(repo, checkout, head)
               : sides->branch[SIDE_BASE];
}

/*
 * Checks whether the workspace switched branch under the job's work. Returns the winner, which is
 * ours if there is no conflict.
 */
static enum git_side check_switch(struct repository *repo, const struct checkout *checkout,
                                  const struct sides *sides)
{
    const char *first = find_first_branch(repo, checkout, sides), *now = sides->branch[SIDE_THEIRS];

    if (first == now || (has_switched(sides, SIDE_OURS) && sides->branch[SIDE_OURS] == now) ||
        (!has_moved(sides, SIDE_OURS) && !g_tree_lookup(repo->changed, now)))
        return SIDE_OURS;
    if (has_switched(sides, SIDE_OURS))
        return git_conflict_raise(repo, false,
                                  "the transaction switched to %s, and the workspace to %s",
                                  show_branch(sides->branch[SIDE_OURS]), show_branch(now));
    g_autofree char *commit =
        sides->commit[SIDE_OURS] ? graph_describe(repo->graph, sides->commit[SIDE_OURS]) : NULL;

    return git_conflict_raise(
        repo, false, "the transaction began on %s and committed %s, but the workspace is now on %s",
        show_branch(first), commit ?: "nothing", show_branch(now));
}

static bool is_pushed(struct repository *repo, const char *branch)
{
    g_autofree char *end = g_strconcat("/", ref_shorten(branch), NULL);

    EACH_VALUE (const char, name, repo->pushed)
        if (g_str_has_suffix(name, end))
            return true;
    return false;
}

/*
 * Whether the branch that the job switched to has moved outside, so that the files which the job
 * checked out no longer fit it. If the workspace switched there too, it has the later files itself,
 * and only commits that were taken off the branch matter.
 */
static bool has_outdated(struct repository *repo, const struct sides *sides)
{
    const char *branch = sides->branch[SIDE_OURS], *base = repository_ref(repo, SIDE_BASE, branch);

    if (!has_switched(sides, SIDE_THEIRS))
        return base != repository_next(repo, branch);
    return sides->branch[SIDE_THEIRS] == branch &&
           !graph_reaches(repo->graph, sides->commit[SIDE_THEIRS], graph_find(repo->graph, base));
}

/*
 * Lands the job's switch to another branch, and returns whether it lands. A branch that the job
 * made from HEAD takes in the user's new commits, unless the next push would then publish them.
 */
static int land_switch(struct repository *repo, struct checkout *checkout,
                       const struct sides *sides)
{
    const char *branch = sides->branch[SIDE_OURS], *base = repository_ref(repo, SIDE_BASE, branch);
    const bool is_detached = branch == checkout->head;
    const bool is_new = is_detached || (!base && !repository_next(repo, branch));
    const bool is_under = has_switched(sides, SIDE_THEIRS)
                              ? is_detached &&
                                    sides->commit[SIDE_THEIRS] != sides->commit[SIDE_BASE] &&
                                    sides->commit[SIDE_THEIRS] != sides->commit[SIDE_OURS]
                              : has_moved(sides, SIDE_THEIRS);
    struct join join = {checkout, branch, sides->commit[SIDE_BASE], sides->commit[SIDE_OURS],
                        sides->commit[SIDE_THEIRS]};
    const bool is_stale = !is_detached && has_outdated(repo, sides);

    if (is_under && is_new && !is_pushed(repo, branch) && join.ours && join.theirs &&
        graph_reaches(repo->graph, join.ours, join.base)) {
        g_hash_table_add(repo->done, (void *)branch);
        if (!TRY(landing_join(repo, &join)))
            return false;
        if (is_detached)
            return true;
    } else if ((is_under || is_stale) &&
               git_conflict_raise(
                   repo, false, "the transaction switched to %s, and %s has moved outside",
                   show_branch(branch),
                   show_branch(is_under ? sides->branch[SIDE_BASE] : branch)) != SIDE_OURS) {
        return false;
    }
    if (!is_detached && !TRY(landing_merge_ref(repo, checkout, branch)))
        return false;
    repository_move(repo, checkout->head, repository_ref(repo, SIDE_OURS, checkout->head));
    repository_say(repo, "the checkout switches to %s", show_branch(branch));
    return true;
}

static char *name_work_tree(const struct repository *repo, const struct checkout *checkout)
{
    return checkout->work_tree ? ux_path_between(repo->work->workspace, checkout->work_tree)
                               : g_strdup("another work tree");
}

/*
 * Whether no other work tree is on the branch that the job switched to, which git would not allow.
 */
static bool is_free(struct repository *repo, const struct checkout *own, const struct sides *sides)
{
    EACH (const struct checkout, other, repo->checkouts) {
        const enum git_side side =
            g_tree_lookup(repo->changed, other->head) ? SIDE_OURS : SIDE_THEIRS;

        if (other == own || other->is_removed || !has_switched(sides, SIDE_OURS) ||
            (!other->work_tree && !*other->prefix) ||
            checkout_branch(repo, other, repository_ref(repo, side, other->head)) !=
                sides->branch[SIDE_OURS])
            continue;
        g_autofree char *where = name_work_tree(repo, other);

        git_conflict_raise(repo, true, "the transaction switched to %s, which is checked out in %s",
                           show_branch(sides->branch[SIDE_OURS]), where);
        return false;
    }
    return true;
}

/* Whether CHECKOUT is the workspace's own, or the job ran git in it. */
static bool was_used(const struct repository *repo, const struct checkout *checkout)
{
    g_autofree char *head = ux_path_join(repo->dir->path, checkout->head);

    return g_strcmp0(checkout->work_tree, repo->work->workspace) == 0 ||
           g_hash_table_contains(repo->dir->image->git_pins, head) ||
           g_tree_lookup(repo->dir->changed, checkout->head) ||
           g_tree_lookup(repo->dir->changed, checkout->index_name);
}

/* The branch that CHECKOUT is on, or that its rebase will go back to. */
static const char *find_claimed(struct repository *repo, const struct checkout *checkout)
{
    static const char *const notes[] = {"rebase-merge/head-name", "rebase-apply/head-name"};
    const char *branch = checkout_branch(repo, checkout, repository_next(repo, checkout->head));

    for (size_t i = 0; i < G_N_ELEMENTS(notes) && branch == checkout->head; i++) {
        g_autofree char *name = g_strconcat(checkout->prefix, notes[i], NULL);
        g_autoptr(GBytes) note = gitdir_read_path(repo->work->now, repo->dir->path, name);
        g_autofree char *rebased = g_strchomp(ref_text(note));

        if (note && g_bytes_get_size(note) > 0 && ref_is_branch(rebased))
            branch = repository_intern(repo, rebased);
    }
    return branch;
}

/*
 * The job did not use CHECKOUT, whose files and index would not follow a move of its branch. So
 * such a move is a conflict.
 */
static void guard_unused(struct repository *repo, struct checkout *checkout)
{
    const char *branch = find_claimed(repo, checkout);
    g_autofree char *where = name_work_tree(repo, checkout);

    checkout->is_left_alone = true;
    if ((checkout->work_tree || *checkout->prefix) && g_tree_lookup(repo->changed, branch) &&
        repository_ref(repo, SIDE_OURS, branch) != repository_next(repo, branch) &&
        git_conflict_raise(repo, false, "the transaction %s %s, which is checked out in %s",
                           repository_ref(repo, SIDE_OURS, branch) ? "moved" : "deleted",
                           show_branch(branch), where) != SIDE_OURS)
        repository_give_up(repo, branch);
}

static int land(struct repository *repo, struct checkout *checkout)
{
    struct sides sides;

    for (enum git_side side = 0; side < SIDES; side++) {
        const bool is_unlanded = side == SIDE_OURS && !g_tree_lookup(repo->changed, checkout->head);
        const char *head = repository_ref(repo, is_unlanded ? SIDE_BASE : side, checkout->head);

        sides.branch[side] = checkout_branch(repo, checkout, head);
        sides.commit[side] = checkout_commit(repo, checkout, side);
    }
    interference_check(repo, checkout, sides.commit);

    const bool is_damaged = sides.commit[SIDE_OURS] != sides.commit[SIDE_BASE] &&
                            !has_switched(&sides, SIDE_OURS) &&
                            !g_tree_lookup(repo->changed, sides.branch[SIDE_OURS]);
    bool lands = !is_damaged && TRY(check_operation(repo, checkout, &sides)) &&
                 is_free(repo, checkout, &sides) &&
                 check_switch(repo, checkout, &sides) == SIDE_OURS;

    if (lands && has_switched(&sides, SIDE_OURS)) {
        lands = TRY(land_switch(repo, checkout, &sides));
    } else if (lands && has_switched(&sides, SIDE_THEIRS)) {
        g_hash_table_remove(repo->logs, checkout->head);
        checkout->is_left_alone = has_moved(&sides, SIDE_OURS);
    } else if (lands) {
        lands = TRY(landing_merge_ref(repo, checkout, sides.branch[SIDE_OURS]));
    }
    if (!lands)
        leave_alone(repo, checkout, &sides);
    return 0;
}

int landing_run(struct repository *repo)
{
    TRY(incoming_objects(repo));
    TRY(landing_find_changes(repo));
    EACH (struct checkout, checkout, repo->checkouts)
        if (!checkout->is_removed && !was_used(repo, checkout))
            guard_unused(repo, checkout);
    EACH (struct checkout, checkout, repo->checkouts) {
        if (checkout->is_removed || checkout->is_left_alone)
            continue;
        TRY(land(repo, checkout));
        git_summarize_operation(repo, checkout);
    }
    TRY(landing_merge_rest(repo));
    EACH (struct checkout, checkout, repo->checkouts) {
        if (checkout->is_removed || checkout->is_left_alone)
            continue;
        git_shared_find(repo, checkout);
        TRY(staging_merge(repo, checkout));
    }
    return incoming_files(repo->dir, true);
}
