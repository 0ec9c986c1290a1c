#include "revision/state_merge.h"

#include "revision/overlay.h"

static struct tree_entry *as_directory(struct tree_entry *entry)
{
    return tree_entry_is_directory(entry) && entry->storage != STORAGE_UNKNOWN ? entry : NULL;
}

static bool is_listed(struct tree_entry *quick)
{
    return as_directory(quick) && !quick->is_unsure && !quick->is_partial;
}

/* DEPARTED gains, by inode, the directories that are no longer at their paths. */
static int find_departed(struct packs *packs, GHashTable *departed, struct tree_entry *previous,
                         struct tree_entry *quick)
{
    if (!as_directory(previous))
        return 0;
    if (!quick || !tree_entry_is_same_inode(previous, quick)) {
        g_hash_table_add(departed, previous);
        quick = NULL;
    } else if (quick->storage != STORAGE_NONE) {
        return 0;
    }
    TRY(tree_entry_load(packs, previous));
    EACH_CHILD (name, child, previous)
        if (!quick || is_listed(quick) || tree_entry_child(quick, name))
            TRY(find_departed(packs, departed, child, tree_entry_child(quick, name)));
    return 0;
}

static int refine(struct packs *packs, GHashTable *departed, struct tree_entry *previous,
                  struct tree_entry *quick, struct tree_entry **ret)
{
    if (!tree_entry_is_directory(quick) || quick->storage == STORAGE_OBJECT) {
        *ret = quick ? tree_entry_inherit(quick, previous) : tree_entry_ref(previous);
        return 0;
    }
    const bool is_whole = is_listed(quick);

    previous = g_hash_table_lookup(departed, quick) ?: as_directory(previous);
    const bool is_same = previous && tree_entry_is_same_inode(previous, quick);

    if (is_same && !is_whole && g_tree_nnodes(quick->children) == 0) {
        *ret = tree_entry_ref(previous);
        return 0;
    }
    OWNED(tree_entry) refined = tree_entry_new_like(quick);

    if (is_same && !is_whole && !refined->xattrs && previous->xattrs)
        refined->xattrs = g_bytes_ref(previous->xattrs);
    refined->is_partial = quick->is_partial || (!is_whole && is_same && previous->is_partial);
    refined->is_unsure = !is_whole && !refined->is_partial && (!is_same || previous->is_unsure);
    TRY(tree_entry_load(packs, previous));
    g_autoptr(GPtrArray) names = tree_entry_names(quick, is_same && !is_whole ? previous : NULL);

    EACH (const char, name, names) {
        struct tree_entry *child;

        TRY(refine(packs, departed, tree_entry_child(previous, name), tree_entry_child(quick, name),
                   &child));
        tree_entry_set_child(refined, name, child);
    }
    *ret = g_steal_pointer(&refined);
    return 0;
}

int state_merge_find_departed(struct packs *packs, struct tree_entry *previous,
                              const struct versions *versions, GHashTable *departed)
{
    TRY(tree_entry_load_both(packs, previous, versions->quick_scan));
    struct tree_entry *old = tree_entry_child(previous, TREE_WORKSPACE);
    struct tree_entry *quick = tree_entry_child(versions->quick_scan, TREE_WORKSPACE);

    return quick ? find_departed(packs, departed, old, quick) : 0;
}

int state_merge_expect(struct packs *packs, struct tree_entry *previous,
                       const struct versions *versions, GHashTable *departed,
                       struct tree_entry **ret)
{
    struct tree_entry *workspace;

    TRY(refine(packs, departed, tree_entry_child(previous, TREE_WORKSPACE),
               tree_entry_child(versions->quick_scan, TREE_WORKSPACE), &workspace));
    OWNED(tree_entry) found = previous ? tree_entry_copy(previous) : tree_entry_new_top();

    tree_entry_set_child(found, TREE_WORKSPACE, workspace);
    return overlay_trees(packs, found, versions->after, ret);
}

struct merger {
    struct packs *packs;
    int64_t until;

    /* Ctimes mean nothing: the workspace is a later copy, or format 1 made the revision. */
    bool has_only_mtimes;

    /* The files that the revision found and left, by inode, since each may have other names. */
    GHashTable *found, *left;

    GHashTable *later; /* the files of later revisions, by inode */
};

/*
 * One name in each tree: the expected state, the full scan, what the revision left, and the quick
 * scan. Any of them may be NULL.
 */
struct sides {
    struct tree_entry *expected, *seen, *left, *quick;

    /* The quick scan reached this name, so the expected entry is up to date. */
    bool is_covered;
};

static struct sides sides_below(struct sides directory, const char *name)
{
    struct tree_entry *quick = tree_entry_child(directory.quick, name);

