#include "revision/checksum.h"

/* The text of a note. Stored. */
struct checksum {
    struct fingerprint print;
    int64_t ctime; /* the file's ctime when it was read */
};

struct digest checksum_note_id(const struct tree_entry *entry)
{
    return digest_of(&entry->id, sizeof entry->id);
}

/* A damaged note counts as missing, since a checksum is no part of any version. */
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

/* The fingerprint is unknown if PLACE is NULL, cannot be read, or changes while it is read. */
static struct fingerprint read_place(struct archive *archive, const char *path,
                                     const struct tree_entry *place)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct attr before = {0}, after = {0};
    struct fingerprint print;

    if (!place || contents_open(archive->store, archive->packs, place, path, &content) < 0)
        return (struct fingerprint){0};
    ux_progress("reading %s", path);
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

/* A mounted state checks a file each time that it is opened, so fingerprints are cached. */
static struct fingerprint read_place_cached(struct archive *archive, const char *path,
                                            const struct tree_entry *place)
{
    const struct {
        struct digest id;
        int64_t ctime, place;
    } facts = {place->id, place->attr.ctime, place->place};
    const struct digest key = digest_of(&facts, sizeof facts);
    const struct fingerprint *known = g_hash_table_lookup(archive->fingerprints, &key);
    const struct fingerprint print = known ? *known : read_place(archive, path, place);

    if (!known && fingerprint_known(print))
        g_hash_table_insert(archive->fingerprints, g_memdup2(&key, sizeof key),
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
    return compare(checksum.print, read_place_cached(archive, path, place));
}

enum checksum_match checksum_compare_places(struct archive *archive, const char *path,
                                            const struct tree_entry *a, const struct tree_entry *b)
{
    return compare(read_place(archive, path, a), read_place(archive, path, b));
}
