/*
 * Finding the contents of an unsaved file. A note names them if they were packed when the file was
 * about to change. Otherwise the file itself must still exist unchanged: in a snapshot, in the
 * workspace, or among the files that a pending revision displaced.
 */
#include "revision/checksum.h"

static void add_place(struct archive *archive, const struct digest *id, struct tree_entry *place)
{
    g_hash_table_insert(archive->places, g_memdup2(id, sizeof *id), place);
}

/* A key for `places` that finds a file whatever its times are, so even if it was rewritten. */
static struct digest identify_inode(const struct tree_entry *entry)
{
    const uint64_t facts[] = {entry->volume, entry->attr.ino, entry->attr.btime, entry->attr.size};

    return digest_of(facts, sizeof facts);
}

struct search {
    struct archive *archive;
    struct base *base;
};

/* Adds ENTRY to `places`. Its id survives a move, and a new mtime that a commit gave it. */
static int note_place(void *context, const char *path, struct tree_entry *unused,
                      struct tree_entry *entry)
{
    const struct search *search = context;

    if (!entry || !S_ISREG(entry->attr.mode) || entry->storage == STORAGE_UNKNOWN)
        return 0;
    const struct digest identity = tree_entry_identify(entry), inode = identify_inode(entry);
    struct tree_entry *place = NULL;

    if (search->base && (entry->storage == STORAGE_UNSAVED || entry->storage == STORAGE_SPOOL))
        place = archive_locate_in(search->base, path, entry);
    if (!place && entry->storage != STORAGE_UNSAVED)
        place = tree_entry_ref(entry);
    if (place && place->storage != STORAGE_SPOOL)
        add_place(search->archive, &inode, tree_entry_ref(place));
    if (place && !tree_entry_is_packed(entry) && entry->storage != STORAGE_SPOOL)
        add_place(search->archive, &entry->id, tree_entry_ref(place));
    if (place && !g_hash_table_contains(search->archive->places, &identity))
        add_place(search->archive, &identity, tree_entry_ref(place));
    tree_entry_unref(place);
    return 0;
}

static int search_tree(struct archive *archive, struct base *base, struct tree_entry *tree)
{
    if (!g_hash_table_add(archive->searched, tree))
        return 0;
    return archive_compare(archive, NULL, NULL, tree, note_place, &(struct search){archive, base});
}

/*
 * Searches what pending revisions displaced. Working out their states gives those files their ids.
 */
static int search_pending(struct archive *archive)
{
    struct tree_entry *ignored;

    if (archive->packed < archive->last)
        TRY(archive_state(archive, archive->last, &ignored));
    for (uint64_t revision = archive->packed + 1; revision <= archive->last; revision++) {
        struct versions *versions;

        TRY(archive_versions(archive, revision, &versions));
        TRY(search_tree(archive, NULL, versions->before));
    }
    return 0;
}

static int search_live(struct archive *archive)
{
    struct tree_entry *now;

    TRY(archive_now(archive, &now));
    return search_tree(archive, archive->live, now);
}

/* A place for the file with the inode and size of ENTRY, whatever its bytes are. It is borrowed. */
static int find_inode(struct archive *archive, const struct tree_entry *entry,
                      struct tree_entry **ret)
{
    const struct digest inode = identify_inode(entry);

    TRY(search_pending(archive));
    TRY(search_live(archive));
    *ret = g_hash_table_lookup(archive->places, &inode);
    return 0;
}

static bool take_place(struct archive *archive, const struct tree_entry *entry,
                       struct tree_entry **ret)
{
    const struct digest identity = tree_entry_identify(entry);

    *ret = tree_entry_ref(g_hash_table_lookup(archive->places, &entry->id)
                              ?: g_hash_table_lookup(archive->places, &identity));
    return *ret;
}

/* A file that was unsaved at REVISION, and has no note, is in the first snapshot from then on. */
static int find_in_snapshot(struct archive *archive, uint64_t revision, const char *path,
                            const struct tree_entry *entry, struct tree_entry **ret)
{
    for (unsigned i = 0; i < archive->snapshots->len; i++) {
        const uint64_t number = g_array_index(archive->snapshots, uint64_t, i);
        struct tree_entry *state;
        struct base *frozen;

        if (number < revision)
            continue;
        TRY(archive_frozen(archive, number, &frozen));
        if (!frozen)
            continue;
        if ((*ret = archive_locate_in(frozen, path, entry)))
            return 0;
        TRY(archive_state(archive, number, &state));
        TRY(archive_frozen(archive, number, &frozen));
        TRY(search_tree(archive, frozen, state));
        if (take_place(archive, entry, ret) || number > archive->packed)
            return 0;
    }
    return 0;
}

