/* Finding the later edits that conflict with an undo. */
#include "history/internal.h"
#include "revision/scan.h"
#include "sys/xattrs.h"

struct finder {
    const struct passage *passage;
    struct past *past;
    struct ux_commit_result *result;
    GHashTable *found; /* by inode, what the revision found of the entries that it changed */

    /* By inode, the path of each directory that the revision left. */
    GHashTable *left;

    GHashTable *renewals;
};

/* One name: as the revision left it, as it found it, and as it is now. Any may be NULL. */
struct sighting {
    const char *path;
    struct tree_entry *left, *found, *now;

    /* The undo would remove it, along with a directory that the revision made. */
    bool is_going;
};

static int report(const struct finder *finder, const char *path, const char *reason)
{
    g_autofree char *shown = ux_path_between(finder->past->store->workspace, path);

    if (g_hash_table_add(finder->passage->edited, g_strdup(path)))
        ux_commit_result_add_conflict(finder->result, shown, reason, UX_CONFLICT_CHANGED);
    return 0;
}

/*
 * Whether SET has all xattrs of OTHER. Security labels are ignored, since the kernel assigns them.
 */
static bool has_xattrs_of(GBytes *set, GBytes *other)
{
    struct xattr same;

    for (struct xattr each = {0}; xattrs_next(other, &each);)
        if (!g_str_has_prefix(each.name, "security.") &&
            !(xattrs_find(set, each.name, &same) && same.size == each.size &&
              memcmp(same.value, each.value, each.size) == 0))
            return false;
    return true;
}

static bool has_same_metadata(const struct tree_entry *a, const struct tree_entry *b)
{
    return attr_same_access(&a->attr, &b->attr) && has_xattrs_of(a->xattrs, b->xattrs) &&
           has_xattrs_of(b->xattrs, a->xattrs);
}

/*
 * Whether the file is as the revision left it. An unsaved file may since have been copied, or given
 * a later mtime by a commit.
 */
static bool is_as_left(const struct finder *finder, const struct sighting *name)
{
    const struct attr *left = &name->left->attr, *now = &name->now->attr;

    if (!has_same_metadata(name->left, name->now))
        return false;
    if (name->left->keeping == KEEPING_SEEN && left->size == now->size &&
        revision_was_renewed(finder->renewals, left->mtime, now->mtime))
        return true;
    return S_ISDIR(now->mode) || past_has_same_bytes(finder->past, finder->passage->revision,
                                                     name->path, name->left, name->now);
}

static int check(const struct finder *finder, struct sighting name);

static int check_entries(const struct finder *finder, struct sighting directory)
{
    struct packs *packs = finder->past->archive->packs;
    const int r = tree_entry_load(packs, directory.left)
                      ?: tree_entry_load(packs, directory.found)
                             ?: tree_entry_load(packs, directory.now);

    if (r < 0)
        return contents_fail(r, directory.path ?: finder->past->store->workspace);
    g_autoptr(GPtrArray) names =
        tree_entry_names(directory.left, directory.is_going ? directory.now : directory.found);

    EACH (const char, name, names) {
        g_autofree char *path = overlay_join(finder->past->store->workspace, directory.path, name);
        const struct sighting each = {path, tree_entry_child(directory.left, name),
                                      tree_entry_child(directory.found, name),
                                      tree_entry_child(directory.now, name), directory.is_going};

        if (!tree_entry_exists(each.left) && tree_entry_exists(each.found) &&
            !tree_entry_is_directory(directory.now))
            report(finder, directory.path, "this directory is gone since");
        TRY(check(finder, each));
    }
    return 0;
}

/* For an inode that the revision only moved, or whose metadata it changed. */
static void check_metadata(const struct finder *finder, const struct sighting *name)
{
    if (has_same_metadata(name->left, name->found))
        return;
    if (!name->now)
        report(finder, name->path, "deleted or moved since");
    else if (!has_same_metadata(name->left, name->now))
        report(finder, name->path, "its metadata changed since");
}

/* A directory that the revision only moved goes back with whatever has happened in it since. */
static int check_directory(const struct finder *finder, struct sighting name)
{
    struct tree_entry *moved = g_hash_table_lookup(finder->found, name.left);
    const bool stays = name.left->is_partial || (name.found && name.found == moved);

    if (!stays && !tree_entry_is_directory(name.now))
        return name.now                  ? report(finder, name.path, "changed since")
               : name.is_going && !moved ? 0
                                         : report(finder, name.path, "deleted or moved since");
    name.is_going = !stays && !moved;
    name.found = name.is_going ? NULL : moved ?: name.found;
    if (name.found && base_commits(finder->past->base, name.path))
        check_metadata(finder, &name);
    else if (name.is_going && !has_same_metadata(name.left, name.now))
        report(finder, name.path, "changed since");
    return check_entries(finder, name);
}

/*
 * A directory that was made again since gets the old one's entries, unless the old one can move
 * back.
 */
static bool was_made_again(const struct finder *finder, const struct sighting *name)
{
    if (!tree_entry_is_directory(name->found) || !tree_entry_is_directory(name->now))
        return false;
    const char *moved = g_hash_table_lookup(finder->left, name->found);
    struct attr attr;

    return !moved || base_find(finder->past->base, moved, &attr, NULL) < 0 || !S_ISDIR(attr.mode);
}

static int check(const struct finder *finder, struct sighting name)
{
    name.now = tree_entry_exists(name.now) ? name.now : NULL;
    if (g_hash_table_contains(finder->passage->left, name.path) ||
        (!name.is_going && tree_entry_is_same(name.left, name.found)))
        return 0;
    if (!tree_entry_exists(name.left)) {
        if (!name.now)
            return 0;
        if (was_made_again(finder, &name))
            return check_entries(finder, name);
        report(finder, name.path,
               name.is_going ? "added since, in a directory that would go" : "added since");
        return name.is_going ? check_entries(finder, name) : 0;
    }
    if (S_ISDIR(name.left->attr.mode))
        return check_directory(finder, name);
    if (tree_entry_exists(name.found) && tree_entry_is_same_inode(name.left, name.found))
        check_metadata(finder, &name);
    else if (!name.now && (!name.is_going || g_hash_table_contains(finder->found, name.left)))
        report(finder, name.path, "deleted or moved since");
    else if (name.now && !is_as_left(finder, &name))
        report(finder, name.path, "changed since");
    return 0;
}

static int note_inodes(void *context, const char *path, struct tree_entry *left,
                       struct tree_entry *found)
{
    const struct finder *finder = context;

    if (tree_entry_exists(found))
        g_hash_table_add(finder->found, found);
    if (tree_entry_is_directory(left))
        g_hash_table_insert(finder->left, left, g_strdup(path));
    return 0;
}

int edits_find(const struct passage *passage, struct ux_commit_result *result)
{
    struct past *past = passage->past;
    struct scan scan = {past->base, past->archive->packs, .is_guided = true};
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL), left = tree_entry_table_new(g_free),
                          renewals = NULL;
    OWNED(tree_entry) now = NULL;

    TRY(revision_renewals(past->store, passage->revision, &renewals));
    struct finder finder = {passage, past, result, found, left, renewals};

    TRY(passage_walk(passage, note_inodes, &finder));
    TRY(scan_workspace(&scan, passage->from, &now));
    return check_entries(&finder, (struct sighting){NULL, passage->from, passage->to, now});
}
