/*
 * The directories above the paths that a reversal selects or leaves alone. A directory that the old
 * tree lacks would otherwise be removed as a whole, with files that the user did not ask for.
 */
#include "history/internal.h"

/* Counts PATH among the chosen entries of its directory, and chooses the directory once all are. */
static int count_chosen(const struct transition *transition, const char *path, GHashTable *paths,
                        GHashTable *counts)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct tree_entry *entry, *from, *to;

    TRY(archive_find(transition->past->archive, transition->from, path, &entry));
    TRY(archive_find(transition->past->archive, transition->from, above, &from));
    TRY(archive_find(transition->past->archive, transition->to, above, &to));
    if (!entry || !from || from->is_partial || tree_entry_is_directory(to))
        return 0;
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, from)) + 1;

    g_hash_table_insert(counts, from, GINT_TO_POINTER(count));
    if (count < g_tree_nnodes(from->children) || !g_hash_table_add(paths, g_strdup(above)))
        return 0;
    return count_chosen(transition, above, paths, counts);
}

int parents_add_emptied(const struct transition *transition, GHashTable *paths)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autofree char **keys = (char **)g_hash_table_get_keys_as_array(paths, NULL);
    g_auto(GStrv) given = g_strdupv(keys); /* adding to PATHS may free a key */

    for (char **path = given; *path; path++)
        TRY(count_chosen(transition, *path, paths, counts));
    return 0;
}

struct preserver {
    const struct transition *transition;
    GHashTable *paths;
    GHashTable *parents; /* the set of the directories above `paths` */
    const char *const *named;
};

/*
 * Makes DIRECTORY partial, so that it is neither moved nor removed. It still records which names of
 * OTHER it lacks.
 */
static void make_partial(struct tree_entry *directory, const struct tree_entry *other)
{
    if (directory->is_partial)
        return;
    directory->is_partial = true;
    EACH_CHILD (name, child, other)
        if (!tree_entry_child(directory, name))
            tree_entry_set_child(directory, name, tree_entry_new_absent());
}

static bool is_named(const struct preserver *preserver, const char *path)
{
    return !preserver->named || !*preserver->named || ux_path_within_any(path, preserver->named);
}

static void take_access(struct tree_entry *to, const struct tree_entry *from)
{
    to->attr.mode = from->attr.mode;
    to->attr.uid = from->attr.uid;
    to->attr.gid = from->attr.gid;
    g_bytes_unref(to->xattrs);
    to->xattrs = from->xattrs ? g_bytes_ref(from->xattrs) : NULL;
}

/* FROM and TO are private copies of the directories at PATH. Their children are still shared. */
static int preserve_below(const struct preserver *preserver, const char *path,
                          struct tree_entry *from, struct tree_entry *to)
{
    const struct past *past = preserver->transition->past;
    g_autoptr(GPtrArray) names = tree_entry_names(from, NULL);

    EACH (const char, name, names) {
        g_autofree char *below = overlay_join(past->workspace, path, name);
        struct tree_entry *now = tree_entry_child(from, name), *old = tree_entry_child(to, name);

        if (!tree_entry_is_directory(now) || !g_hash_table_contains(preserver->parents, below) ||
            g_hash_table_contains(preserver->paths, below) || (!old && to->is_partial) ||
            (old && old->storage == STORAGE_UNKNOWN))
            continue;
        TRY(contents_check(tree_entry_load_both(past->archive->packs, now, old), below));
        const bool stays = tree_entry_is_directory(old) && tree_entry_is_same_inode(now, old);

        old = tree_entry_is_directory(old) ? tree_entry_copy(old) : tree_entry_new_like(now);
        now = tree_entry_copy(now);
        tree_entry_set_child(to, name, old);
        tree_entry_set_child(from, name, now);
        if (!is_named(preserver, below))
            take_access(old, now);
        if (!stays) {
            make_partial(old, now);
            make_partial(now, old);
        }
        TRY(preserve_below(preserver, below, now, old));
    }
    return 0;
}

static int unshare_top(const struct past *past, struct tree_entry **top)
{
    TRY(contents_check(tree_entry_load(past->archive->packs, *top), past->workspace));
    OWNED(tree_entry) shared = g_steal_pointer(top);

    *top = tree_entry_copy(shared);
    return 0;
}

int parents_preserve(struct transition *transition, GHashTable *paths, const char *const *named)
{
    g_autoptr(GHashTable) parents = ux_table_new(NULL);
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(paths, NULL);

    for (const char **path = keys; *path; path++)
        for (char *above = g_path_get_dirname(*path); g_hash_table_add(parents, above);)
            above = g_path_get_dirname(above);
    TRY(unshare_top(transition->past, &transition->from));
    TRY(unshare_top(transition->past, &transition->to));
    return preserve_below(&(struct preserver){transition, paths, parents, named}, NULL,
                          transition->from, transition->to);
}
