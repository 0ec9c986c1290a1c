/*
 * Working out the state that a revision left. It is the state before, with the edits that were made
 * outside in between, and with the revision laid over it. Those edits are found by a scan: of the
 * revision's snapshot if it has one, and otherwise of the workspace some time later.
 */
#include "revision/recognize.h"
#include "revision/scan.h"
#include "revision/snapshots.h"
#include "revision/state_merge.h"

/*
 * Takes a revision back in the scan SEEN. A directory that has changed since the revision becomes
 * unsure, and one that has been replaced since loses the entries that the scan found in it.
 */
static int unwind(struct packs *packs, struct tree_entry *seen, struct tree_entry *before,
                  struct tree_entry *after, struct tree_entry **ret)
{
    if (!before->is_partial || !tree_entry_is_directory(after)) {
        /* Packing BEFORE changes its entries, so an earlier state must not share them. */
        *ret = before->storage == STORAGE_OBJECT ? tree_entry_ref(before)
                                                 : tree_entry_copy_all(before);
        return 0;
    }
    if (seen && !tree_entry_is_same_inode(seen, after))
        seen = NULL;
    TRY(tree_entry_load_both(packs, seen, before));
    TRY(tree_entry_load(packs, after));
    OWNED(tree_entry)
    unwound = seen ? tree_entry_copy(seen) : tree_entry_new(&before->attr, before->volume);

    unwound->is_unsure |= !seen || after->attr.mtime != seen->attr.mtime;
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

/* Returns R, after describing it if it is an error in reading a tree. */
static int describe(struct archive *archive, int r)
{
    return contents_check(r, archive->store->workspace);
}

static int scan_live(struct archive *archive)
{
    struct versions *packed;

    TRY(archive_versions(archive, archive->packed, &packed));
    return archive->scanned ? 0
                            : scan_workspace(&(struct scan){archive->live, archive->packs},
                                             packed->state, &archive->scanned);
}

/* `uxfs snapshot` packs all of the workspace before it makes its revision. */
static bool has_whole_quick_scan(const struct versions *versions)
{
    return versions->quick_scan && versions->quick_scan->storage == STORAGE_OBJECT;
}

int archive_scan(struct archive *archive)
{
    for (uint64_t revision = archive->packed + 1; revision <= archive->last; revision++) {
        g_autofree char *snapshot = revision_snapshot(archive->store, revision);
        struct versions *versions;

        TRY(archive_versions(archive, revision, &versions));
        if (!snapshot && !has_whole_quick_scan(versions))
            return scan_live(archive);
    }
    return 0;
}

static int observe_live(struct archive *archive, uint64_t revision, struct tree_entry **ret)
{
    struct packs *packs = archive->packs;

    TRY(scan_live(archive));
    *ret = archive->scanned;
    for (uint64_t later = archive->last; later > revision; later--) {
        struct tree_entry *seen = g_hash_table_lookup(archive->seen, GSIZE_TO_POINTER(later - 1));
        struct versions *versions;

        TRY(archive_versions(archive, later, &versions));
        if (!seen) {
            TRY(describe(archive, versions_index_files(packs, versions->before, archive->unwound)));
            TRY(describe(archive, versions_index_files(packs, versions->after, archive->unwound)));
            TRY(describe(archive, unwind(packs, *ret, versions->before, versions->after, &seen)));
            g_hash_table_insert(archive->seen, GSIZE_TO_POINTER(later - 1), seen);
        }
        *ret = seen;
    }
    return 0;
}

/*
 * Gives a scan of the workspace from as near to the time of VERSIONS as possible. An entry in it
 * whose ctime is after *UNTIL changed after the revision.
 */
static int observe(struct archive *archive, const struct versions *versions,
                   struct tree_entry *model, struct tree_entry **ret, int64_t *until)
{
    struct base *frozen;

    *until = INT64_MAX;
    TRY(archive_frozen(archive, versions->number, &frozen));
    if (frozen)
        return scan_workspace(&(struct scan){frozen, archive->packs}, model, ret);
    struct tree_entry *seen = versions->quick_scan;

