/*
 * Takes back what a revision did to a repository. Putting the old files back would lose whatever
 * has been done since, so this goes by the revision's record: each ref and index entry goes back
 * only if it is still as the revision left it.
 */
#include <string.h>

#include "git/config.h"
#include "git/reversal.h"

/* The commits that the revision itself made on MOVE's branch, and neither found nor fetched. */
static GPtrArray *find_own(struct reversal *reversal, const struct move *move)
{
    struct graph *graph = reversal->repo->graph;
    g_autoptr(GPtrArray) hidden = g_ptr_array_copy(reversal->foundation, NULL, NULL);

    graph_add(graph, hidden, move->before);
    EACH_OF (const struct move, other, reversal->moves)
        if (ref_is_remote(other->name) && !other->is_pushed)
            graph_add(graph, hidden, other->after);
    return graph_range_from(graph, graph_find(graph, move->after), hidden);
}

/* Whether any of TIPS reaches a commit in OWN. */
static bool reach_any(struct graph *graph, GPtrArray *tips, GPtrArray *own)
{
    g_autoptr(GPtrArray) hidden = graph_boundary(graph, own);

    g_ptr_array_extend(hidden, tips, NULL, NULL);
    g_autoptr(GPtrArray) left = graph_range(graph, own, hidden);
    return left->len < own->len;
}

static const struct move *find_move(const struct reversal *reversal, const char *name)
{
    EACH_OF (const struct move, move, reversal->moves)
        if (move->name == name)
            return move;
    return NULL;
}

/* Whether the revision moved the ref NAME, and nothing has moved it since. */
static bool is_as_left(const struct reversal *reversal, const char *name)
{
    const struct move *move = find_move(reversal, name);
    return move && repository_next(reversal->repo, name) == move->after;
}

/* Why MOVE's commits must stay in history, or NULL. */
static const char *find_dependence(struct reversal *reversal, const struct move *move)
{
    struct repository *repo = reversal->repo;
    g_autoptr(GPtrArray) own = find_own(reversal, move), pushed = g_ptr_array_new(),
                         built = g_ptr_array_new();

    if (repository_next(repo, move->name) != move->after)
        return "the branch has moved on";
    EACH_KEY (name, repo->now) {
        struct commit *tip = graph_find(repo->graph, repository_next(repo, name));

        if (tip && ref_is_remote(name))
            g_ptr_array_add(pushed, tip);
        else if (tip && ref_is_branch(name) && !g_hash_table_contains(repo->discardable, tip) &&
                 !is_as_left(reversal, name))
            g_ptr_array_add(built, tip);
    }
    return own->len == 0                         ? NULL
           : reach_any(repo->graph, pushed, own) ? "they were pushed"
           : reach_any(repo->graph, built, own)  ? "another branch builds on them"
                                                 : NULL;
}

/* The checkout that is on the branch NAME, or NULL. */
static struct checkout *find_checkout(struct repository *repo, const char *name)
{
    EACH (struct checkout, checkout, repo->checkouts)
        if (!checkout->is_removed &&
            checkout_branch(repo, checkout, repository_next(repo, checkout->head)) == name)
            return checkout;
    return NULL;
}

static struct checkout_change *find_change(const struct reversal *reversal,
                                           const struct checkout *checkout)
{
    EACH_OF (struct checkout_change, change, reversal->checkouts)
        if (change->checkout == checkout)
            return change;
    return NULL;
}

static int revert(struct reversal *reversal, const struct checkout *checkout,
                  const struct move *move, const char *why)
{
    struct repository *repo = reversal->repo;
    g_autoptr(GPtrArray) own = find_own(reversal, move);
    const struct revert revert = {checkout,
                                  move->name,
                                  graph_find(repo->graph, move->before),
                                  graph_find(repo->graph, move->after),
                                  graph_find(repo->graph, repository_next(repo, move->name)),
                                  own};
    const char *shown = ref_shorten(move->name);
    struct commit *made = NULL;

    if (!revert.tip)
        return 0;
    const int r = reversal->is_undo && revert.after && (checkout || move->before)
                      ? revert_make(repo, &revert, reversal->is_strict && checkout, &made)
                      : 0;

    TRY(r == -ENODATA ? 0 : r);
    if (made == revert.tip)
        return 0; /* the branch no longer has those changes */
    if (!made) {
        repository_say(repo, "%s keeps its commits, since %s", shown, why);
        return 0;
    }
    repository_move(repo, move->name, repository_hex(repo, made));
    repository_say(repo, "a revert, %.7s, takes the commits back on %s, since %s", made->hex.text,
                   shown, why);
    return 0;
}

