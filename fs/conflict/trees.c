/*
 * A tool trusts its derived tree as a whole: given one side's index and the other side's packages,
 * npm would call old code up to date. So one side gets all of a tree in which there is a conflict.
 * That side is the transaction if possible, since its tree matches the source files that commit.
 */

#include "conflict/judge.h"

static bool has_changed(struct judge *judge, const char *path, const struct attr *now)
{
    struct source *source;
    struct attr then;

    if (g_hash_table_contains(judge->validation->same, path))
        return false;
    if (base_find(judge->image->base, path, &then, &source) < 0 || then.mode != now->mode)
        return true;
    if (!source->frozen)
        return now->ctime > judge->validation->request->transaction->begun;
    if (S_ISDIR(now->mode) || attr_same_version(&then, now))
        return false;
    const struct fingerprint print =
        content_fingerprint_of(judge->image, NULL, judge->image->base, path, path);

    return !conflict_has_content(judge, NULL, path, print);
}

static bool add_names(struct base *base, const char *directory, GHashTable *names)
{
    g_autoptr(GPtrArray) entries = NULL;
    struct source *source;
    struct attr attr;

    if (base_find(base, directory, &attr, &source) < 0)
        return false;
    if (!S_ISDIR(attr.mode))
        return true;
    if (base_list(base, source, directory, &entries) < 0)
        return false;
    EACH (const struct listed, listed, entries)
        g_hash_table_add(names, g_strdup(listed->name));
    return true;
}

static bool can_be_ours(struct judge *judge, const char *path, const struct image_name *name,
                        bool is_displaced);

/* NODE has the transaction's changes to the entries of DIRECTORY. It may be NULL. */
static bool entries_can_be_ours(struct judge *judge, const char *directory,
                                const struct image_node *node, bool is_displaced)
{
    g_autoptr(GHashTable) names = ux_table_new(NULL);

    if (!add_names(judge->live, directory, names) ||
        !add_names(judge->image->base, directory, names))
        return false;
    if (node)
        EACH_IN_TREE (struct image_name, name, node->names)
            g_hash_table_add(names, g_strdup(name->name));

    EACH_VALUE (const char, each, names) {
        g_autofree char *path = ux_path_join(directory, each);
        if (!can_be_ours(judge, path, node ? g_tree_lookup(node->names, each) : NULL, is_displaced))
            return false;
    }
    return true;
}

/*
 * Whether PATH would be as the transaction saw it, if the transaction won every conflict. A file
 * that is not derived is no part of the tree, but an outside change to one must not be lost with a
 * directory that IS_DISPLACED.
 */
static bool can_be_ours(struct judge *judge, const char *path, const struct image_name *name,
                        bool is_displaced)
{
    const struct validation *validation = judge->validation;
    const struct image_node *node = name ? name->node : NULL;
    const bool is_in_place = node && image_is_in_place(name) && image_has_base_content(node);
    struct attr now;

    if (base_find(judge->live, path, &now, NULL) < 0)
        return false;
    if (derived_is_cache(path) || volatiles_cover(validation->volatiles, path))
        return true;
    if (is_in_place && node->names)
        return attr_same_inode(&now, &node->staged.base) &&
               entries_can_be_ours(judge, path, node, false);
    if (S_ISDIR(now.mode) && node && node->names && !node->staged.origin &&
        !name->replaced.attr.mode)
        return entries_can_be_ours(judge, path, node, false); /* both created it, so it is merged */
    is_displaced |= name && !is_in_place;
    if (S_ISDIR(now.mode))
        return (is_displaced || !has_changed(judge, path, &now)) &&
               entries_can_be_ours(judge, path, NULL, is_displaced);
    if ((is_displaced && !now.mode) || !has_changed(judge, path, &now))
        return true;
    return derived_covers(validation->derived, path, false) == is_displaced;
}

