/* Walks the image, and compares what the transaction saw with what the workspace has now. */

#include "conflict/judge.h"

static unsigned directory_flag(const struct attr *attr)
{
    return S_ISDIR(attr->mode) ? CONFLICT_DIRECTORY : 0;
}

static int judge_directory(struct judge *judge, struct image_node *directory);

/* Judges a directory that the transaction deletes, in which new entries may have appeared. */
static int judge_deleted(struct judge *judge, struct image_node *directory)
{
    g_autoptr(GPtrArray) names = NULL;
    const char *origin = directory->staged.origin;
    struct source *source;
    struct baseline seen = {0};

    TRY_AS(base_find(judge->live, origin, &seen.attr, &source), "cannot read %s", origin);
    TRY_AS(base_list(judge->live, source, origin, &names), "cannot list %s", origin);
    EACH (struct listed, listed, names) {
        if (g_tree_lookup(directory->names, listed->name))
            continue;
        g_autofree char *path = ux_path_join(origin, listed->name);
        TRY(judge_stat(judge, path, &seen.attr));
        enum winner winner = conflict_resolve(
            judge, path, "added outside, in a directory that the transaction deletes",
            CONFLICT_DELETION | directory_flag(&seen.attr));

        if (winner == THEIRS) {
            settle_undelete(judge->image, directory);
            return 0;
        }
        if (winner == OURS)
            image_add_name(judge->image, directory, listed->name, NULL, &seen)->forced = true;
    }
    return judge_directory(judge, directory);
}

static void judge_access(struct judge *judge, struct image_node *node, const struct attr *now)
{
    struct staged *staged = &node->staged;

    if (!(staged->changed & (ATTR_MODE | ATTR_OWNER)) || attr_same_access(now, &staged->base) ||
        attr_same_access(now, &node->attr))
        return;
    enum winner winner = conflict_resolve(judge, staged->origin,
                                          "its mode or owner changed outside", CONFLICT_DIRECTORY);

    if (winner == THEIRS) {
        judge_count_yielded(judge, staged->origin);
        staged->changed &= ~(ATTR_MODE | ATTR_OWNER);
    }
    if (winner != NO_ONE)
        staged->base = *now;
}

/*
 * Whether NOW is a directory that was removed and created again, as when git switches branches and
 * back. Its entries can then be judged one by one. An older directory that was moved there does not
 * count.
 */
static bool was_made_again(const struct judge *judge, const struct image_node *node,
                           const struct attr *now)
{
    const struct attr *seen = &node->staged.base;

    return attr_same_access(now, seen) && now->btime > seen->btime &&
           now->btime >= judge->validation->request->transaction->begun - TICK;
}

/*
 * Judges a directory that the transaction did not move. NAME is NULL for the root. Returns whether
 * its entries should be judged in this pass.
 */
static bool judge_parent(struct judge *judge, struct image_name *name, struct image_node *node,
                         const struct attr *now)
{
    if (attr_same_inode(now, &node->staged.base)) {
        judge_access(judge, node, now);
        return true;
    }
    if (name && judge_drop_times(judge, name))
        return false;
    const char *path = node->staged.origin;
    const bool is_recreated = name && was_made_again(judge, node, now) &&
                              !conflict_has_rule(judge, path, CONFLICT_DIRECTORY);
    const bool is_lost = !S_ISDIR(now->mode) && conflict_database_has_lone_log(judge, node);
    const enum winner winner = conflict_resolve_as(
        judge, is_recreated ? OURS : judge_ask_options(judge, path), path,
        is_lost     ? "this directory was removed outside, with a database of which the "
                      "transaction has only a log: only --theirs settles this"
        : now->mode ? "this directory was replaced outside"
                    : "this directory was removed outside",
        CONFLICT_DIRECTORY | (is_lost ? CONFLICT_ONLY_THEIRS : 0));

    if (winner == THEIRS && name) {
        judge_give_up(judge, name);
    } else if (winner == THEIRS) {
        judge_count_yielded(judge, node->staged.origin);
        judge->image->root = NULL;
    }
    if (winner == OURS && name)
        name->replaced = (struct baseline){.attr = *now};
    if (winner == OURS && S_ISDIR(now->mode))
        node->staged.base = *now;
    else if (winner == OURS)
        settle_make_new(judge->image, node);
    return false;
}

static const char *describe(const struct image_name *name, const struct attr *now)
{
    if (!name->replaced.attr.mode)
        return "added both outside and in the transaction";
    if (!now->mode)
        return "deleted outside";
    return name->node ? "changed outside"
                      : "changed outside, and deleted or moved in the transaction";
}

