/*
 * Garbage collection of packs: marking the objects that history needs, and measuring the space that
 * each revision needs beyond what later revisions do.
 */
#include "revision/checksum.h"
#include "revision/packer.h"

struct marker {
    struct archive *archive;
    GHashTable *live; /* a set of digests */
    uint64_t bytes;   /* of the contents that were marked since this was last cleared */

    /* A directory or chunk list was unreadable, so some live objects may be unmarked. */
    bool is_damaged;
};

static void marker_clear(struct marker *marker)
{
    archive_close(marker->archive);
    g_clear_pointer(&marker->live, g_hash_table_unref);
}

/*
 * Returns whether the mark is new. A list is an object that names other objects. It has a mark of
 * its own, since a plain file with the same bytes must not stop it from being followed.
 */
static bool mark(struct marker *marker, const struct digest *id, bool is_list)
{
    const bool was_list = g_hash_table_lookup(marker->live, id) == marker;

    if (g_hash_table_contains(marker->live, id) && (was_list || !is_list))
        return false;
    g_hash_table_insert(marker->live, g_memdup2(id, sizeof *id), is_list ? marker : NULL);
    marker->bytes += is_list ? 0 : packs_measure(marker->archive->packs, id);
    return true;
}

static void mark_tree(struct marker *marker, struct tree_entry *entry);

static void mark_chunks(struct marker *marker, const struct digest *id)
{
    g_autoptr(GBytes) list = NULL;

    if (packs_read(marker->archive->packs, id, &list) < 0) {
        marker->is_damaged = true;
        return;
    }
    const struct chunk *chunks = g_bytes_get_data(list, NULL);

    for (size_t i = 0; i < g_bytes_get_size(list) / sizeof *chunks; i++)
        mark(marker, &chunks[i].id, false);
}

static void mark_notes(struct marker *marker, const struct tree_entry *unsaved)
{
    const struct digest *id = &unsaved->id, checksum = checksum_note_id(unsaved);
    OWNED(tree_entry) entry = NULL;

    if (packs_measure(marker->archive->packs, &checksum) > 0)
        mark(marker, &checksum, false);
    if (packs_measure(marker->archive->packs, id) == 0 || !mark(marker, id, true))
        return;
    if (archive_read_note(marker->archive, id, &entry) < 0 || !entry)
        marker->is_damaged = true;
    else if (tree_entry_is_packed(entry))
        mark_tree(marker, entry);
}

static void mark_directory(struct marker *marker, struct tree_entry *directory)
{
    if (directory->storage == STORAGE_OBJECT && !mark(marker, &directory->id, true))
        return;
    if (tree_entry_load(marker->archive->packs, directory) < 0) {
        marker->is_damaged = true;
        return;
    }
    EACH_CHILD (name, child, directory)
        mark_tree(marker, child);
    if (directory->storage == STORAGE_OBJECT)
        g_clear_pointer(&directory->children, g_tree_unref);
}

static void mark_tree(struct marker *marker, struct tree_entry *entry)
{
    if (!entry)
        return;
    if (S_ISDIR(entry->attr.mode))
        mark_directory(marker, entry);
    else if (entry->storage == STORAGE_OBJECT)
        mark(marker, &entry->id, false);
    else if (entry->storage == STORAGE_CHUNKS && mark(marker, &entry->id, true))
        mark_chunks(marker, &entry->id);
    else if (entry->storage == STORAGE_UNSAVED || entry->storage == STORAGE_FILE)
        mark_notes(marker, entry);
}

/*
 * Opens the marker's archive, and marks all that its revisions name. A revision that is made later
 * can name only those objects. BYTES, unless NULL, gains the size of each revision, newest first.
 */
static int mark_all(struct store *store, struct marker *marker, GArray *bytes)
{
    struct versions *versions, *previous;

    marker->live = digest_table_new(NULL);
    TRY(archive_open_all(store, &marker->archive));
    struct archive *archive = marker->archive;

    TRY(archive_versions(archive, archive->last, &versions));
    mark_tree(marker, versions->state);
    for (uint64_t revision = archive->last; revision >= archive->first; revision--) {
        TRY(archive_versions(archive, revision, &versions));
        TRY(archive_versions(archive, revision - 1, &previous));
        marker->bytes = 0;
        mark_tree(marker, versions->quick_scan);
        mark_tree(marker, versions->after);
        mark_tree(marker, versions->before);
        mark_tree(marker, previous->state);
        if (bytes)
            g_array_append_val(bytes, marker->bytes);
    }
    return 0;
}

/* A revision that still has unpacked files retains the estimate from its commit. */
int packer_measure(struct store *store)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    AUTO(marker_clear) struct marker marker = {0};
    g_autoptr(GArray) bytes = ux_array_of(uint64_t);
    uint64_t first, last, total = 0;

    TRY(mark_all(store, &marker, bytes));
    STORE_LOCK(store);
    TRY(revision_range(store, &first, &last));
    for (uint64_t revision = first; revision <= last; revision++) {
        struct versions *versions = NULL;
        struct account account;

        TRY(revision_account_get(store, revision, &account));
        if (revision <= marker.archive->packed)
            TRY(archive_versions(marker.archive, revision, &versions));
        if (versions && !versions->lender) {
            account.bytes = g_array_index(bytes, uint64_t, marker.archive->last - revision);
            revision_account_set(&edit, revision, account);
        }
        total += account.bytes;
    }
    catalog_count(&edit, "bytes", total);
    return catalog_write(store, &edit);
}

/* Returns whether gc has left garbage, and clears the record of that. */
static int open_packs(struct store *store, struct packs **ret)
{
    g_autoptr(GVariant) garbage = NULL;

    STORE_LOCK(store);
    TRY(catalog_get(store, CATALOG_COUNTERS, "garbage", &garbage));
    if (garbage)
        TRY(catalog_put(store, CATALOG_COUNTERS, "garbage", NULL));
    const int r = packs_open(store, ret);
    return r < 0 ? store_fail(store, r, "the packs") : garbage != NULL;
}

int packer_collect(struct store *store, unsigned percent)
{
    AUTO(marker_clear) struct marker marker = {0};
    OWNED(packs) packs = NULL;
    const bool has_garbage = TRY(open_packs(store, &packs));

    if (has_garbage || percent == 0)
        TRY(mark_all(store, &marker, NULL));
    if (marker.is_damaged)
        ux_notify("no pack is removed while history is damaged; see `uxfs fsck`");
    const int r = packs_repack(packs, store, marker.is_damaged ? NULL : marker.live, percent);
    return r < 0 ? store_fail(store, r, "the packs") : 0;
}
