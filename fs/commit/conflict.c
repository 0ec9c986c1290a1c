/* Holding what a transaction saw against what the workspace has now. */
#include <string.h>

#include "commit/plan.h"
#include "source/git.h"

enum winner {
    NO_ONE,
    OURS,
    THEIRS
};

struct judge {
    const struct commit_request *request;
    struct ux_commit_result *result;
    struct store *store;
    struct image *image;
    struct base *live;
    const struct ux_commit_options *options;
    GTree *conflicts; /* path -> reason */
    bool again;       /* the image was edited, so this pass does not count */
};

static size_t longest_match(const char *const *paths, const char *path)
{
    size_t longest = 0;

    for (; paths && *paths; paths++)
        if (ux_path_below(path, *paths))
            longest = MAX(longest, strlen(*paths));
    return longest;
}

static void report(struct judge *judge, const char *path, const char *reason)
{
    g_tree_replace(judge->conflicts, g_strdup(path), (void *)reason);
}

/* Reports a conflict that no option settles. If one does, the caller edits the image. */
static enum winner decide(struct judge *judge, const char *path, const char *reason,
                          bool ours_can_win)
{
    size_t ours = longest_match(judge->options->ours, path);
    size_t theirs = longest_match(judge->options->theirs, path);

    if (ours == theirs || (ours > theirs && !ours_can_win)) {
        report(judge, path, reason);
        return NO_ONE;
    }
    judge->again = true;
    return ours > theirs ? OURS : THEIRS;
}

static int look(struct judge *judge, const char *path, struct attr *ret)
{
    return TRY_AS(base_find(judge->live, path, ret, NULL), "cannot read %s", path);
}

/* A snapshot still has them, so there they were not taken at the time. */
static struct fingerprint seen_content(struct judge *judge, const char *path,
                                       const struct witness *seen)
{
    struct source *source;
    struct attr attr;

    if (!fingerprint_known(seen->content) &&
        base_find(judge->image->base, path, &attr, &source) == 0 && source->frozen &&
        attr.ctime == seen->attr.ctime)
        return content_witness(judge->image, NULL, judge->image->base, path, path);
    return seen->content;
}

/* Whether NODE, or with NULL the workspace, has the contents that were SEEN at PATH. */
static bool same_content(struct judge *judge, const struct image_node *node, const char *path,
                         const struct witness *seen)
{
    const struct fingerprint then = seen_content(judge, path, seen);

    return fingerprint_known(then) &&
           fingerprint_equal(then, content_witness(judge->image, node, judge->live, path, path));
}

/* A side that only refreshed git's index gives way to the other. */
static enum winner judge_index(struct judge *judge, const struct image_name *name, const char *path,
                               const struct attr *now)
{
    const struct image_node *node = name->node;

    if (!git_is_index(path) || !S_ISREG(now->mode) || !S_ISREG(name->replaced.attr.mode))
        return NO_ONE;
    if (node && S_ISREG(node->attr.mode) && !image_has_base_content(node) &&
        same_content(judge, node, path, &name->replaced))
        return THEIRS;
    return same_content(judge, NULL, path, &name->replaced) ? OURS : NO_ONE;
}

/* The node that takes the inode at PATH along, to wherever it is placed. May be NULL. */
static struct image_node *carrier(const struct judge *judge, const char *path)
{
    struct image_node *node = g_hash_table_lookup(judge->image->origins, path);
    return node && node->placed && image_has_base_content(node) ? node : NULL;
}

static bool is_unchanged(struct judge *judge, const char *path, const struct witness *seen,
                         const struct attr *now)
{
    if (!seen->attr.mode || !now->mode)
        return seen->attr.mode == now->mode;
    if (!attr_same_identity(&seen->attr, now))
        return false;
    return seen->attr.ctime == now->ctime || !S_ISREG(now->mode) || carrier(judge, path) ||
           excuse_covers(judge->store, &seen->attr, now) || same_content(judge, NULL, path, seen);
}