static bool tree_can_be_ours(struct judge *judge, const char *tree)
{
    g_autofree char *destination = image_destination(judge->image, tree);
    const struct image_name *name = image_name_at(judge->image, tree);

    return can_be_ours(judge, tree, name, !name && !destination);
}

/*
 * Whether the transaction, at and below PATH, changed only derived files, and moved none out of
 * TREE.
 */
static bool can_be_dropped(struct judge *judge, const char *tree, const char *path,
                           const struct image_name *name)
{
    const struct image_node *node = name->node;
    const struct image_node *old = g_hash_table_lookup(judge->image->origins, path);

    if (judge_ask_options(judge, path) == OURS)
        return false;
    if (old && old->placed && old != node) {
        g_autofree char *destination = image_name_path(judge->image, old->placed);
        if (!ux_path_below(destination, tree))
            return false;
    }
    if (!node || !node->names)
        return !node || derived_covers(judge->validation->derived, path, false);
    EACH_IN_TREE (struct image_name, child, node->names) {
        g_autofree char *below = ux_path_join(path, child->name);
        if (!can_be_dropped(judge, tree, below, child))
            return false;
    }
    return true;
}

static bool tree_can_be_theirs(struct judge *judge, const char *tree)
{
    const struct image_name *name = image_name_at(judge->image, tree);
    return !name || can_be_dropped(judge, tree, tree, name);
}

static enum winner record(struct judge *judge, const char *tree, enum winner winner)
{
    g_hash_table_insert(judge->trees, g_strdup(tree), GINT_TO_POINTER(winner));
    return winner;
}

/*
 * The workspace's tree may win because the next build brings it up to date. No build does that for
 * installed packages.
 */
enum winner trees_choose(struct judge *judge, const char *tree, unsigned flags)
{
    const bool only_theirs = flags & CONFLICT_ONLY_THEIRS;
    void *known;

    if (validation_is_reversal(judge->validation) && only_theirs)
        return derived_is_installed(tree) ? NO_ONE : THEIRS;
    if (!g_hash_table_lookup_extended(judge->trees, tree, NULL, &known)) {
        if (!only_theirs && tree_can_be_ours(judge, tree))
            return record(judge, tree, OURS);
    } else if (GPOINTER_TO_INT(known) != OURS || !only_theirs) {
        return GPOINTER_TO_INT(known);
    }
    return record(judge, tree,
                  !derived_is_installed(tree) && tree_can_be_theirs(judge, tree) ? THEIRS : NO_ONE);
}

void trees_prefer_theirs(struct judge *judge, const char *tree)
{
    if (!g_hash_table_contains(judge->trees, tree))
        record(judge, tree, tree_can_be_theirs(judge, tree) ? THEIRS : NO_ONE);
}

static void note_yielded(struct judge *judge, const struct image_name *name)
{
    judge_note_yielded(judge, name, false);
    if (name->node && name->node->names)
        EACH_IN_TREE (struct image_name, child, name->node->names)
            note_yielded(judge, child);
}

/* The result lists the tree as given up, in place of any paths within it. */
static void give_up(struct judge *judge, const char *tree, struct image_name *name)
{
    struct ux_commit_result *result = judge->validation->result;
    g_autoptr(GPtrArray) yielded = g_steal_pointer(&result->yielded);

    if (yielded) {
        EACH (const char, shown, yielded) {
            g_autofree char *path = g_canonicalize_filename(shown, judge->image->home);
            if (!ux_path_below(path, tree))
                ux_commit_result_add_yielded(result, shown);
        }
    }
    judge_count_yielded(judge, tree);
    note_yielded(judge, name);
    settle_for_workspace(judge->image, name);
}

void trees_give_up(struct judge *judge)
{
    EACH_IN_TABLE (const char, tree, void, winner, judge->trees) {
        struct image_name *name = image_name_at(judge->image, tree);

        if (name && GPOINTER_TO_INT(winner) == THEIRS)
            give_up(judge, tree, name);
    }
}