static void move_back(struct reversal *reversal, const struct move *move)
{
    repository_move(reversal->repo, move->name, move->before);
    g_tree_insert(reversal->moved_back, (void *)move->name, (void *)move->name);
}

static int reverse_branch(struct reversal *reversal, struct move move)
{
    struct repository *repo = reversal->repo;
    const struct checkout *checkout = find_checkout(repo, move.name);
    const struct checkout_change *change = find_change(reversal, checkout);

    if (checkout && !change) {
        repository_say(repo, "%s stays, since it is checked out", ref_shorten(move.name));
        return 0;
    }
    if (change && !move.before) /* a new branch that stays checked out goes back to its start */
        move.before = repository_hex(repo, change->before);
    if (move.before == move.after)
        return 0;
    const char *why = find_dependence(reversal, &move);

    if (why)
        return revert(reversal, checkout, &move, why);
    move_back(reversal, &move);
    return 0;
}

static bool is_switch(const struct move *move)
{
    return !ref_is_name(move->name) && (ref_target(move->before) || ref_target(move->after));
}

static int reverse_move(struct reversal *reversal, const struct move *move)
{
    struct repository *repo = reversal->repo;
    const char *now = repository_next(repo, move->name);

    if (now == move->before || move->is_pushed || strcmp(move->name, REF_STASH) == 0)
        return 0;
    if (!repository_has(repo, move->before))
        repository_say(repo, "%s stays, since git has pruned its old commits",
                       ref_shorten(move->name));
    else if (ref_is_branch(move->name) && now && move->after && !ref_target(now))
        return reverse_branch(reversal, *move);
    else if (now == move->after)
        move_back(reversal, move);
    else if (now && !ref_is_remote(move->name))
        repository_say(repo, "%s stays, since it has changed", ref_shorten(move->name));
    return 0;
}

/*
 * Takes back a switch of branch. The old files fit the old branch only if that is where it was, or
 * is about to go back there.
 */
static void switch_back(struct reversal *reversal, const struct checkout_change *change)
{
    struct repository *repo = reversal->repo;
    const struct move *move = find_move(reversal, change->checkout->head);

    if (!move || !is_switch(move) || repository_next(repo, move->name) != move->after)
        return;
    const char *branch = repository_intern(repo, ref_target(move->before));
    const char *tip = branch ? repository_next(repo, branch) : move->before;
    const struct move *its = find_move(reversal, branch);

    if (its && tip == its->after)
        tip = its->before;
    if (change->found == change->after && tip == repository_hex(repo, change->before) &&
        repository_has(repo, tip) && !(branch && find_checkout(repo, branch)))
        move_back(reversal, move);
}

/*
 * The user may have built on the revision's commits in a branch that the revision did not move. If
 * that branch is checked out, it gets a revert commit.
 */
static int revert_in_checkout(struct reversal *reversal, const struct checkout_change *change)
{
    struct repository *repo = reversal->repo;
    const char *branch =
        checkout_branch(repo, change->checkout, repository_next(repo, change->checkout->head));
    const struct move *move = find_move(reversal, branch);
    struct commit *tip = checkout_next_commit(repo, change->checkout);

    if ((move && !is_switch(move)) || tip != change->found ||
        !g_hash_table_contains(repo->discardable, change->after) ||
        !graph_reaches(repo->graph, tip, change->after) ||
        !graph_reaches(repo->graph, change->after, change->before))
        return 0;
    return revert(reversal, change->checkout,
                  &(struct move){branch, repository_hex(repo, change->before),
                                 repository_hex(repo, change->after)},
                  "it was made from them");
}

/*
 * Takes back one index entry. If the revision's change stays committed, the entry stays too, and
 * the old file shows as an unstaged change.
 */
static void reverse_entry(struct reversal *reversal, const struct checkout_change *change,
                          const char *path, GTree *edits)
{
    struct repository *repo = reversal->repo;
    const struct gitindex *index = change->checkout->next ?: change->checkout->index;
    const struct index_slot now = index_find(index, path), old = index_find(change->old, path);
    const struct commit *next = checkout_next_commit(repo, change->checkout);
    const struct item head = repository_item(repo, next, path),
                      found = repository_item(repo, change->found, path),
                      before = repository_item(repo, change->before, path);
    const struct index_entry committed = {path, head};
    const bool is_unchanged = index_slot_equal(now, index_find(change->new, path));

    if (index_slot_equal(now, old) || (index_slot_is(now, &head) && !index_slot_is(now, &before)))
        return;
    const bool is_resumed = next == change->before;

    if (is_unchanged && (is_resumed || old.count == 0 || old.entries->stage == 0) &&
        staging_ensure(repo, old)) {
        index_edit(edits, path, old);
    } else if (is_unchanged || index_slot_is(now, &found)) {
        index_edit(edits, path,
                   (struct index_slot){&committed, head.mode && head.mode != MODE_TREE});
    } else if (reversal->is_strict) {
        g_autofree char *whole = repository_path(repo, change->checkout, path);
        git_conflict_report(&repo->work->outcome, whole, false, "staged since");
    }
}

