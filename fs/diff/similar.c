/*
 * Pairing deleted files with added ones that are much alike. libgit2 scores a pair, but scoring
 * every pair takes quadratic time. So an index of the deleted files' lines picks a few likely
 * partners for each added file, and only those are scored.
 */

#include "diff/list.h"
#include "sys/libgit2.h"

enum {
    SIMILAR_MAX = 1 << 20,   /* larger files are not compared */
    SIMILAR_PAIRS = 1000000, /* no files are compared if there are more pairs than this */
    SIMILAR_PERCENT = 50,
    LINE_PART_MAX = 80,      /* libgit2 takes a longer line as several */
    SAMPLE_MAX = 256,        /* lines in a file's sample */
    FILES_PER_LINE_MAX = 32, /* a line in more files is common, and counts for only this many */
    SHORTLIST_MAX = 16,      /* files that are scored against an added one, for each kind of line */
};

struct candidate {
    struct change *change;
    unsigned position; /* in its list; of two files with equal scores, the earlier wins */
    git_hashsig *signature;
    GArray *sample;  /* of uint32_t: its lines' lowest hashes, which similar files tend to share */
    unsigned shared; /* how many of those the added file that is being paired has too */
    double likeness; /* that number, as a share of both samples */
};

static void candidate_free(struct candidate *candidate)
{
    if (candidate->signature)
        libgit2_api.hashsig_free(candidate->signature);
    g_array_unref(candidate->sample);
    g_free(candidate);
}

static GPtrArray *find_candidates(struct ux_changes *changes, char status)
{
    GPtrArray *found = ux_list_of(candidate_free);

    EACH (struct change, change, changes->list) {
        const struct attr *attr = &(change->new ?: change->old)->attr;

        if (change->shown.status != status || !S_ISREG(attr->mode) || attr->size == 0 ||
            attr->size > SIMILAR_MAX)
            continue;

        g_ptr_array_add(found, NEW(candidate, change, found->len, .sample = ux_array_of(uint32_t)));
    }
    return found;
}

/* Lines that libgit2 finds equal hash alike: indentation and carriage returns are left out. */
static void hash_lines(const char *text, size_t size, GArray *hashes)
{
    char line[LINE_PART_MAX];
    size_t length = 0;
    bool is_indent = true;

    for (size_t i = 0; i <= size; i++) {
        const bool ends = i == size || text[i] == '\n' || text[i] == '\0';

        is_indent = ends || (is_indent && g_ascii_isspace(text[i]));
        if (!is_indent && text[i] != '\r')
            line[length++] = text[i];
        if (length == LINE_PART_MAX || (ends && length > 0)) {
            const uint32_t hash = fingerprint_of(line, length).low;

            g_array_append_val(hashes, hash);
            length = 0;
        }
    }
}

/* A file that cannot be read, or is too short to say much, is left with an empty sample. */
static void describe(struct ux_changes *changes, struct candidate *candidate)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autoptr(GArray) hashes = ux_array_of(uint32_t);
    const struct change *change = candidate->change;

    if (diff_version_load(changes, change->new ?: change->old, &content) < 0)
        return;

    const char *text = g_bytes_get_data(content.bytes, NULL);
    if (libgit2_api.hashsig_create(&candidate->signature, text, content.size,
                                   GIT_HASHSIG_SMART_WHITESPACE) < 0)
        return;
    hash_lines(text, content.size, hashes);
    g_array_sort(hashes, ux_compare_uint32);
    for (unsigned i = 0; i < hashes->len && candidate->sample->len < SAMPLE_MAX; i++) {
        const uint32_t *hash = &g_array_index(hashes, uint32_t, i);

        if (i == 0 || hash[0] != hash[-1])
            g_array_append_vals(candidate->sample, hash, 1);
    }
}

static const struct candidate *candidate_at(const void *element)
{
    return *(struct candidate *const *)element;
}

static int compare_lengths(const void *a, const void *b)
{
    return (int)candidate_at(a)->sample->len - (int)candidate_at(b)->sample->len;
}

