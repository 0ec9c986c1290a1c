/*
 * Working out the state that a revision left. It is the state before, with the revision laid over
 * it, and with the edits that were made outside in between. Those are found by a scan: of the
 * revision's snapshot, from its own moment, or else of the workspace some time later. In that case
 * ctimes tell which entries have changed again, and for those the last known version stands.
 */
#include "change/sqlite.h"
#include "revision/archive.h"
#include "revision/scan.h"
#include "revision/snapshots.h"
#include "sys/xattrs.h"

struct merger {
    struct packs *packs;
    int64_t until; /* what changed later than this is not part of the state */
};

/* One name, as it was expected to be, as it was seen, and as the revision left it. Any is NULL. */
struct triple {
    struct tree_entry *expected, *seen, *left;
};

static int merge_directory(const struct merger *merger, struct triple directory,
                           struct tree_entry **ret);

static struct tree_entry *new_unknown(const struct tree_entry *seen)
{
    struct tree_entry *entry = tree_entry_new(&seen->attr, seen->volume);

    tree_entry_set_keeping(entry, KEEPING_UNKNOWN, NULL, 0);
    entry->id = (struct digest){0};
    return entry;
}

static bool is_known(const struct tree_entry *directory)
{
    return tree_entry_is_directory(directory) && !directory->is_partial && !directory->is_unsure &&
           directory->keeping != KEEPING_UNKNOWN;
}

/*
 * A new link or mode changes a file's ctime too, and so does a restore from a backup. In a
 * directory whose names are as they were, and with nothing better to go by, its mtime decides.
 */
static bool is_only_touched(const struct merger *merger, struct triple name)
{
    return name.seen->attr.mtime <= merger->until &&
           !(name.expected && attr_same_identity(&name.expected->attr, &name.seen->attr));
}

/* What was at a name where SEEN has been written or made since. */
static struct tree_entry *guess(const struct merger *merger, struct triple name, bool was_listed)
{
    const struct attr *seen = &name.seen->attr;
    const bool is_newborn = !seen->btime || seen->btime > merger->until;

    if (tree_entry_exists(name.expected) &&
        (is_newborn || tree_entry_is_same_inode(name.expected, name.seen)))
        return tree_entry_ref(name.expected);
    return is_newborn && (was_listed || name.expected) ? NULL : new_unknown(name.seen);
}

/* A file that a later revision displaced is that revision's to pack. */
static struct tree_entry *adopt(struct triple name)
{
    if (name.seen->keeping != KEEPING_FILE)
        return scan_inherit(name.seen, name.expected);
    OWNED(tree_entry) seen = tree_entry_copy(name.seen);

    tree_entry_set_keeping(seen, KEEPING_SEEN, NULL, 0);
    return scan_inherit(seen, name.expected);
}

/* WAS_LISTED says that the expected directory is complete, and IS_CURRENT that the seen one has the
 * names that it had at the time. */
static int merge_name(const struct merger *merger, struct triple name, bool was_listed,
                      bool is_current, struct tree_entry **ret)
{
    const struct tree_entry *seen = tree_entry_exists(name.seen) ? name.seen : NULL;

    if (name.left && !tree_entry_is_directory(name.left))
        *ret = tree_entry_ref(name.left);
    else if (name.left && (!name.left->is_partial || !tree_entry_is_directory(seen)))
        *ret = tree_entry_ref(name.expected);
    else if (!seen)
        *ret = is_current ? NULL : tree_entry_ref(name.expected);
    else if (tree_entry_is_directory(seen) && (seen->attr.btime <= merger->until || name.left ||
                                               is_current || seen->attr.ctime <= merger->until))
        return merge_directory(merger, name, ret);
    else if (seen->attr.ctime <= merger->until || (is_current && is_only_touched(merger, name)))
        *ret = adopt(name);
    else
        *ret = guess(merger, name, was_listed);
    return 0;
}

static bool has_same_facts(const struct tree_entry *a, const struct tree_entry *b)
{
    return tree_entry_is_same_inode(a, b) && attr_same_access(&a->attr, &b->attr) &&
           a->attr.mtime == b->attr.mtime && a->attr.ctime <= b->attr.ctime &&
           a->is_unsure == b->is_unsure && xattrs_equal(a->xattrs, b->xattrs);
}

