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
        .reader_lock = ux_path_open(store->fd, "revisions", O_RDONLY | O_DIRECTORY),
        .versions = new_numbered((GDestroyNotify)versions_free),
        .frozen = new_numbered((GDestroyNotify)base_close),
        .seen = new_numbered((GDestroyNotify)tree_entry_unref),
        .unwound = tree_entry_table_new(NULL),
        .places = digest_table_new((GDestroyNotify)tree_entry_unref),
        .searched = new_numbered(NULL),
        .fingerprints = digest_table_new(g_free),
    };
    int r =
        archive->reader_lock < 0 ? archive->reader_lock : SYS(flock(archive->reader_lock, LOCK_SH));

    if (r == 0)
        r = packs_open(store, &archive->packs);
    if (r < 0)
        return store_fail(store, r, "the history");
    TRY(record_all_extras(store, &archive->extras));
    TRY(open_base(archive, NULL, &archive->live));
    TRY(revision_last_packed(store, &archive->packed));
    TRY(archive_catch_up(archive));
    *ret = g_steal_pointer(&archive);
    return 0;
}

int archive_open_all(struct store *store, struct archive **ret)
{
    struct versions *ignored;

    STORE_LOCK(store);
    TRY(archive_open(store, ret));
    for (uint64_t revision = (*ret)->first - 1; revision <= (*ret)->last; revision++)
        TRY(archive_versions(*ret, revision, &ignored));
    return 0;
}

void archive_close(struct archive *archive)
{
    if (!archive)
        return;
    g_hash_table_unref(archive->fingerprints);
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
    fd_close(&archive->reader_lock);
    g_strfreev(archive->extras);
    g_free(archive->gitdir);
    g_free(archive);
}

int archive_compare(const struct archive *archive, const char *path, struct tree_entry *old,
                    struct tree_entry *new, overlay_visitor *visit, void *context)
{
    const struct overlay_walk walk = {archive->packs, archive->store->workspace, visit, context};

    return overlay_compare(&walk, path, old, new);
}

int archive_find(const struct archive *archive, struct tree_entry *top, const char *path,
                 struct tree_entry **ret)
{
    return contents_check(
        overlay_find(archive->packs, top, archive->store->workspace, path, ret, NULL), path);
}

int archive_read_note(const struct archive *archive, const struct digest *id,
                      struct tree_entry **ret)
{
    g_autoptr(GBytes) note = NULL;

    TRY(packs_read_note(archive->packs, id, &note));
    return note ? tree_entry_decode(note, ret) : 0;
}

/* Only a few stay open: each needs descriptors, and a migrated store may have a thousand. */
int archive_frozen(struct archive *archive, uint64_t revision, struct base **ret)
{
    enum {
        OPEN_MAX = 8
    };

    *ret = g_hash_table_lookup(archive->frozen, GSIZE_TO_POINTER(revision));
    g_autofree char *snapshot = *ret ? NULL : revision_snapshot(archive->store, revision);

    if (!snapshot)
        return 0;
    if (g_hash_table_size(archive->frozen) >= OPEN_MAX)
        g_hash_table_remove_all(archive->frozen);
    TRY(open_base(archive, snapshot, ret));
    g_hash_table_insert(archive->frozen, GSIZE_TO_POINTER(revision), *ret);
    return 0;
}

struct tree_entry *archive_new_place(const struct tree_entry *entry, const struct source *source,
                                     const char *path, const struct attr *attr)
{
    g_autofree char *real =
        g_build_filename(source->location, ux_path_below(path, source->path), NULL);
    struct tree_entry *place = tree_entry_copy(entry);

    tree_entry_set_storage(place, STORAGE_FILE, real, attr->mtime);
    place->attr.ctime = attr->ctime;
    return place;
}

/*
 * A file that was restored from a backup is another inode. It counts as the same file only if it
 * was made along with a workspace that is itself newer than the original. Its mtime must also have
 * nanoseconds, which the fixed times that packages give their files do not.
 */
static bool is_from_backup(struct base *base, const struct attr *copy, const struct attr *seen)
{
    struct attr top;

    return attr_same_type(copy, seen) && attr_timespec(copy->mtime).tv_nsec != 0 &&
           base_find(base, base_workspace(base), &top, NULL) == 0 && seen->ctime < top.btime &&
           top.btime <= copy->btime;
}

/*
 * Whether a write that restored the mtime could explain the new ctime. Such a file is accepted only
 * if the later states, which know about moves, still give it the same id.
 */
static bool may_be_rewritten(const struct attr *now, const struct attr *seen)
{
    return now->ctime > seen->ctime && attr_same_access(now, seen) && now->nlink == seen->nlink;
}

struct tree_entry *archive_locate_in(struct base *base, const char *path,
                                     const struct tree_entry *entry)
{
    struct source *source;
    struct attr attr;

    if (base_find(base, path, &attr, &source) < 0 || !source->location ||
        attr.size != entry->attr.size || attr.mtime != entry->attr.mtime ||
        !(attr_same_inode(&attr, &entry->attr) ? !may_be_rewritten(&attr, &entry->attr)
                                               : is_from_backup(base, &attr, &entry->attr)))
        return NULL;
    OWNED(tree_entry) place = archive_new_place(entry, source, path, &attr);
    const bool is_surely_readable = attr.uid == geteuid() && attr.mode & S_IRUSR;

    return is_surely_readable || eaccess(place->text, R_OK) == 0 || errno != EACCES
               ? g_steal_pointer(&place)
               : NULL;
}
