#include "revision/checksum.h"

#include "sys/progress.h"

/* The text of a note. Stored. */
struct checksum {
    struct fingerprint print;
    int64_t ctime; /* that the file had when it was read */
};

struct digest checksum_note_id(const struct tree_entry *entry)
{
    return digest_of(&entry->id, sizeof entry->id);
}

/* A damaged note is as good as none, since it is no part of any version. */
static struct checksum read_note(struct archive *archive, const struct tree_entry *entry)
{
    const struct digest id = checksum_note_id(entry);
    g_autoptr(GBytes) note = NULL;
    struct checksum checksum = {0};

    if (packs_read_note(archive->packs, &id, &note) == 0 && note &&
        g_bytes_get_size(note) == sizeof checksum)
        memcpy(&checksum, g_bytes_get_data(note, NULL), sizeof checksum);
    return checksum;
}

/* It is unknown if PLACE is NULL, cannot be read, or changes meanwhile. */
static struct fingerprint read_place(struct archive *archive, const char *path,
                                     const struct tree_entry *place)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct attr before = {0}, after = {0};
    struct fingerprint print;

    if (!place || contents_open(archive->store, archive->packs, place, path, &content) < 0)
        return (struct fingerprint){0};
    progress_say("reading %s", path);
    if ((content.fd >= 0 && attr_read(content.fd, "", &before, NULL) < 0) ||
        content_fingerprint(&content, &print) < 0 ||
        (content.fd >= 0 && attr_read_settled(content.fd, &after) < 0) ||
        after.ctime != before.ctime)
        return (struct fingerprint){0};
    return print;
}

int checksum_add(struct archive *archive, const char *path, const struct tree_entry *entry)
{
    if (fingerprint_known(read_note(archive, entry).print))
        return false;
    OWNED(tree_entry) place = archive_locate_in(archive->live, path, entry);
    const struct checksum checksum = {read_place(archive, path, place),
                                      place ? place->attr.ctime : 0};

    if (!fingerprint_known(checksum.print))
        return false;
    const struct digest id = checksum_note_id(entry);
    g_autoptr(GBytes) note = g_bytes_new(&checksum, sizeof checksum);
    const int r = packs_add_note(archive->packs, &id, note);

    return r < 0 ? store_fail(archive->store, r, "a new pack") : true;
}

static enum checksum_match compare(struct fingerprint a, struct fingerprint b)
{
    if (!fingerprint_known(a) || !fingerprint_known(b))
        return CHECKSUM_UNKNOWN;
    return fingerprint_equal(a, b) ? CHECKSUM_SAME : CHECKSUM_OTHER;
}

/* A mounted state asks each time that a file is opened, so the answers are remembered. */
static struct fingerprint recall_place(struct archive *archive, const char *path,
                                       const struct tree_entry *place)
{
    const struct {
        struct digest id;
        int64_t ctime, place;
    } facts = {place->id, place->attr.ctime, place->place};
    const struct digest key = digest_of(&facts, sizeof facts);
    const struct fingerprint *known = g_hash_table_lookup(archive->prints, &key);
    const struct fingerprint print = known ? *known : read_place(archive, path, place);

    if (!known && fingerprint_known(print))
        g_hash_table_insert(archive->prints, g_memdup2(&key, sizeof key),
                            g_memdup2(&print, sizeof print));
    return print;
}

enum checksum_match checksum_compare(struct archive *archive, const char *path,
                                     const struct tree_entry *entry, const struct tree_entry *place)
{
    const struct checksum checksum = read_note(archive, entry);

    if (!fingerprint_known(checksum.print))
        return CHECKSUM_UNKNOWN;
    if (tree_entry_is_same_inode(entry, place) && place->attr.ctime == checksum.ctime)
        return CHECKSUM_SAME;
    return compare(checksum.print, recall_place(archive, path, place));
}

/* A file whose ctime is later than the state before. */
struct suspect {
    GPtrArray *entries; /* all that have its id */
    char *path;         /* in the new state; NULL if the revision displaced it */
    bool is_judged;
};

struct finder {
    struct archive *archive;
    const struct versions *previous, *next;
    GHashTable *suspects; /* by id */
    GHashTable *found;    /* by inode, the files that the revision found */
};

static void suspect_free(void *pointer)
{
    struct suspect *suspect = pointer;

    g_ptr_array_unref(suspect->entries);
    g_free(suspect->path);
    g_free(suspect);
}