    return (struct sides){tree_entry_child(directory.expected, name),
                          tree_entry_child(directory.seen, name),
                          tree_entry_child(directory.left, name), quick,
                          directory.is_covered && !(quick && quick->storage == STORAGE_UNKNOWN)};
}

static bool is_late(const struct merger *merger, const struct tree_entry *seen)
{
    return seen->attr.ctime > merger->until;
}

static struct tree_entry *new_unknown(const struct tree_entry *like)
{
    struct tree_entry *entry = tree_entry_new(&like->attr, like->volume);

    tree_entry_set_storage(entry, STORAGE_UNKNOWN, NULL, 0);
    entry->id = (struct digest){0};
    return entry;
}

/* Works out an entry without the full scan, which was too late to show it. */
static int use_expected(const struct merger *merger, struct sides name, struct tree_entry **ret)
{
    struct tree_entry *expected = name.expected;

    if (!tree_entry_exists(expected) || expected->is_partial ||
        (name.left && !name.left->is_partial) || (name.is_covered && !as_directory(name.quick))) {
        *ret = tree_entry_ref(expected && !name.left && !tree_entry_is_directory(expected)
                                  ? g_hash_table_lookup(merger->left, expected) ?: expected
                                  : expected);
        return 0;
    }
    if (!as_directory(expected) || !(name.is_covered || name.left)) {
        *ret = new_unknown(expected);
        return 0;
    }
    TRY(tree_entry_load(merger->packs, expected));
    OWNED(tree_entry) copy = tree_entry_copy(expected);

    copy->is_unsure |= !name.is_covered;
    EACH_CHILD (child_name, unused, expected) {
        struct tree_entry *child;

        TRY(use_expected(merger, sides_below(name, child_name), &child));
        tree_entry_set_child(copy, child_name, child);
    }
    *ret = g_steal_pointer(&copy);
    return 0;
}

/* A file that a later revision displaced counts as unsaved here, since that revision packs it. */
static struct tree_entry *adopt(struct tree_entry *seen, struct tree_entry *known)
{
    if (seen->storage != STORAGE_FILE)
        return tree_entry_inherit(seen, known);
    OWNED(tree_entry) copy = tree_entry_copy(seen);

    tree_entry_set_storage(copy, STORAGE_UNSAVED, NULL, 0);
    return tree_entry_inherit(copy, known);
}

/* Whether a commit only added or removed a name of the file, which changed its ctime and nlink. */
static bool is_only_relinked(const struct merger *merger, const struct tree_entry *seen,
                             const struct tree_entry *known)
{
    const struct tree_entry *found = g_hash_table_lookup(merger->found, seen);
    const bool is_later = g_hash_table_contains(merger->later, seen);

    if (!found && !is_later && !g_hash_table_contains(merger->left, seen))
        return false;
    known = known ?: found;
    if (!known || known->storage == STORAGE_UNKNOWN || !tree_entry_is_same_inode(seen, known) ||
        !attr_same_identity(&seen->attr, &known->attr) ||
        !ux_bytes_equal(seen->xattrs, known->xattrs))
        return false;
    /* Taking a later revision back restores the link count, but not the ctime. */
    return seen->attr.nlink != known->attr.nlink || (is_later && seen->attr.nlink > 1);
}

/* How far the listings of a directory can be trusted. */
struct listing {
    bool is_exact;   /* the expected names are the right ones */
    bool is_current; /* the names in the full scan are the right ones */
    bool is_unsure;  /* the result may lack some names, and is marked so */
};

static int merge_directory(const struct merger *merger, struct sides directory,
                           struct tree_entry **ret);

/* Whether the scanned directory is the one that the revision left, even if it has changed since. */
static bool has_stayed(const struct merger *merger, struct sides name, struct listing listing)
{
    if (listing.is_current || !is_late(merger, name.seen) ||
        (merger->has_only_mtimes && name.left && !name.is_covered))
        return true;
    if (tree_entry_exists(name.expected) || listing.is_exact)
        return name.expected && tree_entry_is_same_inode(name.expected, name.seen);
    return name.seen->attr.btime <= merger->until;
}

static int merge_name(const struct merger *merger, struct sides name, struct listing listing,
                      struct tree_entry **ret)
{
    struct tree_entry *seen = tree_entry_exists(name.seen) ? name.seen : NULL;

    *ret = NULL;
    if (name.left && (!name.left->is_partial || !tree_entry_is_directory(seen)))
        return use_expected(merger, name, ret);
    if (!seen)
        return listing.is_current ? 0 : use_expected(merger, name, ret);
    if (tree_entry_is_directory(seen) && has_stayed(merger, name, listing))
        return merge_directory(merger, name, ret);
    struct tree_entry *known = g_hash_table_lookup(merger->left, seen) ?: name.expected;

