/*
 * What git's records mean for the files of an undo: which files to leave alone after a switch of
 * branch, and which conflicts in a git directory are real.
 */
#include <string.h>

#include "git/repository.h"

struct search {
    struct image *now;
    struct gittree_cache *trees;
    const struct commit *head;
    GHashTable *found;
};

static int note_file(void *context, const char *relative, const struct item *old,
                     const struct item *new)
{
    const struct search *search = context;
    const char *workspace = base_workspace(search->now->base);
    const struct item item = gittree_find(search->trees, &search->head->tree, relative);
    g_autofree char *path = g_canonicalize_filename(relative, workspace);
    AUTO(tree_version_clear) struct version file = tree_find(search->now, path);

    if (!*(ux_path_below(path, workspace) ?: "") ||
        !git_contents_are_item(search->now, &file, &item))
        return 0;
    /* The switch also removed directories that became empty, so those are left alone too. */
    for (char *each = g_steal_pointer(&path); g_hash_table_add(search->found, each);) {
        g_autofree char *above = g_path_get_dirname(each);

        if (tree_has(search->now, above))
            break;
        each = g_steal_pointer(&above);
    }
    return 0;
}

/* Whether RECORD moved the branch that HEAD is on, or gave HEAD its VALUE. */
static bool is_on_its_branch(GVariant *record, const char *head, const char *value)
{
    const char *name, *after;

    EACH_TUPLE (record, "moves", "a(ayayayb)", "(^&ay^&ay^&ayb)", &name, NULL, &after, NULL)
        if (strcmp(name, ref_target(value) ?: head) == 0 ||
            (strcmp(name, head) == 0 && strcmp(after, value) == 0))
            return true;
    return false;
}

/* HEAD is the name of the workspace's HEAD in the repository at COMMON, and ID is its commit. */
static void search_record(struct search *search, GVariant *record, const char *common,
                          const char *head, const char *id)
{
    g_autofree char *directory = ux_path_join(common, "objects");
    g_autoptr(GVariantIter) checkouts = NULL;
    OWNED(objects) objects = NULL;
    const char *name, *before, *after;

    if (!g_variant_lookup(record, "checkouts", "a" RECORDED_CHECKOUT, &checkouts) ||
        git_objects_open(search->now, directory, NULL, &objects) < 0)
        return;
    OWNED(gittree_cache) trees = search->trees = gittree_cache_new(objects);
    OWNED(graph) graph = graph_new(objects, trees);
    struct commit *found = graph_find(graph, id);

    search->head = found;
    while (found && g_variant_iter_next(checkouts, "(^&ay^&ay^&ay@ay@ay)", &name, &before, &after,
                                        NULL, NULL)) {
        struct commit *old = graph_find(graph, before), *new = graph_find(graph, after);

        /* A branch that was made from the revision's commits gets a revert commit instead. */
        if (strcmp(name, head) == 0 && new &&
            !(graph_reaches(graph, found, new) && graph_reaches(graph, new, old)))
            gittree_diff(trees, (git_oid[]){graph_tree(old)}, &new->tree, note_file, search);
    }
}

GHashTable *git_undo_find_switched(struct base *base, GVariant *records)
{
    GHashTable *found = ux_table_new(NULL);

    if (!records || g_variant_n_children(records) == 0)
        return found;
    const char *workspace = base_workspace(base);
    g_autofree char *common = NULL, *own = head_own_directory(base, workspace, &common),
                    *note = head_describe(base);

    if (!note || !own || !common)
        return found;
    g_auto(GStrv) lines = g_strsplit(note, "\n", 2);
    g_autofree char *file = ux_path_join(own, "HEAD");
    const char *head = ux_path_below(file, common) ?: "";
    OWNED(image) now = image_new(base, "/");

    EACH_ELEMENT (record, records) {
        g_autofree char *path = git_record_path(workspace, record);

        if (strcmp(path, common) == 0 && !is_on_its_branch(record, head, lines[0]))
            search_record(&(struct search){now, .found = found}, record, common, head, lines[1]);
    }
    return found;
}

/* The git directory that contains PATH, going by names alone. */
static char *guess_directory(const char *path)
{
    const char *inside = g_strrstr(path, "/.git/");
    return inside ? g_strndup(path, inside - path + strlen("/.git")) : NULL;
}

static char *find_work_tree(struct base *base, const char *directory)
{
    OWNED(image) tree = image_new(base, "/");

    if (*ux_path_name(directory) == '.')
        return g_path_get_dirname(directory);
    return head_named_work_tree(tree, directory) ?: g_strdup(directory);
}

bool git_undo_conflict_is_real(struct base *base, GVariant *records, const char *path, char **whole)
{
    g_autofree char *directory = NULL;
    bool is_merged = false;

    EACH_ELEMENT (record, records) {
        g_autofree char *own = git_record_path(base_workspace(base), record);

        if (!*(ux_path_below(path, own) ?: "") || (directory && ux_path_below(directory, own)))
            continue;
        ux_replace(&directory, g_steal_pointer(&own));
        is_merged = !git_record_has(record, "raw") && !git_record_has(record, "unit");
    }
    directory = directory ?: guess_directory(path);
    if (!directory)
        return true;
    const enum git_part part = git_part_of(ux_path_below(path, directory));

    if (part == GIT_PART_OBJECTS || part == GIT_PART_CACHE ||
        (part == GIT_PART_LOGS && git_is_linked_reflog(path)) ||
        (is_merged && part != GIT_PART_OTHER && part != GIT_PART_OPERATION))
        return false;
    if (part != GIT_PART_OTHER || g_str_has_suffix(directory, "/.jj"))
        *whole = find_work_tree(base, directory);
    return true;
}