static bool is_unpacked(const struct tree_entry *entry)
{
    return entry && (entry->keeping == KEEPING_SEEN || entry->keeping == KEEPING_FILE);
}

static void add_suspect(struct finder *finder, const char *path, struct tree_entry *entry)
{
    if (!is_unpacked(entry) || entry->attr.ctime < finder->previous->time - TICK)
        return;
    struct suspect *suspect = g_hash_table_lookup(finder->suspects, &entry->id);

    if (!suspect) {
        suspect = g_memdup2(&(struct suspect){g_ptr_array_new()}, sizeof *suspect);
        g_hash_table_insert(finder->suspects, g_memdup2(&entry->id, sizeof entry->id), suspect);
    }
    g_ptr_array_add(suspect->entries, entry);
    suspect->path = suspect->path ?: g_strdup(path);
}

static int note_new(void *finder, const char *path, struct tree_entry *old, struct tree_entry *new)
{
    add_suspect(finder, path, new);
    return tree_entry_exists(new) && new->keeping != KEEPING_OBJECT ? 0 : OVERLAY_SKIP;
}

static void note_found(void *context, struct tree_entry *file)
{
    struct finder *finder = context;

    add_suspect(finder, NULL, file);
    if (is_unpacked(file) && g_hash_table_contains(finder->suspects, &file->id))
        g_hash_table_add(finder->found, file);
}

/* Returns whether SUSPECT is shown to differ from OLD, which the state before has at PATH. */
static int is_rewritten(const struct finder *finder, const struct suspect *suspect,
                        const char *path, const struct tree_entry *old)
{
    struct archive *archive = finder->archive;
    struct tree_entry *new = suspect->entries->pdata[0];
    OWNED(tree_entry) place = NULL;
    struct base *frozen = NULL;

    if (finder->next)
        TRY(archive_frozen(archive, finder->next->number, &frozen));
    if (suspect->path)
        place = archive_locate_in(frozen ?: archive->live, suspect->path, new);
    else if (new->keeping == KEEPING_FILE)
        place = tree_entry_ref(new);
    if (!place)
        return false;
    TRY(archive_frozen(archive, finder->previous->number, &frozen));
    OWNED(tree_entry) original = frozen ? archive_locate_in(frozen, path, old) : NULL;

    return (original
                ? compare(read_place(archive, path, original), read_place(archive, path, place))
                : checksum_compare(archive, path, old, place)) == CHECKSUM_OTHER;
}

/* A commit never writes in place, so the ctime that counts is the one that it found. */
static int judge(void *context, const char *path, struct tree_entry *old, struct tree_entry *unused)
{
    const struct finder *finder = context;
    struct suspect *suspect =
        is_unpacked(old) ? g_hash_table_lookup(finder->suspects, &old->id) : NULL;

    if (!suspect || suspect->is_judged)
        return tree_entry_exists(old) ? 0 : OVERLAY_SKIP;
    const struct tree_entry *new =
        g_hash_table_lookup(finder->found, old) ?: suspect->entries->pdata[0];
    const int64_t ctime = new->attr.ctime;

    suspect->is_judged = true;
    if (ctime <= old->attr.ctime || !TRY(is_rewritten(finder, suspect, path, old)))
        return 0;
    EACH (struct tree_entry, entry, suspect->entries) {
        entry->generation = ctime;
        entry->id = tree_entry_identify(entry);
    }
    return 0;
}

int checksum_find_rewritten(struct archive *archive, const struct versions *previous,
                            const struct versions *next, struct tree_entry *state)
{
    g_autoptr(GHashTable)
        found = tree_entry_table_new(NULL),
        suspects = g_hash_table_new_full(digest_hash, digest_equal, g_free, suspect_free);
    struct finder finder = {archive, previous, next, suspects, found};
    struct overlay_walk walk = {archive->packs, archive->store->workspace, note_new, &finder};

    if (!previous->state)
        return 0;
    TRY(overlay_compare(&walk, NULL, previous->state, state));
    const int r = next ? versions_each_file(archive->packs, next->before, note_found, &finder) : 0;

    if (r < 0)
        return contents_fail(r, archive->store->workspace);
    walk.visit = judge;
    return g_hash_table_size(suspects) > 0 ? overlay_compare(&walk, NULL, previous->state, state)
                                           : 0;
}