static struct tree_entry *begin_directory(const struct merger *merger, struct triple directory)
{
    const bool is_late = directory.seen->attr.ctime > merger->until;
    const struct tree_entry *facts = directory.left
                                         ?: is_late && directory.expected ? directory.expected
                                                                          : directory.seen;
    struct tree_entry *entry = tree_entry_new(&facts->attr, facts->volume);

    entry->xattrs = facts->xattrs ? g_bytes_ref(facts->xattrs) : NULL;
    return entry;
}

/*
 * A database and its log fit only if they are from one moment. The last known version of NAME does
 * not stand if another of those files has changed since that was known.
 */
static void doubt_database(struct tree_entry *merged, struct triple directory, const char *name)
{
    g_autofree char *main = sqlite_main_path(name);

    for (int i = SQLITE_MAIN; i <= SQLITE_JOURNAL; i++) {
        g_autofree char *other = g_strconcat(main, sqlite_suffixes[i], NULL);

        if (strcmp(other, name) != 0 &&
            tree_entry_child(merged, other) != tree_entry_child(directory.expected, other)) {
            tree_entry_set_child(merged, name,
                                 new_unknown(tree_entry_child(directory.seen, name)
                                                 ?: tree_entry_child(directory.expected, name)));
            return;
        }
    }
}

static bool is_guess(const struct merger *merger, struct triple name,
                     const struct tree_entry *chosen)
{
    if (name.left || chosen != name.expected)
        return false;
    return tree_entry_exists(name.seen)
               ? S_ISREG(name.seen->attr.mode) && name.seen->attr.ctime > merger->until
               : chosen && S_ISREG(chosen->attr.mode);
}

static int merge_directory(const struct merger *merger, struct triple directory,
                           struct tree_entry **ret)
{
    g_autoptr(GPtrArray) guessed = g_ptr_array_new();

    if (!tree_entry_is_directory(directory.expected) ||
        directory.expected->keeping == KEEPING_UNKNOWN)
        directory.expected = NULL;
    if (directory.expected &&
        (directory.seen->is_partial || tree_entry_is_same(directory.expected, directory.seen))) {
        *ret = tree_entry_ref(directory.expected);
        return 0;
    }
    OWNED(tree_entry) merged = begin_directory(merger, directory);
    const bool was_listed = is_known(directory.expected);
    const bool is_current =
        !directory.seen->is_unsure &&
        MIN(directory.seen->attr.mtime, directory.seen->attr.ctime) <= merger->until;

    merged->is_partial = directory.seen->is_partial;
    merged->is_unsure = !is_current && !was_listed && !merged->is_partial;
    TRY(tree_entry_load(merger->packs, directory.expected));
    TRY(tree_entry_load(merger->packs, directory.seen));
    TRY(tree_entry_load(merger->packs, directory.left));
    g_autoptr(GPtrArray) names =
        tree_entry_names(directory.expected, merged->is_partial ? NULL : directory.seen);
    bool is_as_expected = was_listed && has_same_facts(merged, directory.expected);

    EACH (const char, name, names) {
        const struct triple each = {tree_entry_child(directory.expected, name),
                                    tree_entry_child(directory.seen, name),
                                    tree_entry_child(directory.left, name)};
        struct tree_entry *child;

        TRY(merge_name(merger, each, was_listed, is_current, &child));
        is_as_expected &= child == each.expected;
        if (is_guess(merger, each, child))
            g_ptr_array_add(guessed, (void *)name);
        tree_entry_set_child(merged, name, child);
    }
    EACH (const char, name, guessed)
        doubt_database(merged, directory, name);
    *ret = tree_entry_ref(is_as_expected ? directory.expected : merged);
    return 0;
}

/* Takes a revision back in SEEN. A directory that has changed since it then has the wrong names. */
static int unwind(struct packs *packs, struct tree_entry *seen, struct tree_entry *before,
                  struct tree_entry *after, struct tree_entry **ret)
{
    if (!before->is_partial || !tree_entry_is_directory(seen)) {
        *ret = tree_entry_ref(before);
        return 0;
    }
    TRY(tree_entry_load(packs, seen));
    TRY(tree_entry_load(packs, before));
    TRY(tree_entry_load(packs, after));
    OWNED(tree_entry) unwound = tree_entry_copy(seen);

