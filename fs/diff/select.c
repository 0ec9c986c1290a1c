/* Matches a pathspec against a change list, and turns it into plain paths for a partial commit. */
#include <string.h>

#include "diff/list.h"

/* A path that the changes touch, if only in its times, or that leads to one. */
struct path_node {
    const char *path;
    GPtrArray *below;  /* of struct path_node */
    unsigned versions; /* 1 if only one side has it */
    bool is_directory; /* on every side that has it */
    bool is_listed;    /* it is a change by itself */
};

struct selector {
    struct ux_pathspec *spec;
    GHashTable *nodes; /* by path */
    GPtrArray *chosen;
};

static void node_free(struct path_node *node)
{
    g_ptr_array_unref(node->below);
    g_free(node);
}

static struct path_node *node_at(struct selector *selector, const char *path)
{
    struct path_node *node = g_hash_table_lookup(selector->nodes, path);

    if (node)
        return node;
    char *key = g_strdup(path);
    g_autofree char *above = g_path_get_dirname(path);

    node = NEW(path_node, key, g_ptr_array_new(), .is_directory = true);
    g_hash_table_insert(selector->nodes, key, node);
    if (path[1])
        g_ptr_array_add(node_at(selector, above)->below, node);
    return node;
}

/*
 * Whether a directory may be chosen in place of its entries, once all of them are chosen. A
 * directory that is added or deleted must be. One that stays must match the pathspec itself, since
 * it may gain an entry before the commit that the user has not chosen.
 */
static bool stands_for_entries(const struct selector *selector, const struct path_node *node,
                               bool is_matched)
{
    if (node->versions == 0)
        return false;
    if (node->versions == 1 || !node->is_directory)
        return true;
    return node->is_listed ? is_matched : ux_pathspec_covers(selector->spec, node->path);
}

/*
 * Chooses the matches at and below NODE. Returns whether that is everything, in which case NODE's
 * path replaces them.
 */
static bool choose(struct selector *selector, const struct path_node *node, const char *home)
{
    const unsigned before = selector->chosen->len;
    const bool is_change = node->versions > 0 && (node->is_listed || node->below->len == 0);
    const bool is_matched =
        is_change && ux_pathspec_match(selector->spec, node->path, node->is_directory);
    bool is_whole = node->below->len > 0 || is_matched;

    EACH (const struct path_node, each, node->below)
        is_whole &= choose(selector, each, home);
    if (!is_whole || (node->below->len > 0 && !stands_for_entries(selector, node, is_matched)))
        return false;
    if (ux_path_below(home, node->path) && strcmp(home, node->path) != 0)
        return false; /* it only leads to the workspace and its extra directories */
    g_ptr_array_set_size(selector->chosen, (int)before);
    g_ptr_array_add(selector->chosen, g_strdup(node->path));
    return true;
}

char **ux_changes_select(const struct ux_changes *changes, struct ux_pathspec *spec)
{
    g_autoptr(GHashTable) nodes = ux_table_new(node_free);
    struct selector selector = {spec, nodes, ux_list_new()};

    EACH (const struct version, version, changes->versions) {
        struct path_node *node = node_at(&selector, version->path);

        node->versions++;
        node->is_directory &= S_ISDIR(version->attr.mode);
    }
    EACH (const struct change, change, changes->list)
        node_at(&selector, (change->new ?: change->old)->path)->is_listed = true;
    choose(&selector, node_at(&selector, "/"), changes->image->home);
    g_ptr_array_add(selector.chosen, NULL);
    return (char **)g_ptr_array_free(selector.chosen, false);
}

bool ux_change_is_matched(const struct ux_change *change, const char *top, struct ux_pathspec *spec)
{
    if (!spec || ux_pathspec_is_empty(spec))
        return true;
    g_autofree char *path = g_canonicalize_filename(change->path, top);
    g_autofree char *from = change->from ? g_canonicalize_filename(change->from, top) : NULL;
    const bool is_directory = S_ISDIR(change->new_mode) || S_ISDIR(change->old_mode);

    /* Both paths are tried, so that the pathspec records a match for a word that names either. */
    const bool matches_from = from && ux_pathspec_match(spec, from, is_directory);
    return ux_pathspec_match(spec, path, is_directory) || matches_from;
}
