/* Finding the later edits that conflict with an undo. */
#include "history/internal.h"
#include "revision/scan.h"
#include "sys/xattrs.h"

struct finder {
    const struct transition *transition;
    struct past *past;
    struct ux_commit_result *result;
    GHashTable *found; /* by inode, what the revision found of the entries that it changed */

    /* By inode, the path of each directory that the revision left. */
    GHashTable *left;

    GHashTable *renewals;
};

/* One name: as the revision left it, as it found it, and as it is now. Any may be NULL. */
struct sides {
    const char *path;
    struct tree_entry *left, *found, *now;

    /* The undo would remove it, along with a directory that the revision made. */
    bool would_go;
};

static int report(const struct finder *finder, const char *path, const char *reason)
{
    g_autofree char *shown = ux_path_between(finder->past->workspace, path);

    if (g_hash_table_add(finder->transition->edited, g_strdup(path)))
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
static bool is_as_left(const struct finder *finder, const struct sides *name)
{
    const struct attr *left = &name->left->attr, *now = &name->now->attr;

    if (!has_same_metadata(name->left, name->now))
        return false;
    if (name->left->storage == STORAGE_UNSAVED && left->size == now->size &&
        revision_was_renewed(finder->renewals, left->mtime, now->mtime))
        return true;
    return S_ISDIR(now->mode) || past_has_same_bytes(finder->past, finder->transition->revision,
                                                     name->path, name->left, name->now);
}

static int check(const struct finder *finder, struct sides name);

static int check_entries(const struct finder *finder, struct sides directory)
{
    struct packs *packs = finder->past->archive->packs;
    const char *where = directory.path ?: finder->past->workspace;

    TRY(contents_check(tree_entry_load_both(packs, directory.left, directory.found), where));
    TRY(contents_check(tree_entry_load(packs, directory.now), where));
    g_autoptr(GPtrArray) names =
        tree_entry_names(directory.left, directory.would_go ? directory.now : directory.found);

    EACH (const char, name, names) {
        g_autofree char *path = overlay_join(finder->past->workspace, directory.path, name);
        const struct sides each = {path, tree_entry_child(directory.left, name),
                                   tree_entry_child(directory.found, name),
                                   tree_entry_child(directory.now, name), directory.would_go};

        if (!tree_entry_exists(each.left) && tree_entry_exists(each.found) &&
            !tree_entry_is_directory(directory.now))
            report(finder, directory.path, "this directory is gone since");
        TRY(check(finder, each));
    }
    return 0;
}

/* For an inode that the revision only moved, or whose metadata it changed. */
static void check_metadata(const struct finder *finder, const struct sides *name)
{
    if (has_same_metadata(name->left, name->found))
        return;
    if (!name->now)
        report(finder, name->path, "deleted or moved since");
    else if (!has_same_metadata(name->left, name->now))
        report(finder, name->path, "its metadata changed since");
}

/* A directory that the revision only moved goes back with whatever has happened in it since. */
static int check_directory(const struct finder *finder, struct sides name)
{
    struct tree_entry *moved = g_hash_table_lookup(finder->found, name.left);
    const bool stays = name.left->is_partial || (name.found && name.found == moved);

    if (!stays && !tree_entry_is_directory(name.now))
        return name.now                  ? report(finder, name.path, "changed since")
               : name.would_go && !moved ? 0
                                         : report(finder, name.path, "deleted or moved since");
    name.would_go = !stays && !moved;
    name.found = name.would_go ? NULL : moved ?: name.found;
    if (name.found && base_commits(finder->past->base, name.path))
        check_metadata(finder, &name);
    else if (name.would_go && !has_same_metadata(name.left, name.now))
        report(finder, name.path, "changed since");
    return check_entries(finder, name);
}

/*
 * A directory that was made again since gets the old one's entries, unless the old one can move
 * back.
 */
static bool was_made_again(const struct finder *finder, const struct sides *name)
{
    if (!tree_entry_is_directory(name->found) || !tree_entry_is_directory(name->now))
        return false;
    const char *moved = g_hash_table_lookup(finder->left, name->found);
    struct attr attr;

    return !moved || base_find(finder->past->base, moved, &attr, NULL) < 0 || !S_ISDIR(attr.mode);
}

static int check(const struct finder *finder, struct sides name)
{
    name.now = tree_entry_exists(name.now) ? name.now : NULL;
    if (g_hash_table_contains(finder->transition->untouched, name.path) ||
        (!name.would_go && tree_entry_is_same(name.left, name.found)))
        return 0;
    if (!tree_entry_exists(name.left)) {
        if (!name.now)
            return 0;
        if (was_made_again(finder, &name))
            return check_entries(finder, name);
        report(finder, name.path,
               name.would_go ? "added since, in a directory that would go" : "added since");
        return name.would_go ? check_entries(finder, name) : 0;
    }
    if (S_ISDIR(name.left->attr.mode))
        return check_directory(finder, name);
    if (tree_entry_exists(name.found) && tree_entry_is_same_inode(name.left, name.found))
        check_metadata(finder, &name);
    else if (!name.now && (!name.would_go || g_hash_table_contains(finder->found, name.left)))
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

int edits_find(const struct transition *transition, struct ux_commit_result *result)
{
    struct past *past = transition->past;
    struct scan scan = {past->base, past->archive->packs, .is_guided = true};
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL), left = tree_entry_table_new(g_free),
                          renewals = NULL;
    OWNED(tree_entry) now = NULL;

    TRY(revision_renewals(past->store, transition->revision, &renewals));
    struct finder finder = {transition, past, result, found, left, renewals};

    TRY(past_walk(transition, note_inodes, &finder));
    TRY(scan_workspace(&scan, transition->from, &now));
    return check_entries(&finder, (struct sides){NULL, transition->from, transition->to, now});
}