    if (!is_late(merger, seen)) {
        *ret = adopt(seen, known);
        return 0;
    }
    if (name.is_covered && (listing.is_exact || tree_entry_exists(name.expected)))
        return use_expected(merger, name, ret);
    if (merger->has_only_mtimes && listing.is_current && seen->attr.mtime <= merger->until)
        *ret = known && known->storage != STORAGE_UNKNOWN &&
                       attr_same_identity(&known->attr, &seen->attr)
                   ? tree_entry_ref(known)
                   : adopt(seen, known);
    else if (!tree_entry_is_directory(seen) && (listing.is_current || name.expected) &&
             is_only_relinked(merger, seen, known))
        *ret = adopt(seen, known);
    else if (name.expected || !listing.is_unsure || seen->attr.btime <= merger->until)
        *ret = new_unknown(seen);
    return 0;
}

static bool has_same_metadata(const struct tree_entry *a, const struct tree_entry *b)
{
    return tree_entry_is_same_inode(a, b) && attr_same_access(&a->attr, &b->attr) &&
           a->attr.mtime == b->attr.mtime && a->attr.ctime <= b->attr.ctime &&
           a->is_unsure == b->is_unsure && ux_bytes_equal(a->xattrs, b->xattrs);
}

/*
 * The mtime counts as well as the ctime, since a commit restores the mtime of a directory in which
 * it had its workdir.
 */
static struct listing assess_listing(const struct merger *merger, struct sides directory)
{
    const struct tree_entry *expected = directory.expected, *seen = directory.seen;
    const bool is_exact =
        directory.is_covered && expected && !expected->is_partial && !expected->is_unsure;
    const bool seems_current = !seen->is_unsure && seen->attr.mtime <= merger->until &&
                               (directory.left || merger->has_only_mtimes);
    const bool is_current = (!seen->is_unsure && !is_late(merger, seen)) ||
                            (seems_current && !is_exact && merger->has_only_mtimes);

    return (struct listing){is_exact, is_current,
                            !is_exact && !is_current && !seems_current && !seen->is_partial};
}

static int merge_directory(const struct merger *merger, struct sides directory,
                           struct tree_entry **ret)
{
    struct tree_entry *expected = directory.expected = as_directory(directory.expected);

    if (expected && (directory.seen->is_partial || tree_entry_is_same(expected, directory.seen))) {
        *ret = tree_entry_ref(expected);
        return 0;
    }
    const struct listing listing = assess_listing(merger, directory);
    const struct tree_entry *model =
        expected && is_late(merger, directory.seen) ? expected : directory.seen;
    OWNED(tree_entry) merged = tree_entry_new_like(directory.left ?: model);

    merged->is_partial = directory.seen->is_partial;
    merged->is_unsure = listing.is_unsure;
    TRY(tree_entry_load_both(merger->packs, expected, directory.seen));
    TRY(tree_entry_load(merger->packs, directory.left));
    g_autoptr(GPtrArray) names =
        tree_entry_names(expected, merged->is_partial ? NULL : directory.seen);
    bool is_as_expected = expected && !expected->is_partial && has_same_metadata(merged, expected);

    EACH (const char, name, names) {
        const struct sides each = sides_below(directory, name);
        struct tree_entry *child;

        TRY(merge_name(merger, each, listing, &child));
        is_as_expected &= child == each.expected;
        tree_entry_set_child(merged, name, child);
    }
    *ret = tree_entry_ref(is_as_expected ? expected : merged);
    return 0;
}

int state_merge_scan(struct packs *packs, const struct versions *versions,
                     struct tree_entry *expected, struct tree_entry *seen, int64_t until,
                     GHashTable *later, struct tree_entry **ret)
{
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL), left = tree_entry_table_new(NULL);
    struct merger merger = {packs, until, versions->begun == 0, found, left, later};
    const struct sides top = {expected, seen, versions->after, versions->quick_scan,
                              versions->quick_scan};
    struct tree_entry *workspace;

    TRY(versions_index_files(packs, versions->before, found));
    TRY(versions_index_files(packs, versions->after, left));
    TRY(tree_entry_load_both(packs, seen, expected));
    const struct sides root = sides_below(top, TREE_WORKSPACE);

    merger.has_only_mtimes |= root.seen && root.seen->attr.btime > until;
    TRY(merge_name(&merger, root, (struct listing){0}, &workspace));
    *ret = tree_entry_copy(expected);
    tree_entry_set_child(*ret, TREE_WORKSPACE, workspace);
    return 0;
}
