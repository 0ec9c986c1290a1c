#include "revision/recognize.h"

#include "revision/checksum.h"

/* An inode whose contents are not packed, and which the state before may have too. */
struct candidate {
    /* Its entries in the new state, and then those among what the revision found. */
    GPtrArray *entries;

    /*
     * The entry to compare: the one that the revision found, if any, since a commit never writes in
     * place.
     */
    const struct tree_entry *first;

    char *path; /* in the new state; NULL if the revision displaced it */
};

struct recognizer {
    struct archive *archive;
    const struct versions *previous, *next;
    GHashTable *candidates; /* by inode */
};

static void candidate_free(void *pointer)
{
    struct candidate *candidate = pointer;

    g_ptr_array_unref(candidate->entries);
    g_free(candidate->path);
    g_free(candidate);
}

static bool is_unpacked(const struct tree_entry *entry)
{
    return entry && (entry->storage == STORAGE_UNSAVED || entry->storage == STORAGE_FILE);
}

static struct candidate *add_candidate(struct recognizer *recognizer, const char *path,
                                       struct tree_entry *entry)
{
    struct candidate *candidate = g_hash_table_lookup(recognizer->candidates, entry);

    if (!candidate) {
        candidate = NEW(candidate, g_ptr_array_new(), entry, g_strdup(path));
        g_hash_table_insert(recognizer->candidates, entry, candidate);
    }
    g_ptr_array_add(candidate->entries, entry);
    return candidate;
}

static int note_new(void *recognizer, const char *path, struct tree_entry *old,
                    struct tree_entry *new)
{
    if (is_unpacked(new))
        add_candidate(recognizer, path, new);
    return tree_entry_exists(new) && new->storage != STORAGE_OBJECT ? 0 : OVERLAY_SKIP;
}

/* Most files that a revision displaced are unchanged since the revision before, and are skipped. */
static void note_found(void *context, struct tree_entry *file)
{
    struct recognizer *recognizer = context;

    if (is_unpacked(file) && (file->attr.ctime >= recognizer->previous->time - TICK ||
                              g_hash_table_contains(recognizer->candidates, file)))
        add_candidate(recognizer, NULL, file)->first = file;
}

static int locate_new(const struct recognizer *recognizer, const struct candidate *candidate,
                      struct tree_entry **ret)
{
    struct archive *archive = recognizer->archive;
    struct tree_entry *new = candidate->entries->pdata[0];
    struct base *frozen = NULL;

    if (recognizer->next)
        TRY(archive_frozen(archive, recognizer->next->number, &frozen));
    if (candidate->path)
        *ret = archive_locate_in(frozen ?: archive->live, candidate->path, new);
    else if (new->storage == STORAGE_FILE)
        *ret = tree_entry_ref(new);
    return 0;
}

/* Returns how CANDIDATE compares with OLD, which the state before has at PATH. */
static int compare(const struct recognizer *recognizer, const struct candidate *candidate,
                   const char *path, struct tree_entry *old)
{
    struct archive *archive = recognizer->archive;
    const bool is_touched = candidate->first->attr.mtime != old->attr.mtime;
    OWNED(tree_entry) place = NULL;
    struct base *frozen;

    if (!is_touched && candidate->first->attr.ctime <= old->attr.ctime)
        return CHECKSUM_SAME;
    TRY(archive_frozen(archive, recognizer->previous->number, &frozen));

    /* A new mtime usually means a write, and with a snapshot both versions are saved anyway. */
    if (is_touched && (frozen || old->attr.size > CHECKSUM_BUDGET))
        return CHECKSUM_UNKNOWN;
    TRY(locate_new(recognizer, candidate, &place));
    if (!place)
        return CHECKSUM_UNKNOWN;
    OWNED(tree_entry) original = frozen ? archive_locate_in(frozen, path, old) : NULL;

    const enum checksum_match match =
        original || tree_entry_is_packed(old)
            ? checksum_compare_places(archive, path, original ?: old, place)
            : checksum_compare(archive, path, old, place);
    const struct tree_entry *new = candidate->entries->pdata[0];

    /* If the file has changed again since the state, the difference may come from that change. */
    return match == CHECKSUM_OTHER && place->attr.ctime > new->attr.ctime &&
                   old->storage == STORAGE_UNSAVED
               ? CHECKSUM_UNKNOWN
               : (int)match;
}

/* A file that has moved is scanned with generation 0, so it takes its generation from OLD. */
static void correct(struct tree_entry *entry, const struct tree_entry *old,
                    const struct tree_entry *first, enum checksum_match match)
{
    if (first->attr.mtime != old->attr.mtime && match != CHECKSUM_SAME)
        return;
    if (match == CHECKSUM_UNKNOWN && entry->generation != 0)
        return;
    entry->generation = match == CHECKSUM_OTHER ? first->attr.ctime : old->generation;
    if (match == CHECKSUM_SAME && tree_entry_is_packed(old) && entry->storage == STORAGE_UNSAVED)
        tree_entry_take_contents(entry, old);
    else
        entry->id =
            match != CHECKSUM_OTHER && is_unpacked(old) ? old->id : tree_entry_identify(entry);
}

static int recognize(void *context, const char *path, struct tree_entry *old,
                     struct tree_entry *unused)
{
    const struct recognizer *recognizer = context;

    if (!tree_entry_exists(old))
        return OVERLAY_SKIP;
    const struct candidate *candidate = g_hash_table_lookup(recognizer->candidates, old);

    if (!candidate || candidate->first->attr.size != old->attr.size ||
        !(is_unpacked(old) || tree_entry_is_packed(old)))
        return 0;
    const enum checksum_match match = TRY(compare(recognizer, candidate, path, old));

    /* Several names may share one entry, which an earlier round may have corrected. */
    EACH (struct tree_entry, entry, candidate->entries)
        if (is_unpacked(entry) && entry->attr.size == old->attr.size)
            correct(entry, old, candidate->first, match);
    g_hash_table_remove(recognizer->candidates, old);
    return 0;
}

int recognize_files(struct archive *archive, const struct versions *previous,
                    const struct versions *next, struct tree_entry *state)
{
    g_autoptr(GHashTable) candidates = tree_entry_table_new(candidate_free);
    struct recognizer recognizer = {archive, previous, next, candidates};

    if (!previous->state)
        return 0;
    TRY(archive_compare(archive, NULL, previous->state, state, note_new, &recognizer));
    if (next)
        TRY(contents_check(
            versions_each_file(archive->packs, next->before, note_found, &recognizer),
            archive->store->workspace));
    if (g_hash_table_size(candidates) == 0)
        return 0;
    return archive_compare(archive, NULL, previous->state, state, recognize, &recognizer);
}