    unwound->is_unsure |= !after || after->attr.mtime != seen->attr.mtime;
    unwound->attr = before->attr;
    g_bytes_unref(unwound->xattrs);
    unwound->xattrs = before->xattrs ? g_bytes_ref(before->xattrs) : NULL;
    EACH_CHILD (name, child, before) {
        struct tree_entry *each;

        TRY(unwind(packs, tree_entry_child(seen, name), child, tree_entry_child(after, name),
                   &each));
        tree_entry_set_child(unwound, name, each);
    }
    *ret = g_steal_pointer(&unwound);
    return 0;
}

static int described(struct archive *archive, int r)
{
    return r < 0 ? contents_fail(r, archive->store->workspace) : 0;
}

static int scan_live(struct archive *archive)
{
    struct versions *packed;

    TRY(archive_versions(archive, archive->packed, &packed));
    return archive->scanned ? 0
                            : scan_workspace(&(struct scan){archive->live, archive->packs},
                                             packed->state, &archive->scanned);
}

int archive_scan(struct archive *archive)
{
    for (uint64_t revision = archive->packed + 1; revision <= archive->last; revision++) {
        g_autofree char *snapshot = revision_snapshot(archive->store, revision);
        struct versions *versions;

        TRY(archive_versions(archive, revision, &versions));
        if (!snapshot && !versions->glance)
            return scan_live(archive);
    }
    return 0;
}

static int see_live(struct archive *archive, uint64_t revision, struct tree_entry **ret)
{
    TRY(scan_live(archive));
    *ret = archive->scanned;
    for (uint64_t later = archive->last; later > revision; later--) {
        struct tree_entry *seen = g_hash_table_lookup(archive->seen, GSIZE_TO_POINTER(later - 1));
        struct versions *versions;

        TRY(archive_versions(archive, later, &versions));
        if (!seen) {
            TRY(described(archive,
                          unwind(archive->packs, *ret, versions->before, versions->after, &seen)));
            g_hash_table_insert(archive->seen, GSIZE_TO_POINTER(later - 1), seen);
        }
        *ret = seen;
    }
    return 0;
}

/* Gives the workspace as near to the time of VERSIONS as it can be seen, and how far to trust it.
 */
static int see(struct archive *archive, const struct versions *versions, struct tree_entry *model,
               struct tree_entry **ret, int64_t *until)
{
    struct base *frozen;

    *until = INT64_MAX;
    TRY(archive_frozen(archive, versions->number, &frozen));
    if (frozen)
        return scan_workspace(&(struct scan){frozen, archive->packs}, model, ret);
    struct tree_entry *seen = versions->glance;

    if (!seen) {
        TRY(see_live(archive, versions->number, &seen));
        *until = versions->time;
    }
    *ret = tree_entry_ref(seen);
    return 0;
}

/* A file that the revision found keeps the id by which the state before knows it. */
static int inherit(struct packs *packs, struct tree_entry *found, struct tree_entry *known)
{
    if (!known || !attr_same_type(&found->attr, &known->attr))
        return 0;
    if (S_ISREG(found->attr.mode) && tree_entry_is_unwritten(found, known)) {
        if (found->keeping == KEEPING_SEEN)
            tree_entry_take_contents(found, known);
        else if (found->keeping == KEEPING_FILE && known->keeping == KEEPING_SEEN)
            found->id = known->id;
    }
    if (!S_ISDIR(found->attr.mode) || found->keeping == KEEPING_OBJECT)
        return 0;
    TRY(tree_entry_load(packs, known));
    EACH_CHILD (name, child, found)
        TRY(inherit(packs, child, tree_entry_child(known, name)));
    return 0;
}

static int derive(struct archive *archive, struct versions *versions, struct tree_entry *previous)
{
    struct merger merger = {archive->packs};
    OWNED(tree_entry) expected = NULL;
    OWNED(tree_entry) seen = NULL;
    struct tree_entry *workspace = NULL;

    TRY(described(archive, inherit(archive->packs, versions->before, previous)
                               ?: versions_share_contents(archive->packs, versions)
                               ?: overlay_trees(archive->packs, previous, versions->after,
                                                &expected)));
    TRY(see(archive, versions, expected, &seen, &merger.until));
    TRY(described(archive, tree_entry_load(archive->packs, seen)
                               ?: tree_entry_load(archive->packs, expected)));
    const struct triple top = {tree_entry_child(expected, TREE_WORKSPACE),
                               tree_entry_child(seen, TREE_WORKSPACE),
                               tree_entry_child(versions->after, TREE_WORKSPACE)};

    TRY(described(archive, merge_name(&merger, top, false, false, &workspace)));
    versions->state = tree_entry_copy(expected);
    tree_entry_set_child(versions->state, TREE_WORKSPACE, workspace);
    return 0;
}

