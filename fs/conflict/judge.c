/* Records what a pass decides: the conflicts that are left, and the changes that are given up. */
#include <string.h>

#include "conflict/judge.h"

void judge_report(struct judge *judge, const char *path, const char *reason, unsigned flags)
{
    struct report *report = g_malloc(sizeof *report + strlen(reason) + 1);

    report->kind = flags & CONFLICT_IN_USE        ? UX_CONFLICT_IN_USE
                   : flags & CONFLICT_ONLY_THEIRS ? UX_CONFLICT_ONLY_THEIRS
                                                  : UX_CONFLICT_CHANGED;
    memcpy(report->reason, reason, strlen(reason) + 1);
    g_tree_replace(judge->conflicts, g_strdup(path), report);
}

enum winner judge_ask_options(const struct judge *judge, const char *path)
{
    const size_t ours = ux_path_longest(path, judge->options->ours);
    const size_t theirs = ux_path_longest(path, judge->options->theirs);

    return ours == theirs ? NO_ONE : ours > theirs ? OURS : THEIRS;
}

void judge_note_yielded(struct judge *judge, const struct image_name *name, bool is_same)
{
    g_autofree char *path = image_name_origin(name);

    if (path && name->node && S_ISREG(name->node->attr.mode)) {
        struct yielded *yielded = g_malloc(sizeof *yielded + strlen(path) + 1);

        *yielded = (struct yielded){name->node->attr.mtime, is_same};
        memcpy(yielded->path, path, strlen(path) + 1);
        g_ptr_array_add(judge->validation->yielded, yielded);
        if (is_same)
            g_hash_table_add(judge->validation->same, yielded->path);
    }
}

void judge_yield(struct judge *judge, struct image_name *name, bool is_same)
{
    judge_note_yielded(judge, name, is_same);
    settle_for_workspace(judge->image, name);
}

void judge_count_yielded(struct judge *judge, const char *path)
{
    g_autofree char *shown = ux_path_between(judge->image->home, path);
    ux_commit_result_add_yielded(judge->validation->result, shown);
}

void judge_give_up(struct judge *judge, struct image_name *name)
{
    g_autofree char *path = image_name_origin(name);

    judge_count_yielded(judge, path ?: name->node->staged.origin);
    judge_yield(judge, name, false);
}

static bool has_only_times(const struct image_name *name)
{
    const struct image_node *node = name->node;

    if (!image_is_in_place(name) || !image_has_base_content(node) ||
        node->staged.changed & ATTR_ALL & ~(ATTR_ATIME | ATTR_MTIME))
        return false;
    for (const struct image_name *other = node->placed; other; other = other->alias)
        if (!image_is_in_place(other))
            return false;
    if (node->names)
        EACH_IN_TREE (struct image_name, child, node->names)
            if (!has_only_times(child))
                return false;
    return true;
}

bool judge_drop_times(struct judge *judge, struct image_name *name)
{
    if (!has_only_times(name))
        return false;
    settle_for_workspace(judge->image, name);
    judge->again = true;
    return true;
}

int judge_stat(struct judge *judge, const char *path, struct attr *ret)
{
    return TRY_AS(base_find(judge->live, path, ret, NULL), "cannot read %s", path);
}