static int judge_directory(struct judge *judge, struct image_node *directory);

static int judge_deleted(struct judge *judge, struct image_node *directory)
{
    g_autoptr(GPtrArray) names = NULL;
    const char *origin = directory->staged.origin;
    struct source *source;
    struct witness seen = {0};

    TRY_AS(base_find(judge->live, origin, &seen.attr, &source), "cannot read %s", origin);
    TRY_AS(base_list(judge->live, source, origin, &names), "cannot list %s", origin);
    EACH (struct listed, listed, names) {
        if (g_tree_lookup(directory->names, listed->name))
            continue;
        g_autofree char *path = ux_path_join(origin, listed->name);
        enum winner winner =
            decide(judge, path, "added outside, in a directory that the transaction deletes", true);

        if (winner == THEIRS) {
            settle_revive(judge->image, directory);
            return 0;
        }
        if (winner == OURS) {
            TRY(look(judge, path, &seen.attr));
            image_add_name(judge->image, directory, listed->name, NULL, &seen)->forced = true;
        }
    }
    return judge_directory(judge, directory);
}

static void judge_access(struct judge *judge, struct image_node *node, const struct attr *now)
{
    struct staged *staged = &node->staged;

    if (!(staged->changed & (ATTR_MODE | ATTR_OWNER)) || attr_same_access(now, &staged->base) ||
        attr_same_access(now, &node->attr))
        return;
    enum winner winner = decide(judge, staged->origin, "its mode or owner changed outside", true);

    if (winner == THEIRS)
        staged->changed &= ~(ATTR_MODE | ATTR_OWNER);
    if (winner != NO_ONE)
        staged->base = *now;
}

