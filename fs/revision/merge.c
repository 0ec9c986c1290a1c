#include "revision/merge.h"

#include "revision/overlay.h"
#include "sys/xattrs.h"
#include "ux/error.h"

static struct tree_entry *new_like(const struct tree_entry *facts)
{
    struct tree_entry *entry = tree_entry_new(&facts->attr, facts->volume);

    entry->xattrs = facts->xattrs ? g_bytes_ref(facts->xattrs) : NULL;
    return entry;
}

static struct tree_entry *as_directory(struct tree_entry *entry)
{
    return tree_entry_is_directory(entry) && entry->keeping != KEEPING_UNKNOWN ? entry : NULL;
}

static bool is_listed(struct tree_entry *scanned)
{
    return as_directory(scanned) && !scanned->is_unsure && !scanned->is_partial;
}

struct refiner {
    struct packs *packs;
    GHashTable *departed; /* by inode, the directories that are no longer at their paths */
};

static int find_departed(const struct refiner *refiner, struct tree_entry *previous,
                         struct tree_entry *scanned)
{
    if (!as_directory(previous))
        return 0;
    if (!scanned || !tree_entry_is_same_inode(previous, scanned)) {
        g_hash_table_add(refiner->departed, previous);
        scanned = NULL;
    } else if (scanned->keeping != KEEPING_NONE) {
        return 0;
    }
    TRY(tree_entry_load(refiner->packs, previous));
    EACH_CHILD (name, child, previous)
        if (!scanned || is_listed(scanned) || tree_entry_child(scanned, name))
            TRY(find_departed(refiner, child, tree_entry_child(scanned, name)));
    return 0;
}

static int refine(const struct refiner *refiner, struct tree_entry *previous,
                  struct tree_entry *scanned, struct tree_entry **ret)
{
    if (!tree_entry_is_directory(scanned) || scanned->keeping == KEEPING_OBJECT) {
        *ret = scanned ? tree_entry_inherit(scanned, previous) : tree_entry_ref(previous);
        return 0;
    }
    const bool is_whole = is_listed(scanned);

    previous = g_hash_table_lookup(refiner->departed, scanned) ?: as_directory(previous);
    const bool is_same = previous && tree_entry_is_same_inode(previous, scanned);

    if (is_same && !is_whole && g_tree_nnodes(scanned->children) == 0) {
        *ret = tree_entry_ref(previous);
        return 0;
    }
    OWNED(tree_entry) refined = new_like(scanned);

    if (is_same && !is_whole && !refined->xattrs && previous->xattrs)
        refined->xattrs = g_bytes_ref(previous->xattrs);
    refined->is_partial = scanned->is_partial || (!is_whole && is_same && previous->is_partial);
    refined->is_unsure = !is_whole && !refined->is_partial && (!is_same || previous->is_unsure);
    TRY(tree_entry_load(refiner->packs, previous));
    g_autoptr(GPtrArray) names = tree_entry_names(scanned, is_same && !is_whole ? previous : NULL);

    EACH (const char, name, names) {
        struct tree_entry *child;

        TRY(refine(refiner, tree_entry_child(previous, name), tree_entry_child(scanned, name),
                   &child));
        tree_entry_set_child(refined, name, child);
    }
    *ret = g_steal_pointer(&refined);
    return 0;
}

int merge_find_departed(struct packs *packs, struct tree_entry *previous,
                        const struct versions *versions, GHashTable *departed)
{
    TRY(tree_entry_load(packs, previous));
    TRY(tree_entry_load(packs, versions->quick_scan));
    struct tree_entry *scanned = tree_entry_child(versions->quick_scan, TREE_WORKSPACE);

    return scanned ? find_departed(&(struct refiner){packs, departed},
                                   tree_entry_child(previous, TREE_WORKSPACE), scanned)
                   : 0;
}

