/*
 * Decides which side wins a conflict: by --ours and --theirs, or else by the rules for derived and
 * volatile files (docs/commit.md).
 */
#include "conflict/judge.h"

static bool is_derived(const struct judge *judge, const char *path, unsigned flags)
{
    return !(flags & CONFLICT_NOT_DERIVED) && !image_is_remote(judge->image, path) &&
           derived_covers(judge->validation->derived, path, flags & CONFLICT_DIRECTORY);
}

bool conflict_has_rule(const struct judge *judge, const char *path, unsigned flags)
{
    return volatiles_cover(judge->validation->volatiles, path) || is_derived(judge, path, flags);
}

/* The derived tree that must go to the same side as PATH, or NULL. */
static char *find_tree(const struct judge *judge, const char *path, unsigned flags)
{
    if (volatiles_cover(judge->validation->volatiles, path) || !is_derived(judge, path, flags))
        return NULL;
    return derived_find_tree(judge->validation->derived, path, flags & CONFLICT_DIRECTORY);
}

/* A derived file that the transaction deletes is deleted, or else its directory could not be. */
enum winner conflict_resolve_by_rule(struct judge *judge, const char *path, unsigned flags)
{
    g_autofree char *tree = find_tree(judge, path, flags);

    if (tree)
        return trees_choose(judge, tree, flags);
    if (volatiles_cover(judge->validation->volatiles, path))
        return THEIRS;
    if (!is_derived(judge, path, flags))
        return NO_ONE;
    return flags & CONFLICT_DELETION && !(flags & CONFLICT_ONLY_THEIRS) ? OURS : THEIRS;
}

enum winner conflict_resolve_as(struct judge *judge, enum winner asked, const char *path,
                                const char *reason, unsigned flags)
{
    const bool is_settled = asked == THEIRS || (asked == OURS && !(flags & CONFLICT_ONLY_THEIRS));
    const enum winner winner = is_settled ? asked : conflict_resolve_by_rule(judge, path, flags);
    g_autofree char *tree = winner == OURS ? NULL : find_tree(judge, path, flags);

    if (tree && asked == THEIRS && judge_ask_options(judge, tree) == THEIRS)
        trees_prefer_theirs(judge, tree);
    if (winner == NO_ONE && tree && !(flags & CONFLICT_ONLY_THEIRS))
        judge_report(judge, tree,
                     "changed on both sides, and a mixture may not work; settle it, then install "
                     "or build again",
                     0);
    else if (winner == NO_ONE)
        judge_report(judge, path, reason, flags);
    judge->again |= winner != NO_ONE;
    return winner;
}

enum winner conflict_resolve(struct judge *judge, const char *path, const char *reason,
                             unsigned flags)
{
    return conflict_resolve_as(judge, judge_ask_options(judge, path), path, reason, flags);
}