/* Tries --merge, unless --ours, --theirs or a rule covers PATH. Otherwise as conflict_resolve(). */
static enum winner merge_or_resolve(struct judge *judge, struct parting parting,
                                    struct image_name *name, const char *path,
                                    const struct attr *now)
{
    const struct ux_commit_options *options = judge->options;
    const unsigned flags = name->node ? directory_flag(&name->node->attr) &
                                            directory_flag(now->mode ? now : &name->node->attr)
                                      : directory_flag(now) | CONFLICT_DELETION;

    if (!options->merge || !name->node || !S_ISREG(name->node->attr.mode) || !S_ISREG(now->mode) ||
        (name->replaced.attr.mode && !S_ISREG(name->replaced.attr.mode)) ||
        ux_path_within_any(path, options->ours) || ux_path_within_any(path, options->theirs) ||
        conflict_resolve_by_rule(judge, path, flags) != NO_ONE)
        return conflict_resolve(judge, path, describe(name, now), flags);

    const char *failure =
        conflict_merge_entry(judge->validation->request, judge->live, parting, name, path, now);
    if (failure)
        return conflict_resolve(judge, path, failure, flags);
    judge->validation->result->merged++;
    judge->again = true;
    return OURS;
}

/*
 * The fingerprint of the workspace's file. It is unknown if the file has changed since it was NOW,
 * because that edit would otherwise be taken for the version that was judged.
 */
static struct fingerprint fingerprint_as_of(struct judge *judge, const char *path,
                                            const struct attr *now)
{
    const struct fingerprint print =
        content_fingerprint_of(judge->image, NULL, judge->live, path, path);
    struct attr after;

    return base_find(judge->live, path, &after, NULL) == 0 && attr_same_version(&after, now)
               ? print
               : (struct fingerprint){0};
}

/* Judges the workspace's entry at PATH, which NAME replaces, deletes or changes. */
static int judge_entry(struct judge *judge, struct image_name *name, const char *path,
                       const struct attr *now)
{
    struct image_node *node = name->node, *old = g_hash_table_lookup(judge->image->origins, path);
    const struct parting parting = kin_find(judge, name, path);
    const enum winner by_history =
        conflict_git_choose(judge, path, now) ?: kin_choose(judge, parting, name, path, now);

    /* A file that the workspace gained and then deleted looks unchanged, but history knows. */
    if (conflict_is_unchanged(judge, path, &name->replaced, now) &&
        (now->mode || by_history != THEIRS))
        return S_ISDIR(now->mode) && old && old->names && !old->placed && !name->forced
                   ? judge_deleted(judge, old)
                   : 0;
    if (!node && !now->mode) {
        name->replaced = (struct baseline){0};
        return 0;
    }
    /* If both sides created a directory, only its mode, its owner or its entries can conflict. */
    bool both_made = node && node->names && !node->staged.origin && S_ISDIR(now->mode) &&
                     !name->replaced.attr.mode;
    enum winner winner = both_made && attr_same_access(now, &node->attr)
                             ? OURS
                             : by_history ?: conflict_resolve_by_contents(judge, name, path, now);

    if (winner == NO_ONE && judge_drop_times(judge, name))
        return 0;
    const bool is_same = winner == THEIRS && by_history == NO_ONE;

    if (winner == NO_ONE && !parting.name && judge_ask_options(judge, path) == NO_ONE &&
        conflict_was_written_back(judge, name, path, now))
        winner = THEIRS;
    bool is_automatic = winner != NO_ONE;

    judge->again |= is_automatic;
    if (!is_automatic)
        winner = merge_or_resolve(judge, parting, name, path, now);
    if (winner == THEIRS && is_automatic) {
        judge_yield(judge, name, is_same);
    } else if (winner == THEIRS) {
        judge_give_up(judge, name);
    } else if (winner == OURS && both_made) {
        settle_merge(judge->image, name, now);
    } else if (winner == OURS) {
        name->replaced = (struct baseline){*now};
        if (is_automatic && S_ISREG(now->mode))
            name->replaced.content = fingerprint_as_of(judge, path, now);
        name->forced = true;
        /*
         * An outside edit normally follows a file that the transaction moved. But if the
         * transaction set the file aside and put a new version in its place, the moved file is
         * copied as the transaction saw it.
         */
        if (!is_automatic && image_carrier(judge->image, path) && old->was_moved && old != node &&
            (old->names ? !attr_same_inode(now, &old->staged.base) : node != NULL) &&
            settle_can_copy(judge->image, old))
            return settle_copy_moved(judge->image, old);
        if (image_carrier(judge->image, path) && attr_same_type(now, &old->attr))
            settle_rebase(old, now);
    }
    return 0;
}

/*
 * A node without contents of its own needs its origin. Returns whether the workspace still has it.
 */