static int find(struct archive *archive, uint64_t revision, const char *path,
                const struct tree_entry *entry, struct tree_entry **ret)
{
    const struct digest id =
        entry->storage == STORAGE_SPOOL ? tree_entry_identify(entry) : entry->id;

    TRY(contents_check(archive_read_note(archive, &id, ret), path));
    if (*ret)
        return 0;
    TRY(find_in_snapshot(archive, revision, path, entry, ret));
    if (*ret || (*ret = archive_locate_in(archive->live, path, entry)))
        return 0;
    TRY(search_pending(archive));
    if (take_place(archive, entry, ret))
        return 0;
    TRY(search_live(archive));
    take_place(archive, entry, ret);
    return 0;
}

/* A place for the file at PATH in the workspace, if it has the size of ENTRY. */
static struct tree_entry *find_at_same_path(struct base *live, const char *path,
                                            const struct tree_entry *entry)
{
    struct source *source;
    struct attr attr;

    if (base_find(live, path, &attr, &source) < 0 || !source->location || !S_ISREG(attr.mode) ||
        attr.size != entry->attr.size)
        return NULL;
    OWNED(tree_entry) now = tree_entry_new(&attr, entry->volume);

    return archive_new_place(now, source, path, &attr);
}

/*
 * A checksum overrules the times. It rejects a file that only looks unchanged, and accepts one that
 * was merely touched or copied.
 */
static int find_unsaved(struct archive *archive, uint64_t revision, const char *path,
                        const struct tree_entry *entry, struct tree_entry **ret)
{
    struct tree_entry *other;

    TRY(find(archive, revision, path, entry, ret));
    if (*ret && checksum_compare(archive, path, entry, *ret) != CHECKSUM_OTHER)
        return 0;
    g_clear_pointer(ret, tree_entry_unref);
    TRY(find_inode(archive, entry, &other));
    OWNED(tree_entry) last = tree_entry_ref(other) ?: find_at_same_path(archive->live, path, entry);

    if (last && checksum_compare(archive, path, entry, last) == CHECKSUM_SAME)
        *ret = g_steal_pointer(&last);
    return 0;
}

int archive_locate(struct archive *archive, uint64_t revision, const char *path,
                   struct tree_entry *entry, struct tree_entry **ret)
{
    *ret = NULL;
    if (entry->storage == STORAGE_UNSAVED)
        return find_unsaved(archive, revision, path, entry, ret);
    if (entry->storage != STORAGE_UNKNOWN)
        *ret = tree_entry_ref(entry);
    return 0;
}

/*
 * Opens the file from which the spooled COPY was made. The commit may have given that another name
 * and mtime, so it is recognized by the copy's fingerprint.
 */
static int open_original(struct archive *archive, const char *path, const struct tree_entry *copy,
                         struct content *ret)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct fingerprint print;
    struct tree_entry *place;

    TRY(find_inode(archive, copy, &place));
    if (!place || contents_open(archive->store, archive->packs, place, path, &content) < 0 ||
        content_load(&content) < 0 || content_fingerprint(&content, &print) < 0 ||
        memcmp(&print, &copy->id, sizeof print) != 0)
        return contents_fail(UX_DAMAGED, path);
    *ret = content;
    content = CONTENT_NONE;
    return 0;
}

/* If a copy in the revision's directory is damaged, the original file may still be intact. */
int archive_open_contents(struct archive *archive, uint64_t revision, const char *path,
                          struct tree_entry *entry, struct content *ret)
{
    OWNED(tree_entry) place = NULL;
    OWNED(tree_entry) other = NULL;

    TRY(archive_locate(archive, revision, path, entry, &place));
    if (!place)
        return ux_remedy(ux_refuse(-ENODATA, "history lacks the version of %s", path),
                         "leave that path out");
    const int r = contents_open(archive->store, archive->packs, place, path, ret);

    if (r != UX_DAMAGED || tree_entry_is_packed(place))
        return r;
    TRY(find(archive, revision, path, entry, &other));
    const int again = other ? contents_open(archive->store, archive->packs, other, path, ret)
                            : contents_fail(r, path);

    return again == UX_DAMAGED && place->storage == STORAGE_SPOOL
               ? open_original(archive, path, place, ret)
               : again;
}