static int compare_likeness(const void *a, const void *b)
{
    const struct candidate *first = candidate_at(a), *second = candidate_at(b);

    if (first->likeness != second->likeness)
        return first->likeness > second->likeness ? -1 : 1;
    return (int)first->position - (int)second->position;
}

static void *line_of(const struct candidate *candidate, unsigned i)
{
    return GUINT_TO_POINTER(g_array_index(candidate->sample, uint32_t, i));
}

/*
 * A line's hash -> a GQueue of the files that have it. The shortest come first, since a line that
 * many share, such as a licence's, counts for most in those.
 */
static GHashTable *index_lines(GPtrArray *deleted)
{
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);

    g_ptr_array_sort(deleted, compare_lengths);
    EACH (struct candidate, old, deleted) {
        for (unsigned i = 0; i < old->sample->len; i++) {
            GQueue *files = g_hash_table_lookup(index, line_of(old, i));

            if (!files)
                g_hash_table_insert(index, line_of(old, i), files = g_queue_new());
            g_queue_push_tail(files, old);
        }
    }
    return index;
}

/*
 * Counts a shared line for the first of FILES, and adds those to SHARING. Files that are already
 * paired are removed from FILES.
 */
static void count_shared(GQueue *files, GPtrArray *sharing)
{
    unsigned count = 0;

    for (GList *link = files->head, *next; link && count < FILES_PER_LINE_MAX; link = next) {
        struct candidate *old = link->data;

        next = link->next;
        if (old->change->shown.status != 'D') {
            g_queue_delete_link(files, link);
            continue;
        }
        if (old->shared++ == 0)
            g_ptr_array_add(sharing, old);
        count++;
    }
}

/*
 * Adds to LIKELY the files that share the most of NEW's common lines, or of its rare ones. The two
 * kinds are counted apart, since only some of the files that have a common line are credited with
 * it.
 */
static void shortlist(GHashTable *index, const struct candidate *new, bool by_common,
                      GPtrArray *likely)
{
    g_autoptr(GPtrArray) sharing = g_ptr_array_new();

    for (unsigned i = 0; i < new->sample->len; i++) {
        GQueue *files = g_hash_table_lookup(index, line_of(new, i));

        if (files && (files->length > FILES_PER_LINE_MAX) == by_common)
            count_shared(files, sharing);
    }
    EACH (struct candidate, old, sharing) {
        old->likeness = (double)old->shared / (old->sample->len + new->sample->len);
        old->shared = 0;
    }
    g_ptr_array_sort(sharing, compare_likeness);
    for (unsigned i = 0; i < MIN(sharing->len, SHORTLIST_MAX); i++)
        g_ptr_array_add(likely, sharing->pdata[i]);
}

static const struct candidate *find_partner(GHashTable *index, const struct candidate *new)
{
    g_autoptr(GPtrArray) likely = g_ptr_array_new();
    const struct candidate *best = NULL;
    int most = SIMILAR_PERCENT - 1;

    shortlist(index, new, true, likely);
    shortlist(index, new, false, likely);
    EACH (const struct candidate, old, likely) {
        const int percent = libgit2_api.hashsig_compare(old->signature, new->signature);

        if (percent > most || (best && percent == most && old->position < best->position)) {
            most = percent;
            best = old;
        }
    }
    return best;
}

int ux_changes_find_similar(struct ux_changes *changes)
{
    g_autoptr(GPtrArray) deleted = find_candidates(changes, 'D');
    g_autoptr(GPtrArray) added = find_candidates(changes, 'A');
    const uint64_t pairs = (uint64_t)deleted->len * added->len;

    if (pairs == 0 || pairs > SIMILAR_PAIRS)
        return 0;
    TRY(libgit2_load());
    EACH (struct candidate, old, deleted)
        describe(changes, old);

    g_autoptr(GHashTable) index = index_lines(deleted);
    EACH (struct candidate, new, added) {
        describe(changes, new);

        const struct candidate *old = find_partner(index, new);
        if (old)
            diff_pair_as_rename(old->change, new->change);
    }
    diff_finish_list(changes);
    return 0;
}