    if (!has_whole_quick_scan(versions)) {
        TRY(observe_live(archive, versions->number, &seen));
        *until = versions->time;
    }
    *ret = tree_entry_ref(seen);
    return 0;
}

/*
 * Gives each file that the revision found the id that it has in the state before, even in a
 * directory that has DEPARTED from its path since. A ctime from BEGUN on was caused by the commit
 * itself.
 */
static int inherit(struct packs *packs, struct tree_entry *found, struct tree_entry *known,
                   GHashTable *departed, int64_t begun)
{
    if (tree_entry_is_directory(found))
        known = g_hash_table_lookup(departed, found) ?: known;
    if (known && !attr_same_type(&found->attr, &known->attr))
        known = NULL;
    if (known && S_ISREG(found->attr.mode) && !tree_entry_is_packed(found)) {
        OWNED(tree_entry) seen = tree_entry_copy(found);

        tree_entry_set_storage(seen, STORAGE_UNSAVED, NULL, 0);
        if (known->storage == STORAGE_UNSAVED && seen->attr.ctime >= begun - TICK)
            seen->attr.ctime = known->attr.ctime;
        OWNED(tree_entry) inherited = tree_entry_inherit(seen, known);

        found->generation = inherited->generation;
        if (found->storage == STORAGE_UNSAVED)
            tree_entry_take_contents(found, inherited);
        else if (found->storage == STORAGE_FILE)
            found->id =
                inherited->storage == STORAGE_UNSAVED ? inherited->id : tree_entry_identify(found);
    }
    if (!S_ISDIR(found->attr.mode) || found->storage == STORAGE_OBJECT)
        return 0;
    TRY(tree_entry_load(packs, known));
    EACH_CHILD (name, child, found)
        TRY(inherit(packs, child, tree_entry_child(known, name), departed, begun));
    return 0;
}

static int derive(struct archive *archive, struct versions *versions, const struct versions *older)
{
    struct packs *packs = archive->packs;
    struct tree_entry *previous = older->state;
    g_autoptr(GHashTable) departed = tree_entry_table_new(NULL);
    OWNED(tree_entry) expected = NULL;
    OWNED(tree_entry) seen = NULL;
    OWNED(tree_entry) state = NULL;
    int64_t until;

    TRY(describe(archive, state_merge_find_departed(packs, previous, versions, departed)));
    TRY(describe(archive, inherit(packs, versions->before, previous, departed, versions->begun)));
    TRY(describe(archive, versions_share_contents(packs, versions)));
    TRY(describe(archive, state_merge_expect(packs, previous, versions, departed, &expected)));
    TRY(observe(archive, versions, expected, &seen, &until));
    TRY(describe(archive, state_merge_scan(packs, versions, expected, seen, until, archive->unwound,
                                           &state)));
    TRY(recognize_files(archive, older, versions, state));
    versions->state = g_steal_pointer(&state);
    return 0;
}

/*
 * The state before the oldest revision. Without a snapshot, it is the next state with that revision
 * taken back.
 */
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
    return describe(archive,
                    overlay_trees(archive->packs, after, oldest->before, &versions->state));
}

/* If a state is damaged, the next one is worked out without it, so that history can go on. */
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
        const int r = each->state ? 0 : derive(archive, each, previous);
        TRY(r == UX_DAMAGED ? derive(archive, each, &(struct versions){0}) : r);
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
        TRY(recognize_files(archive, versions, NULL, archive->now));
    }
    *ret = archive->now;
    return 0;
}

/* STATE, with the entries of FOUND for the names that its partial directories lack. */
static int fill(struct packs *packs, struct tree_entry *state, struct tree_entry *found,
                struct tree_entry **ret)
{
    if (!found || !tree_entry_is_directory(state) || !tree_entry_is_directory(found)) {
        *ret = tree_entry_ref(state);
        return 0;
    }
    TRY(tree_entry_load_both(packs, state, found));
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

        TRY(describe(archive, fill(archive->packs, so_far, versions->before, &whole)));
    }
    *ret = g_steal_pointer(&whole);
    return 0;
}