int merge_expect(struct packs *packs, struct tree_entry *previous, const struct versions *versions,
                 GHashTable *departed, struct tree_entry **ret)
{
    struct tree_entry *workspace;

    TRY(refine(&(struct refiner){packs, departed}, tree_entry_child(previous, TREE_WORKSPACE),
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
struct views {
    struct tree_entry *expected, *seen, *left, *scanned;

    /* The quick scan reached this name, so the expected entry is up to date. */
    bool is_vouched;
};

static struct views views_below(struct views directory, const char *name)
{
    struct tree_entry *scanned = tree_entry_child(directory.scanned, name);

    return (struct views){
        tree_entry_child(directory.expected, name), tree_entry_child(directory.seen, name),
        tree_entry_child(directory.left, name), scanned,
        directory.is_vouched && !(scanned && scanned->keeping == KEEPING_UNKNOWN)};
}

static bool is_late(const struct merger *merger, const struct tree_entry *seen)
{
    return seen->attr.ctime > merger->until;
}

static struct tree_entry *new_unknown(const struct tree_entry *like)
{
    struct tree_entry *entry = tree_entry_new(&like->attr, like->volume);

    tree_entry_set_keeping(entry, KEEPING_UNKNOWN, NULL, 0);
    entry->id = (struct digest){0};
    return entry;
}

/* Works out an entry without the full scan, which was too late to show it. */
static int recall(const struct merger *merger, struct views name, struct tree_entry **ret)
{
    struct tree_entry *expected = name.expected;

    if (!tree_entry_exists(expected) || expected->is_partial ||
        (name.left && !name.left->is_partial) || (name.is_vouched && !as_directory(name.scanned))) {
        *ret = tree_entry_ref(expected && !name.left && !tree_entry_is_directory(expected)
                                  ? g_hash_table_lookup(merger->left, expected) ?: expected
                                  : expected);
        return 0;
    }
    if (!as_directory(expected) || !(name.is_vouched || name.left)) {
        *ret = new_unknown(expected);
        return 0;
    }
    TRY(tree_entry_load(merger->packs, expected));
    OWNED(tree_entry) recalled = tree_entry_copy(expected);

    recalled->is_unsure |= !name.is_vouched;
    EACH_CHILD (child_name, unused, expected) {
        struct tree_entry *child;

        TRY(recall(merger, views_below(name, child_name), &child));
        tree_entry_set_child(recalled, child_name, child);
    }
    *ret = g_steal_pointer(&recalled);
    return 0;
}

/* A file that a later revision displaced counts as unsaved here, since that revision packs it. */
static struct tree_entry *adopt(struct tree_entry *seen, struct tree_entry *known)
{
    if (seen->keeping != KEEPING_FILE)
        return tree_entry_inherit(seen, known);
    OWNED(tree_entry) copy = tree_entry_copy(seen);

    tree_entry_set_keeping(copy, KEEPING_SEEN, NULL, 0);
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
    if (!known || known->keeping == KEEPING_UNKNOWN || !tree_entry_is_same_inode(seen, known) ||
        !attr_same_identity(&seen->attr, &known->attr) ||
        !xattrs_equal(seen->xattrs, known->xattrs))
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

static int merge_directory(const struct merger *merger, struct views directory,
                           struct tree_entry **ret);

/* Whether the scanned directory is the one that the revision left, even if it has changed since. */
static bool has_stayed(const struct merger *merger, struct views name, struct listing listing)
{
    if (listing.is_current || !is_late(merger, name.seen) ||
        (merger->has_only_mtimes && name.left && !name.is_vouched))
        return true;
    if (tree_entry_exists(name.expected) || listing.is_exact)
        return name.expected && tree_entry_is_same_inode(name.expected, name.seen);
    return name.seen->attr.btime <= merger->until;
}

static int merge_name(const struct merger *merger, struct views name, struct listing listing,
                      struct tree_entry **ret)
{
    struct tree_entry *seen = tree_entry_exists(name.seen) ? name.seen : NULL;

    *ret = NULL;
    if (name.left && (!name.left->is_partial || !tree_entry_is_directory(seen)))
        return recall(merger, name, ret);
    if (!seen)
        return listing.is_current ? 0 : recall(merger, name, ret);
    if (tree_entry_is_directory(seen) && has_stayed(merger, name, listing))
        return merge_directory(merger, name, ret);
    struct tree_entry *known = g_hash_table_lookup(merger->left, seen) ?: name.expected;

    if (!is_late(merger, seen)) {
        *ret = adopt(seen, known);
        return 0;
    }
    if (name.is_vouched && (listing.is_exact || tree_entry_exists(name.expected)))
        return recall(merger, name, ret);
    if (merger->has_only_mtimes && listing.is_current && seen->attr.mtime <= merger->until)
        *ret = known && known->keeping != KEEPING_UNKNOWN &&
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

static bool has_same_facts(const struct tree_entry *a, const struct tree_entry *b)
{
    return tree_entry_is_same_inode(a, b) && attr_same_access(&a->attr, &b->attr) &&
           a->attr.mtime == b->attr.mtime && a->attr.ctime <= b->attr.ctime &&
           a->is_unsure == b->is_unsure && xattrs_equal(a->xattrs, b->xattrs);
}

/*
 * The mtime counts as well as the ctime, since a commit restores the mtime of a directory in which
 * it had its workdir.
 */
static struct listing judge_listing(const struct merger *merger, struct views directory)
{
    const struct tree_entry *expected = directory.expected, *seen = directory.seen;
    const bool is_exact =
        directory.is_vouched && expected && !expected->is_partial && !expected->is_unsure;
    const bool seems_current = !seen->is_unsure && seen->attr.mtime <= merger->until &&
                               (directory.left || merger->has_only_mtimes);
    const bool is_current = (!seen->is_unsure && !is_late(merger, seen)) ||
                            (seems_current && !is_exact && merger->has_only_mtimes);

    return (struct listing){is_exact, is_current,
                            !is_exact && !is_current && !seems_current && !seen->is_partial};
}

static int merge_directory(const struct merger *merger, struct views directory,
                           struct tree_entry **ret)
{
    struct tree_entry *expected = directory.expected = as_directory(directory.expected);

    if (expected && (directory.seen->is_partial || tree_entry_is_same(expected, directory.seen))) {
        *ret = tree_entry_ref(expected);
        return 0;
    }
    const struct listing listing = judge_listing(merger, directory);
    OWNED(tree_entry)
    merged = new_like(directory.left
                          ?: expected && is_late(merger, directory.seen) ? expected
                                                                         : directory.seen);

    merged->is_partial = directory.seen->is_partial;
    merged->is_unsure = listing.is_unsure;
    TRY(tree_entry_load(merger->packs, expected));
    TRY(tree_entry_load(merger->packs, directory.seen));
    TRY(tree_entry_load(merger->packs, directory.left));
    g_autoptr(GPtrArray) names =
        tree_entry_names(expected, merged->is_partial ? NULL : directory.seen);
    bool is_as_expected = expected && !expected->is_partial && has_same_facts(merged, expected);

    EACH (const char, name, names) {
        const struct views each = views_below(directory, name);
        struct tree_entry *child;

        TRY(merge_name(merger, each, listing, &child));
        is_as_expected &= child == each.expected;
        tree_entry_set_child(merged, name, child);
    }
    *ret = tree_entry_ref(is_as_expected ? expected : merged);
    return 0;
}

int merge_state(struct packs *packs, const struct versions *versions, struct tree_entry *expected,
                struct tree_entry *seen, int64_t until, GHashTable *later, struct tree_entry **ret)
{
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL), left = tree_entry_table_new(NULL);
    struct merger merger = {packs, until, versions->begun == 0, found, left, later};
    const struct views top = {expected, seen, versions->after, versions->quick_scan,
                              versions->quick_scan};
    struct tree_entry *workspace;

    TRY(versions_index_files(packs, versions->before, found));
    TRY(versions_index_files(packs, versions->after, left));
    TRY(tree_entry_load(packs, seen));
    TRY(tree_entry_load(packs, expected));
    const struct views root = views_below(top, TREE_WORKSPACE);

    merger.has_only_mtimes |= root.seen && root.seen->attr.btime > until;
    TRY(merge_name(&merger, root, (struct listing){0}, &workspace));
    *ret = tree_entry_copy(expected);
    tree_entry_set_child(*ret, TREE_WORKSPACE, workspace);
    return 0;
}
