#include "revision/packer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "revision/checksum.h"
#include "revision/snapshots.h"
#include "sys/locks.h"

enum {
    /* Bytes to pack, for each revision, of the small files that were changed outside. */
    BUDGET = 256 << 20,
    /* Bytes to read for checksums in build directories, which change often. */
    REBUILDABLE_BUDGET = 512 << 20,
    BATCH_MAX = 64, /* revisions that are recorded together */
};

static int open_lock(struct store *store, const char *name)
{
    const int fd = ux_path_open(store->fd, name, O_RDWR | O_CREAT);

    return fd < 0 ? store_fail(store, fd, "the packing lock") : fd;
}

int packer_lock(struct store *store)
{
    AUTO_FD lock = TRY(open_lock(store, "run/.packing"));
    const int r = file_lock_patiently(lock, LOCK_EX);

    if (r == -EDEADLK)
        return locks_refuse_stopped(file_lock_stopped_holder(lock), "the packing lock");
    return r < 0 ? store_fail(store, r, "the packing lock") : fd_take(&lock);
}

int packer_queue(struct store *store)
{
    AUTO_FD queue = TRY(open_lock(store, "run/.packing-next"));

    return flock(queue, LOCK_EX | LOCK_NB) < 0 ? -EBUSY : fd_take(&queue);
}

int packer_is_due(struct store *store)
{
    g_autoptr(GVariant) garbage = NULL;
    uint64_t first, last, packed;

    TRY(revision_range(store, &first, &last));
    TRY(revision_last_packed(store, &packed));
    TRY(catalog_get(store, CATALOG_COUNTERS, "garbage", &garbage));
    return packed < last || garbage || TRY(packer_can_sweep(store));
}

static void add_stored_size(void *sum, struct tree_entry *file)
{
    if (file->storage == STORAGE_FILE)
        *(uint64_t *)sum += MIN(file->attr.size, file->attr.blocks * 512);
}

/* A displaced directory that could not be listed may still contain the only copy of a file. */
static bool has_unlistable_directory(const struct tree_entry *entry)
{
    if (!tree_entry_is_directory(entry) || !entry->children)
        return false;
    EACH_CHILD (name, child, entry)
        if (has_unlistable_directory(child))
            return true;
    return entry->text;
}

/*
 * Packs the revision's own files. Those that it displaced stay unpacked if the disk has no room for
 * a second copy.
 */
static int pack_changes(struct saver *saver, struct versions *versions)
{
    struct packs *packs = saver->archive->packs;
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL), left = tree_entry_table_new(NULL);
    uint64_t number = versions->number, size = 0;

    TRY_AS(versions_index_files(packs, versions->before, found), "cannot read r%" PRIu64, number);
    TRY_AS(versions_index_files(packs, versions->after, left), "cannot read r%" PRIu64, number);
    TRY_AS(versions_each_file(packs, versions->before, add_stored_size, &size),
           "cannot read r%" PRIu64, number);
    saver->found = found;
    TRY(saver_pack_tree(saver, versions->after, NULL));
    saver->found = left;
    saver->needs_stored = has_unlistable_directory(versions->before);
    saver->leaves_stored = size > CONTENTS_WHOLE_MAX && !packs_have_room(packs, size);
    TRY(saver_pack_tree(saver, versions->before, NULL));
    saver->found = NULL;
    versions->lender = saver->needs_stored ? number : 0;
    return 0;
}

/* A revision with a snapshot needs no budget, since the snapshot has all of its unsaved files. */
static int configure_saver(struct saver *saver, uint64_t revision)
{
    struct archive *archive = saver->archive;
    struct base *frozen;

    TRY(archive_frozen(archive, revision, &frozen));
    saver->revision = revision;
    saver->base = frozen ?: archive->live;
    saver->budget = frozen ? 0 : BUDGET;
    saver->checksum_budget[false] = frozen ? 0 : CHECKSUM_BUDGET;
    saver->checksum_budget[true] = frozen ? 0 : REBUILDABLE_BUDGET;
    saver->leaves_stored = false;
    return 0;
}

/*
 * Saves the unsaved files that would be lost when the sweep removes a snapshot. That happens to the
 * snapshot before this revision's, and to one that contains more than the workspace.
 */