static int reverse_index(struct reversal *reversal, const struct checkout_change *change)
{
    g_autoptr(GPtrArray) paths = index_diff(change->old, change->new);
    g_autoptr(GTree) edits = index_edits_new(), conflicts = index_edits_new();
    struct checkout *checkout = change->checkout;

    if (paths->len == 0)
        return 0;
    TRY(checkout_load_index(reversal->repo, checkout));
    EACH (const char, path, paths)
        reverse_entry(reversal, change, path, edits);
    checkout_edit_index(checkout, edits);
    EACH (const char, path, paths) {
        g_autoptr(GPtrArray) others =
            g_tree_lookup(edits, path) ? index_in_the_way(checkout->next, path) : NULL;

        if (others && others->len > 0)
            index_edit(conflicts, path, (struct index_slot){0});
    }
    checkout_edit_index(checkout, conflicts);
    return 0;
}

static int reverse_config(struct reversal *reversal, GVariant *record)
{
    struct repository *repo = reversal->repo;
    g_autoptr(GVariant) old = NULL, new = NULL;
    g_autofree char *conflict = NULL;

    if (!g_variant_lookup(record, "config", "(@ay@ay)", &old, &new))
        return 0;
    g_autoptr(GBytes) before = git_record_bytes(old);
    g_autoptr(GBytes) after = git_record_bytes(new);
    g_autoptr(GBytes) now = g_steal_pointer(&repo->next_config);

    if (!now)
        TRY(gitdir_read(repo->dir, SIDE_THEIRS, "config", &now));
    if (config_strip_promisors(&before, &after))
        repository_say(repo, "a remote stays, since objects were fetched from it with a filter");
    repo->next_config = config_merge(after, before, now, true, &conflict);
    if (conflict && reversal->is_strict)
        git_conflict_raise(repo, false, "git's setting %.100s has changed since", conflict);
    return 0;
}

/*
 * Returns whether the user has an operation in progress in a checkout whose HEAD the reversal would
 * move. Nothing is taken back then.
 */
static int is_interrupting(struct reversal *reversal)
{
    struct repository *repo = reversal->repo;

    EACH_OF (const struct checkout_change, change, reversal->checkouts) {
        g_autoptr(GPtrArray) rows = operation_find_rows(repo, change->checkout);

        if (rows->len > 0 ||
            (change->before == change->after && !find_move(reversal, change->checkout->head)) ||
            !TRY(operation_is_in_progress(repo, change->checkout, false)))
            continue;
        if (reversal->is_strict)
            git_conflict_report(
                &repo->work->outcome, repo->shown_path, false,
                "a merge, a rebase or a bisection is in progress; finish or abort it");
        else if (repo->lines == 0)
            repository_say(repo, "commits stay, since a merge or a rebase is in progress");
        return true;
    }
    return false;
}

/*
 * An undo brings back an operation that the revision concluded, but only if HEAD goes back to the
 * commit where the operation was, and git still has the commits that it names.
 */
static void drop_stale_operations(struct repository *repo)
{
    const struct intent *intent = &repo->work->request.intent;

    EACH (const struct checkout, checkout, repo->checkouts) {
        g_autoptr(GPtrArray) rows = operation_find_rows(repo, checkout);
        const bool is_broken =
            rows->len > 0 && !checkout->is_left_alone && !operation_ensure(repo, checkout);

        if (is_broken && intent->kind == UX_REVISION_UNDO && !intent->is_forced)
            git_conflict_raise(repo, true,
                               "git has pruned what an unfinished merge or rebase needs");
        else if (is_broken)
            repository_say(
                repo,
                "an unfinished merge or rebase is left out, since git has pruned what it needs");
        EACH (struct image_name, row, rows)
            if ((checkout->is_left_alone || is_broken) && row->node)
                g_tree_remove(row->parent->names, row->name);
    }
}

/*
 * Whether the push went to a repository that committed in the same revision, and so is taken back
 * too.
 */