static int judge_origin(struct judge *judge, struct image_name *name)
{
    struct staged *staged = &name->node->staged;
    struct attr now;

    TRY(judge_stat(judge, staged->origin, &now));
    if (attr_same_inode(&now, &staged->base)) {
        if (!name->node->names && !attr_same_identity(&now, &staged->base))
            settle_rebase(name->node, &now);
        return true;
    }
    if (judge_drop_times(judge, name))
        return false;
    const bool usable = attr_same_type(&now, &staged->base);
    const bool is_copied = settle_can_copy(judge->image, name->node);
    const bool is_lost = !usable && !is_copied && !name->node->names;
    enum winner winner = conflict_resolve(
        judge, staged->origin,
        usable    ? "replaced outside"
        : is_lost ? "gone from the workspace, and not copied by the transaction: only "
                    "--theirs settles this"
                  : "gone from the workspace, and moved or changed in the transaction",
        (is_lost ? CONFLICT_ONLY_THEIRS : 0) | directory_flag(&staged->base) |
            (image_is_in_place(name) ? 0 : CONFLICT_NOT_DERIVED));

    if (winner == OURS && usable && !(is_copied && name->node->names))
        settle_rebase(name->node, &now);
    else if (winner == OURS && is_copied)
        TRY(settle_copy_moved(judge->image, name->node));
    else if (winner == OURS)
        settle_make_new(judge->image, name->node);
    else if (winner == THEIRS)
        judge_give_up(judge, name);
    return false;
}

static int judge_name(struct judge *judge, struct image_name *name)
{
    g_autofree char *path = image_name_origin(name);
    struct image_node *node = name->node;
    struct attr now = {0};

    if (name->is_settled)
        return 0;
    if (path)
        TRY(judge_stat(judge, path, &now));
    if (node && node->names && image_is_in_place(name))
        return judge_parent(judge, name, node, &now) ? judge_directory(judge, node) : 0;
    if (path && TRY(conflict_database_judge(judge, name, path, &now)))
        return 0;
    if (image_is_idle_link(name)) {
        judge->again |= settle_idle_link(name, &now);
        return 0;
    }
    if (path)
        TRY(judge_entry(judge, name, path, &now));
    if (!node || name->node != node || g_tree_lookup(name->parent->names, name->name) != name)
        return 0;
    if (image_has_base_content(node) && !TRY(judge_origin(judge, name)))
        return 0;
    return node->names ? judge_directory(judge, node) : 0;
}

/* Settles the directories that both sides moved into DIRECTORY. Returns whether there were any. */
static int follow_moves(struct judge *judge, struct image_node *directory)
{
    bool any = false;
    struct attr now;

    EACH_IN_TREE (struct image_name, name, directory->names) {
        const struct image_node *node = name->node;
        const bool is_moved =
            node && node->names && node->staged.origin && !image_is_in_place(name);
        g_autofree char *path = is_moved ? image_name_origin(name) : NULL;

        if (!path || g_hash_table_contains(judge->image->origins, path))
            continue;
        TRY(judge_stat(judge, path, &now));
        if (attr_same_inode(&now, &node->staged.base)) {
            settle_follow_move(judge->image, name);
            any = true;
        }
    }
    return any;
}

static int judge_directory(struct judge *judge, struct image_node *directory)
{
    g_autoptr(GPtrArray) names = ux_tree_values(directory->names);

    while (TRY(follow_moves(judge, directory))) /* one move may have made way for another */
        judge->again = true;
    EACH (struct image_name, name, names)
        if (g_tree_lookup(name->parent->names, name->name) == name)
            TRY(judge_name(judge, name));
    return 0;
}

/* One pass over the image. */
static int judge_all(struct judge *judge)
{
    struct image *image = judge->image;
    struct attr now;

    judge->again = false;
    g_tree_remove_all(judge->conflicts);
    g_hash_table_remove_all(judge->databases);
    TRY(judge_stat(judge, image->top, &now));
    if (judge_parent(judge, NULL, image->root, &now))
        TRY(judge_directory(judge, image->root));
    if (!judge->again)
        TRY(busy_judge(judge));
    if (!judge->again)
        return 0;
    trees_give_up(judge);
    do
        TRY(image_survey(image));
    while (settle_return_moved(image));
    return 0;
}

int conflict_find(struct validation *validation, struct base *live)
{
    g_autoptr(GTree) conflicts = ux_tree_new(g_free);
    g_autoptr(GHashTable) databases = ux_table_new(NULL);
    g_autoptr(GHashTable) trees = ux_table_new(NULL);
    OWNED(openers) openers = openers_new();
    OWNED(kin) kin = kin_new(validation->request);
    struct image *image = validation->request->image;
    struct judge judge = {validation, image,     live,      validation->request->options,
                          openers,    conflicts, databases, trees,
                          true,       kin};

    TRY(kin_judge_withdrawn(&judge));

    if (image->root)
        TRY(git_work_settle(validation->git, live, &validation->outcome));
    while (judge.again && image->root)
        TRY(judge_all(&judge));
    conflict_git_report(&judge);
    EACH_PAIR (whole, const struct report, report, conflicts) {
        g_autofree char *path = ux_path_between(image->home, whole);

        ux_commit_result_add_conflict(validation->result, path, report->reason, report->kind);
    }
    return 0;
}
