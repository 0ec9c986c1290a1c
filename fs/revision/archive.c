#include "revision/archive.h"

#include <fcntl.h>
#include <sys/file.h>

#include "git/format/directory.h"
#include "revision/snapshots.h"
#include "store/record.h"

static GHashTable *new_numbered(GDestroyNotify free_value)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

/* The state before the oldest revision may have no record. */
int archive_versions(struct archive *archive, uint64_t revision, struct versions **ret)
{
    *ret = g_hash_table_lookup(archive->versions, GSIZE_TO_POINTER(revision));
    if (*ret)
        return 0;
    TRY(versions_get(archive->store, revision, ret));
    if (!*ret && revision >= archive->first)
        return store_fail(archive->store, UX_DAMAGED, "a revision");
    if (!*ret)
        *ret = g_memdup2(&(struct versions){revision}, sizeof **ret);
    g_hash_table_insert(archive->versions, GSIZE_TO_POINTER(revision), *ret);
    return 0;
}

int archive_catch_up(struct archive *archive)
{
    struct versions *ignored;

    TRY(revision_range(archive->store, &archive->first, &archive->last));
    for (uint64_t revision = archive->packed; revision <= archive->last; revision++)
        TRY(archive_versions(archive, revision, &ignored));
    g_clear_pointer(&archive->snapshots, g_array_unref);
    archive->snapshots = revision_list_folder(archive->store, "snapshots");
    for (unsigned i = archive->snapshots->len; i-- > 0;) {
        const uint64_t revision = g_array_index(archive->snapshots, uint64_t, i);

        if (revision > archive->last || revision + 1 < archive->first)
            g_array_remove_index(archive->snapshots, i);
        else
            TRY(archive_versions(archive, revision, &ignored));
    }
    return 0;
}

static int open_base(const struct archive *archive, const char *snapshot, struct base **ret)
{
    return base_open(&(struct base_options){.workspace = archive->store->workspace,
                                            .snapshot = snapshot,
                                            .gitdir = archive->gitdir,
                                            .extras = (const char *const *)archive->extras},
                     ret);
}

int archive_open(struct store *store, struct archive **ret)
{
    OWNED(archive) archive = g_new(struct archive, 1);

    *archive = (struct archive){
        .store = store,
        .gitdir = git_directory_outside(store->workspace),
        .hold = ux_path_open(store->fd, "revisions", O_RDONLY | O_DIRECTORY),
        .versions = new_numbered((GDestroyNotify)versions_free),
        .frozen = new_numbered((GDestroyNotify)base_close),
        .seen = new_numbered((GDestroyNotify)tree_entry_unref),
        .unwound = tree_entry_table_new(NULL),
        .places = g_hash_table_new_full(digest_hash, digest_equal, g_free,
                                        (GDestroyNotify)tree_entry_unref),
        .searched = new_numbered(NULL),
        .prints = g_hash_table_new_full(digest_hash, digest_equal, g_free, g_free),
    };
    const int r = archive->hold < 0 ? archive->hold
                                    : SYS(flock(archive->hold, LOCK_SH))
                                          ?: packs_open(store, &archive->packs);

    if (r < 0)
        return store_fail(store, r, "the history");
    TRY(record_all_extras(store, &archive->extras));
    TRY(open_base(archive, NULL, &archive->live));
    TRY(revision_last_packed(store, &archive->packed));
    TRY(archive_catch_up(archive));
    *ret = g_steal_pointer(&archive);
    return 0;
}

void archive_close(struct archive *archive)
{
    if (!archive)
        return;
    g_hash_table_unref(archive->prints);
    g_hash_table_unref(archive->searched);
    g_hash_table_unref(archive->places);
    g_hash_table_unref(archive->unwound);
    g_hash_table_unref(archive->seen);
    g_hash_table_unref(archive->frozen);
    g_hash_table_unref(archive->versions);
    g_clear_pointer(&archive->snapshots, g_array_unref);
    tree_entry_unref(archive->scanned);
    tree_entry_unref(archive->now);
    base_close(archive->live);
    packs_close(archive->packs);
    fd_close(&archive->hold);
    g_strfreev(archive->extras);
    g_free(archive->gitdir);
    g_free(archive);
}

/* Only a few stay open: each needs descriptors, and a migrated store may have a thousand. */
int archive_frozen(struct archive *archive, uint64_t revision, struct base **ret)
{
    enum {
        OPEN_MOST = 8
    };

    *ret = g_hash_table_lookup(archive->frozen, GSIZE_TO_POINTER(revision));
    g_autofree char *snapshot = *ret ? NULL : revision_snapshot(archive->store, revision);

    if (!snapshot)
        return 0;
    if (g_hash_table_size(archive->frozen) >= OPEN_MOST)
        g_hash_table_remove_all(archive->frozen);
    TRY(open_base(archive, snapshot, ret));
    g_hash_table_insert(archive->frozen, GSIZE_TO_POINTER(revision), *ret);
    return 0;
}