static int rescue(struct saver *saver, struct versions *previous, struct versions *versions)
{
    struct archive *archive = saver->archive;
    struct base *frozen;

    if (!previous->state)
        return 0;
    TRY(archive_frozen(archive, previous->number, &frozen));
    int r = saver_rescue(saver, previous->state, versions->state, versions->before, frozen);

    if (r == 0 && revision_snapshot_is_wide(archive->store, versions->number) &&
        !revision_snapshot_is_wide(archive->store, versions->number + 1) &&
        (r = archive_frozen(archive, versions->number, &frozen)) == 0)
        r = saver_rescue(saver, versions->state, NULL, NULL, frozen);
    /* A damaged state must not stop the packer. fsck reports it. */
    return r == UX_DAMAGED ? 0 : r;
}

static int pack_revision(struct saver *saver, uint64_t revision)
{
    struct archive *archive = saver->archive;
    struct versions *versions, *previous;
    struct tree_entry *state, *old;

    ux_progress("packing r%" PRIu64, revision);
    TRY(archive_versions(archive, revision, &versions));
    TRY(archive_versions(archive, revision - 1, &previous));
    TRY(archive_state(archive, revision, &state));
    TRY(configure_saver(saver, revision));
    TRY(pack_changes(saver, versions));
    saver->leaves_stored = true;
    TRY(saver_pack_tree(saver, state, previous->state));
    if (revision == archive->first) {
        TRY(archive_state(archive, revision - 1, &old));
        saver->budget = 0;
        TRY(saver_pack_tree(saver, old, state));
    }
    return rescue(saver, previous, versions);
}

/* Records that the revisions FROM to TO are packed. gc may have removed some of them meanwhile. */
static int record(struct archive *archive, uint64_t from, uint64_t to)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct store *store = archive->store;
    const int r = packs_flush(archive->packs);
    uint64_t first, last;

    if (r < 0)
        return store_fail(store, r, "a new pack");
    STORE_LOCK(store);
    TRY(revision_range(store, &first, &last));
    for (uint64_t revision = from - (from == archive->first); revision <= to; revision++) {
        struct versions *versions;

        TRY(archive_versions(archive, revision, &versions));
        if (revision >= first)
            TRY(versions_set(&edit, versions));
        else if (revision + 1 == first)
            TRY(versions_set(&edit, &(struct versions){revision, .state = versions->state}));
    }
    catalog_count(&edit, "packed", to);
    return catalog_write(store, &edit);
}

/*
 * Returns false after an interrupted commit, or if the workspace has moved. The packer leaves those
 * to the next command, which can tell the user.
 */
static int is_consistent(struct store *store)
{
    g_autoptr(GVariant) journal = NULL;
    g_autoptr(GPtrArray) unsettled = NULL;

    TRY(catalog_get(store, CATALOG_JOURNAL, "", &journal));
    TRY(catalog_all(store, CATALOG_UNSETTLED, &unsettled));
    return !journal && unsettled->len == 0 && store_check_workspace(store) == 0;
}

static int open_archive(struct store *store, struct archive **ret)
{
    uint64_t first, last, packed;

    STORE_LOCK(store);
    TRY(revision_range(store, &first, &last));
    TRY(revision_last_packed(store, &packed));
    return packed < last && TRY(is_consistent(store)) ? archive_open(store, ret) : 0;
}

/*
 * The scan may have seen part of a later commit, so that revision is read, to be taken back from
 * the scan. Returns false if packing has to start over.
 */
static int catch_up(struct archive *archive)
{
    STORE_LOCK(archive->store);
    if (!TRY(is_consistent(archive->store)))
        return false;
    const uint64_t first = archive->first;
    uint64_t last;

    TRY(revision_range(archive->store, &archive->first, &last));
    if (archive->first != first)
        return false;
    TRY(archive_catch_up(archive));
    return true;
}

/* Returns whether there may be more to do. */
static int pack_pending(struct store *store, const struct saver *rules,
                        void (*lower_priority)(void))
{
    OWNED(archive) archive = NULL;

    TRY(open_archive(store, &archive));
    if (!archive)
        return false;
    AUTO(saver_clear) struct saver saver = saver_begin(archive);
    const uint64_t last = archive->last;

    saver.is_volatile = rules->is_volatile;
    saver.context = rules->context;
    TRY(archive_scan(archive));
    if (!TRY(catch_up(archive)))
        return true;
    lower_priority();
    for (uint64_t from = archive->packed + 1, revision = from; revision <= last; revision++) {
        TRY(pack_revision(&saver, revision));
        if (revision == last || revision - from == BATCH_MAX) {
            TRY(record(archive, from, revision));
            from = revision + 1;
        }
    }
    return true;
}

int packer_run(struct store *store, const struct saver *rules, void (*lower_priority)(void))
{
    while (TRY(pack_pending(store, rules, lower_priority)))
        TRY(packer_sweep(store));
    lower_priority();
    return packer_sweep(store);
}
