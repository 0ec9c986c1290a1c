/* Removing the files of revisions that are packed or gone, and the snapshots that have been read.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "revision/packer.h"
#include "revision/snapshots.h"
#include "source/snapshot.h"
#include "sys/files.h"
#include "sys/tree.h"

struct sweeper {
    struct store *store;
    uint64_t first, last, packed;
    GPtrArray *paths; /* what can be removed, relative to the store */
};

static int find_lender(struct store *store, uint64_t revision, uint64_t *ret)
{
    g_autoptr(GVariant) stored = NULL;

    *ret = 0;
    TRY(catalog_get(store, CATALOG_VERSIONS, catalog_number(revision).text, &stored));
    if (stored)
        g_variant_lookup(stored, "lender", "t", ret);
    return 0;
}

/* What was published to a source is not packed, and stays for as long as its revision does. */
static void add_revision(struct sweeper *sweeper, uint64_t revision)
{
    g_autofree char *path = g_strdup_printf("revisions/%" PRIu64, revision);
    AUTO_FD fd = ux_path_open(sweeper->store->fd, path, O_PATH);
    g_autoptr(GPtrArray) names = NULL, others = ux_list_new();

    if (fd < 0 || file_list(fd, &names) < 0)
        return;
    EACH (const struct listed, listed, names)
        if (revision < sweeper->first || !g_str_has_prefix(listed->name, "source-"))
            g_ptr_array_add(others, ux_path_join(path, listed->name));
    if (others->len == names->len)
        g_ptr_array_add(sweeper->paths, g_steal_pointer(&path));
    else
        g_ptr_array_extend_and_steal(sweeper->paths, g_steal_pointer(&others));
}

static int find_revisions(struct sweeper *sweeper)
{
    g_autoptr(GArray) numbers = revision_list_folder(sweeper->store, "revisions");
    uint64_t needed = sweeper->packed + 1, lender;

    for (uint64_t revision = needed; revision <= sweeper->last; revision++) {
        TRY(find_lender(sweeper->store, revision, &lender));
        needed = MIN(needed, lender ?: needed);
    }
    for (unsigned i = 0; i < numbers->len && g_array_index(numbers, uint64_t, i) < needed; i++) {
        TRY(find_lender(sweeper->store, g_array_index(numbers, uint64_t, i), &lender));
        if (!lender)
            add_revision(sweeper, g_array_index(numbers, uint64_t, i));
    }
    return 0;
}

/*
 * A snapshot can go once the next state has been read from a snapshot too, or its files are packed.
 */
static void find_snapshots(struct sweeper *sweeper)
{
    g_autoptr(GArray) numbers = revision_list_folder(sweeper->store, "snapshots");

    for (unsigned i = 0; i < numbers->len; i++) {
        const uint64_t revision = g_array_index(numbers, uint64_t, i);
        g_autofree char *next = revision_snapshot(sweeper->store, revision + 1);

        if (revision + 1 < sweeper->first || revision > sweeper->last ||
            (revision < sweeper->packed && next) ||
            (revision <= sweeper->packed && revision >= sweeper->first &&
             revision_snapshot_is_wide(sweeper->store, revision) &&
             !revision_snapshot_is_wide(sweeper->store, revision + 1)))
            g_ptr_array_add(sweeper->paths, g_strdup_printf("snapshots/%" PRIu64, revision));
    }
}

/*
 * Readers take their shared lock under the store's lock, so none can start while the caller holds
 * that.
 */
static int find_unneeded(struct store *store, GPtrArray *paths)
{
    AUTO_FD reader_lock = ux_path_open(store->fd, "revisions", O_RDONLY | O_DIRECTORY);
    struct sweeper sweeper = {store, .paths = paths};

    if (reader_lock < 0 || flock(reader_lock, LOCK_EX | LOCK_NB) < 0)
        return 0;
    TRY(revision_range(store, &sweeper.first, &sweeper.last));
    TRY(revision_last_packed(store, &sweeper.packed));
    find_snapshots(&sweeper);
    return find_revisions(&sweeper);
}

int packer_can_sweep(struct store *store)
{
    g_autoptr(GPtrArray) paths = ux_list_new();

    TRY(find_unneeded(store, paths));
    return paths->len > 0;
}

static int set_aside(struct store *store, GPtrArray *garbage)
{
    g_autoptr(GPtrArray) paths = ux_list_new();

    STORE_LOCK(store);
    TRY(find_unneeded(store, paths));
    EACH (const char, path, paths) {
        char *name = revision_discard(store, path);

        if (name)
            g_ptr_array_add(garbage, name);
    }
    return 0;
}

/* If this is interrupted, the sweep of stages removes what is left. */
int packer_sweep(struct store *store)
{
    g_autoptr(GPtrArray) garbage = ux_list_new();
    AUTO_FD stages = ux_path_open(store->fd, "stages", O_RDONLY | O_DIRECTORY);

    TRY(set_aside(store, garbage));
    EACH (const char, path, garbage) {
        AUTO_FD fd = ux_path_open(store->fd, path, O_RDONLY | O_DIRECTORY);

        if (fd >= 0 && flock(fd, LOCK_EX) == 0)
            snapshot_delete(fd);
        file_tree_remove(stages, ux_path_name(path));
    }
    return 0;
}