static bool is_unpushed(struct repository *repo, const struct move *push)
{
    if (repository_next(repo, push->name) != push->after || !repository_has(repo, push->before))
        return false;
    EACH (GVariant, record, repo->work->request.undone) {
        g_autofree char *path = git_record_path(repo->work->workspace, record);
        g_autoptr(GVariantIter) moves = NULL;
        const char *name, *after;

        if (strcmp(path, repo->dir->path) != 0)
            g_variant_lookup(record, "moves", "a(ayayayb)", &moves);
        while (moves && g_variant_iter_next(moves, "(^&ay^&ay^&ayb)", &name, NULL, &after, NULL))
            if (g_str_has_prefix(name, "refs/heads/") && g_strcmp0(after, push->after) == 0)
                return true;
    }
    return false;
}

/*
 * Whether the fetched commits stay checked out. The remote-tracking ref then stays too, or they
 * would look unpushed.
 */
static bool is_merged(struct repository *repo, const struct move *fetch)
{
    struct commit *after = graph_find(repo->graph, fetch->after);

    if (!after || !g_hash_table_contains(repo->discardable, after))
        return false;
    EACH (const struct checkout, checkout, repo->checkouts)
        if (graph_reaches(repo->graph, checkout_next_commit(repo, checkout), after))
            return true;
    return false;
}

/* `git reflog expire` can leave refs/stash with a value that no entry of the stash has. */
static void reverse_stash(struct reversal *reversal, GPtrArray *before, GPtrArray *after,
                          bool has_edits)
{
    struct repository *repo = reversal->repo;
    const struct move *move = find_move(reversal, repository_intern(repo, REF_STASH));

    if (has_edits)
        reflogs_edit_stash(repo, after, before);
    if (!move || before->len + (repo->next_stash ?: repo->stash)->len > 0)
        return;
    if ((has_edits || repository_next(repo, move->name) == move->after) &&
        repository_has(repo, move->before))
        repository_move(repo, move->name, move->before);
}

static int reverse_record(struct repository *repo, GVariant *record, GTree *moved_back)
{
    AUTO(git_reversal_clear) struct reversal reversal;
    g_autoptr(GVariant) old = NULL, new = NULL;

    TRY(git_reversal_open(repo, record, &reversal));
    reversal.moved_back = moved_back;
    g_variant_lookup(record, "stash", "(@ay@ay)", &old, &new);
    g_autoptr(GPtrArray) before = git_record_lines(old), after = git_record_lines(new);
    g_autoptr(GPtrArray) added = reflogs_subtract_stash(after, before),
                         removed = reflogs_subtract_stash(before, after);

    if (TRY(is_interrupting(&reversal)))
        return 0;
    git_reversal_mark_discardable(&reversal, record, added);
    reverse_stash(&reversal, before, after, added->len + removed->len > 0);
    EACH_OF (const struct checkout_change, change, reversal.checkouts)
        switch_back(&reversal, change);
    EACH_OF (const struct move, move, reversal.moves)
        if (move->is_pushed && is_unpushed(repo, move))
            repository_move(repo, move->name, move->before);
    EACH_OF (const struct move, move, reversal.moves)
        if (!is_switch(move) && !ref_is_remote(move->name))
            TRY(reverse_move(&reversal, move));
    EACH_OF (const struct move, move, reversal.moves)
        if (ref_is_remote(move->name) && !is_merged(repo, move))
            TRY(reverse_move(&reversal, move));
    EACH_OF (const struct checkout_change, change, reversal.checkouts) {
        TRY(revert_in_checkout(&reversal, change));
        TRY(reverse_index(&reversal, change));
        change->checkout->is_left_alone =
            checkout_next_commit(repo, change->checkout) != change->before;
    }
    return reverse_config(&reversal, record);
}

/* A linked work tree's files are removed only if its git directory is removed too. */
static void preserve_work_trees(struct repository *repo)
{
    struct git_work *work = repo->work;

    EACH (const struct checkout, checkout, repo->checkouts) {
        g_autofree char *destination =
            checkout->work_tree ? image_destination(repo->dir->image, checkout->work_tree) : NULL;

        if (*checkout->prefix && checkout->work_tree && !checkout->is_removed && !destination)
            work->request.leave(repo->dir->image, checkout->work_tree);
    }
}

int git_reversal_run(struct repository *repo)
{
    g_autoptr(GPtrArray) records = git_records_at(repo->work, repo->dir->path);
    g_autoptr(GTree) moved_back = g_tree_new_with_data(ux_compare_keys, NULL);

    repo->time = repo->work->request.begun / (G_USEC_PER_SEC * 1000L);
    EACH (GVariant, record, records)
        TRY(reverse_record(repo, record, moved_back));
    git_summarize_reversal(repo, moved_back);
    preserve_work_trees(repo);
    drop_stale_operations(repo);
    return 0;
}