/* A directory that stays where it is. Returns whether what is in it should be judged. */
static bool judge_parent(struct judge *judge, struct image_name *name, struct image_node *node,
                         const struct attr *now)
{
    if (attr_same_inode(now, &node->staged.base)) {
        judge_access(judge, node, now);
        return true;
    }
    enum winner winner = decide(judge, node->staged.origin,
                                now->mode ? "this directory was replaced outside"
                                          : "this directory was removed outside",
                                true);

    if (winner == THEIRS && name)
        settle_for_workspace(judge->image, name);
    else if (winner == THEIRS)
        judge->image->root = NULL;
    if (winner == OURS && name)
        name->replaced = (struct witness){.attr = *now};
    if (winner == OURS && S_ISDIR(now->mode))
        node->staged.base = *now;
    else if (winner == OURS)
        settle_uproot(judge->image, node);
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

/* --ours and --theirs come first, where they name the path. */
static enum winner merge_or_decide(struct judge *judge, struct image_name *name, const char *path,
                                   const struct attr *now)
{
    const struct ux_commit_options *options = judge->options;

    if (!options->merge || !name->node || !S_ISREG(name->node->attr.mode) || !S_ISREG(now->mode) ||
        (name->replaced.attr.mode && !S_ISREG(name->replaced.attr.mode)) ||
        longest_match(options->ours, path) || longest_match(options->theirs, path))
        return decide(judge, path, describe(name, now), true);

    const char *failure = merge_entry(judge->request, judge->live, name, path, now);
    if (failure)
        return decide(judge, path, failure, true);
    judge->result->merged++;
    judge->again = true;
    return OURS;
}

static int judge_entry(struct judge *judge, struct image_name *name, const char *path,
                       const struct attr *now)
{
    struct image_node *node = name->node, *old = g_hash_table_lookup(judge->image->origins, path);

    if (is_unchanged(judge, path, &name->replaced, now))
        return S_ISDIR(now->mode) && old && old->names && !old->placed && !name->forced
                   ? judge_deleted(judge, old)
                   : 0;
    if (!node && !now->mode) {
        name->replaced = (struct witness){0};
        return 0;
    }
    /* Two who made the same directory have no quarrel yet. */
    bool both_made = node && node->names && !node->staged.origin && S_ISDIR(now->mode) &&
                     !name->replaced.attr.mode;
    enum winner winner = both_made && attr_same_access(now, &node->attr)
                             ? OURS
                             : judge_index(judge, name, path, now);
    bool unasked = winner != NO_ONE;

    judge->again |= unasked;
    if (!unasked)
        winner = merge_or_decide(judge, name, path, now);
    if (winner == THEIRS) {
        settle_for_workspace(judge->image, name);
    } else if (winner == OURS && both_made) {
        settle_merge(judge->image, name, now);
    } else if (winner == OURS) {
        /* The entries of a refreshed index are still those that were seen. */
        name->replaced = (struct witness){*now, unasked ? seen_content(judge, path, &name->replaced)
                                                        : (struct fingerprint){0}};
        name->forced = true;
        if (carrier(judge, path) && attr_same_type(now, &old->attr))
            old->staged.base = *now;
    }
    return 0;
}

/* What has no contents of its own needs its origin. Returns whether that is still there. */
static int judge_origin(struct judge *judge, struct image_name *name)
{
    struct staged *staged = &name->node->staged;
    struct attr now;

    TRY(look(judge, staged->origin, &now));
    if (attr_same_inode(&now, &staged->base))
        return true;
    bool usable = attr_same_type(&now, &staged->base);
    enum winner winner =
        decide(judge, staged->origin,
               usable ? "replaced outside"
                      : "gone from the workspace, and not copied by the transaction: only "
                        "--theirs settles this",
               usable);

    if (winner == OURS)
        staged->base = now;
    else if (winner == THEIRS)
        settle_for_workspace(judge->image, name);
    return false;
}

static int judge_name(struct judge *judge, struct image_name *name)
{
    g_autofree char *path = image_name_origin(name);
    struct image_node *node = name->node;
    struct attr now = {0};

    if (path)
        TRY(look(judge, path, &now));
    if (node && node->names && image_is_in_place(name))
        return judge_parent(judge, name, node, &now) ? judge_directory(judge, node) : 0;
    if (path)
        TRY(judge_entry(judge, name, path, &now));
    if (!node || name->node != node || g_tree_lookup(name->parent->names, name->name) != name)
        return 0;
    if (image_has_base_content(node) && !TRY(judge_origin(judge, name)))
        return 0;
    return node->names ? judge_directory(judge, node) : 0;
}

static int judge_directory(struct judge *judge, struct image_node *directory)
{
    g_autoptr(GPtrArray) names = ux_tree_values(directory->names);

    EACH (struct image_name, name, names)
        if (g_tree_lookup(name->parent->names, name->name) == name)
            TRY(judge_name(judge, name));
    return 0;
}

int conflict_find(const struct commit_request *request, struct base *live,
                  struct ux_commit_result *result)
{
    g_autoptr(GTree) conflicts = g_tree_new_full(ux_compare_keys, NULL, g_free, NULL);
    struct image *image = request->image;
    struct judge judge = {request, result,           request->store, image,
                          live,    request->options, conflicts,      true};
    struct attr now;

    while (judge.again && image->root) {
        judge.again = false;
        g_tree_remove_all(conflicts);
        TRY(look(&judge, image->top, &now));
        if (judge_parent(&judge, NULL, image->root, &now))
            TRY(judge_directory(&judge, image->root));
        if (!judge.again)
            break;
        do
            TRY(image_survey(image));
        while (settle_return_moved(image));
    }
    for (GTreeNode *each = g_tree_node_first(conflicts); each; each = g_tree_node_next(each)) {
        g_autofree char *path = ux_path_between(image->home, g_tree_node_key(each));
        ux_commit_result_add_conflict(result, path, g_tree_node_value(each));
    }
    return 0;
}
