/* Who wins a dispute over a path. */
#include <string.h>

#include "commit/validation.h"

static size_t longest_match(const char *const *paths, const char *path)
{
    size_t longest = 0;

    for (; paths && *paths; paths++)
        if (ux_path_below(path, *paths))
            longest = MAX(longest, strlen(*paths));
    return longest;
}

void judge_report(struct judge *judge, const char *path, const char *reason)
{
    g_tree_replace(judge->conflicts, g_strdup(path), g_strdup(reason));
}

enum winner judge_ask_options(const struct judge *judge, const char *path)
{
    const size_t ours = longest_match(judge->options->ours, path);
    const size_t theirs = longest_match(judge->options->theirs, path);

    return ours == theirs ? NO_ONE : ours > theirs ? OURS : THEIRS;
}

/* A derived file goes if the transaction deletes it, since it would keep its directory otherwise.
 */
enum winner judge_choose_unasked(const struct judge *judge, const char *path, unsigned dispute)
{
    const struct validation *validation = judge->validation;

    if (volatiles_cover(validation->volatiles, path))
        return THEIRS;
    if (dispute & DISPUTE_PRECIOUS || validation_is_remote(validation, path) ||
        !derived_covers(validation->derived, path, dispute & DISPUTE_DIRECTORY))
        return NO_ONE;
    return dispute & DISPUTE_DELETION && !(dispute & DISPUTE_ONLY_THEIRS) ? OURS : THEIRS;
}

enum winner judge_decide_as(struct judge *judge, enum winner asked, const char *path,
                            const char *reason, unsigned dispute)
{
    const bool is_settled = asked == THEIRS || (asked == OURS && !(dispute & DISPUTE_ONLY_THEIRS));
    const enum winner winner = is_settled ? asked : judge_choose_unasked(judge, path, dispute);

    if (winner == NO_ONE)
        judge_report(judge, path, reason);
    judge->again |= winner != NO_ONE;
    return winner;
}

enum winner judge_decide(struct judge *judge, const char *path, const char *reason,
                         unsigned dispute)
{
    return judge_decide_as(judge, judge_ask_options(judge, path), path, reason, dispute);
}

void judge_yield(struct judge *judge, struct image_name *name, bool is_same)
{
    g_autofree char *path = image_name_origin(name);

    if (path && name->node && S_ISREG(name->node->attr.mode)) {
        struct yielded *yielded = g_malloc(sizeof *yielded + strlen(path) + 1);

        *yielded = (struct yielded){name->node->attr.mtime, is_same};
        memcpy(yielded->path, path, strlen(path) + 1);
        g_ptr_array_add(judge->validation->yielded, yielded);
    }
    settle_for_workspace(judge->image, name);
}

void judge_give_up(struct judge *judge, struct image_name *name)
{
    judge->validation->result->given_up++;
    judge_yield(judge, name, false);
}

int judge_look(struct judge *judge, const char *path, struct attr *ret)
{
    return TRY_AS(base_find(judge->live, path, ret, NULL), "cannot read %s", path);
}