/* Without a snapshot of its own, it is what the oldest revision found. */
static int derive_oldest(struct archive *archive, struct versions *versions)
{
    struct tree_entry *after;
    struct versions *oldest;
    struct base *frozen;

    TRY(archive_frozen(archive, versions->number, &frozen));
    if (frozen)
        return scan_workspace(&(struct scan){frozen}, NULL, &versions->state);
    if (archive->first > archive->last)
        return ux_remedy(
            ux_refuse(-ENOENT, "r%" G_GUINT64_FORMAT " is no longer kept", versions->number),
            "`uxfs snapshot` records the workspace as it is now");
    TRY(archive_versions(archive, archive->first, &oldest));
    TRY(archive_state(archive, archive->first, &after));
    return described(archive,
                     overlay_trees(archive->packs, after, oldest->before, &versions->state));
}

/* A damaged state must not keep history from going on, so the next one is worked out without it. */
int archive_state(struct archive *archive, uint64_t revision, struct tree_entry **ret)
{
    struct versions *versions, *previous;

    TRY(archive_versions(archive, revision, &versions));
    if (!versions->state && revision < archive->first)
        TRY(derive_oldest(archive, versions));
    for (uint64_t next = archive->packed + 1; !versions->state; next++) {
        g_autofree char *snapshot = revision_snapshot(archive->store, next - 1);
        struct versions *each;

        TRY(archive_versions(archive, next, &each));
        TRY(archive_versions(archive, next - 1, &previous));
        if (!previous->state && snapshot)
            TRY(derive_oldest(archive, previous));
        const int r = each->state ? 0 : derive(archive, each, previous->state);
        TRY(r == -EBADMSG ? derive(archive, each, NULL) : r);
    }
    *ret = versions->state;
    return 0;
}

int archive_now(struct archive *archive, struct tree_entry **ret)
{
    struct tree_entry *last = NULL;
    struct versions *versions;

    if (!archive->now) {
        TRY(archive_versions(archive, archive->last, &versions));
        if (versions->state || archive->first <= archive->last)
            TRY(archive_state(archive, archive->last, &last));
        TRY(scan_workspace(&(struct scan){archive->live, archive->packs, .is_guided = true}, last,
                           &archive->now));
    }
    *ret = archive->now;
    return 0;
}

/* STATE, with what FOUND says of the names that its partial directories lack. */
static int fill(struct packs *packs, struct tree_entry *state, struct tree_entry *found,
                struct tree_entry **ret)
{
    if (!found || !tree_entry_is_directory(state) || !tree_entry_is_directory(found)) {
        *ret = tree_entry_ref(state);
        return 0;
    }
    TRY(tree_entry_load(packs, state));
    TRY(tree_entry_load(packs, found));
    OWNED(tree_entry) filled = tree_entry_copy(state);

    EACH_CHILD (name, child, found) {
        struct tree_entry *own = tree_entry_child(state, name), *each;

        TRY(fill(packs, own ?: state->is_partial ? child : NULL, own ? child : NULL, &each));
        tree_entry_set_child(filled, name, each);
    }
    *ret = g_steal_pointer(&filled);
    return 0;
}

int archive_whole_state(struct archive *archive, uint64_t revision, struct tree_entry **ret)
{
    struct tree_entry *state;

    TRY(archive_state(archive, revision, &state));
    OWNED(tree_entry) whole = tree_entry_ref(state);

    while (++revision <= archive->last) {
        struct versions *versions;

        TRY(archive_versions(archive, revision, &versions));
        if (!versions->reaches)
            continue;
        OWNED(tree_entry) so_far = g_steal_pointer(&whole);

        TRY(described(archive, fill(archive->packs, so_far, versions->before, &whole)));
    }
    *ret = g_steal_pointer(&whole);
    return 0;
}
