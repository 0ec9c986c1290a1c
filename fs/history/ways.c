/*
 * The directories above the paths that a reversal selects or leaves alone. A directory that the old
 * tree lacks would otherwise be removed as a whole, with files that the user did not ask for.
 */
#include "history/internal.h"

/* Counts PATH among the chosen entries of its directory, and chooses the directory once all are. */
static int count_chosen(const struct passage *passage, const char *path, GHashTable *paths,
                        GHashTable *counts)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct tree_entry *entry, *from, *to;

    TRY(passage_find(passage, passage->from, path, &entry));
    TRY(passage_find(passage, passage->from, above, &from));
    TRY(passage_find(passage, passage->to, above, &to));
    if (!entry || !from || from->is_partial || tree_entry_is_directory(to))
        return 0;
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, from)) + 1;

    g_hash_table_insert(counts, from, GINT_TO_POINTER(count));
    if (count < g_tree_nnodes(from->children) || !g_hash_table_add(paths, g_strdup(above)))
        return 0;
    return count_chosen(passage, above, paths, counts);
}

int ways_add_emptied(const struct passage *passage, GHashTable *paths)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) given = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(paths, NULL);

    for (const char **path = keys; *path; path++)
        g_ptr_array_add(given, g_strdup(*path));
    EACH (const char, path, given)
        TRY(count_chosen(passage, path, paths, counts));
    return 0;
}

struct pinner {
    const struct passage *passage;
    GHashTable *paths;
    GHashTable *ways; /* the set of the directories above `paths` */
    const char *const *named;
};

/*
 * Makes DIRECTORY partial, so that it is neither moved nor removed. It still records which names of
 * OTHER it lacks.
 */
static void pin(struct tree_entry *directory, const struct tree_entry *other)
{
    if (directory->is_partial)
        return;
    directory->is_partial = true;
    EACH_CHILD (name, child, other)
        if (!tree_entry_child(directory, name))
            tree_entry_set_child(directory, name, tree_entry_new_absent());
}

static struct tree_entry *new_empty(const struct tree_entry *directory)
{
    struct tree_entry *empty = tree_entry_new(&directory->attr, directory->volume);

    empty->xattrs = directory->xattrs ? g_bytes_ref(directory->xattrs) : NULL;
    return empty;
}

static bool is_named(const struct pinner *pinner, const char *path)
{
    return !pinner->named || !*pinner->named || ux_path_within_any(path, pinner->named);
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
static int pin_below(const struct pinner *pinner, const char *path, struct tree_entry *from,
                     struct tree_entry *to)
{
    const struct past *past = pinner->passage->past;
    g_autoptr(GPtrArray) names = tree_entry_names(from, NULL);

    EACH (const char, name, names) {
        g_autofree char *below = overlay_join(past->store->workspace, path, name);
        struct tree_entry *now = tree_entry_child(from, name), *old = tree_entry_child(to, name);

        if (!tree_entry_is_directory(now) || !g_hash_table_contains(pinner->ways, below) ||
            g_hash_table_contains(pinner->paths, below) || (!old && to->is_partial) ||
            (old && old->keeping == KEEPING_UNKNOWN))
            continue;
        const int r = tree_entry_load(past->archive->packs, now)
                          ?: tree_entry_load(past->archive->packs, old);

        if (r < 0)
            return contents_fail(r, below);
        const bool stays = tree_entry_is_directory(old) && tree_entry_is_same_inode(now, old);

        old = tree_entry_is_directory(old) ? tree_entry_copy(old) : new_empty(now);
        now = tree_entry_copy(now);
        tree_entry_set_child(to, name, old);
        tree_entry_set_child(from, name, now);
        if (!is_named(pinner, below))
            take_access(old, now);
        if (!stays) {
            pin(old, now);
            pin(now, old);
        }
        TRY(pin_below(pinner, below, now, old));
    }
    return 0;
}

static int unshare_top(const struct passage *passage, struct tree_entry **top)
{
    const int r = tree_entry_load(passage->past->archive->packs, *top);

    if (r < 0)
        return contents_fail(r, passage->past->store->workspace);
    OWNED(tree_entry) shared = g_steal_pointer(top);

    *top = tree_entry_copy(shared);
    return 0;
}

int ways_pin(struct passage *passage, GHashTable *paths, const char *const *named)
{
    g_autoptr(GHashTable) ways = tree_names_new();
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(paths, NULL);

    for (const char **path = keys; *path; path++)
        for (char *above = g_path_get_dirname(*path); g_hash_table_add(ways, above);)
            above = g_path_get_dirname(above);
    TRY(unshare_top(passage, &passage->from));
    TRY(unshare_top(passage, &passage->to));
    return pin_below(&(struct pinner){passage, paths, ways, named}, NULL, passage->from,
                     passage->to);
}
