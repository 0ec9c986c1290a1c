#include "stage/walk.h"

/*
 * The keys are not in order of generation, so the rows that were written lately are listed in
 * memory. Past this many, looking each up would save little over reading them all.
 */
enum {
    RECENT_MAX = 8192
};

const char walk_kinds[] = {ROW_ANCESTOR, ROW_BASELINE, ROW_CONTENT, ROW_NAME,
                           ROW_NODE,     ROW_READ,     '\0'};

static bool have_same_stem(struct span a, struct span b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size - ROW_VERSION) == 0;
}

static int finish_row(struct walk *walk)
{
    GArray *versions = walk->versions;
    const int r = versions->len ? walk->visit(walk, (void *)versions->data, versions->len) : 0;

    g_array_set_size(versions, 0);
    return r;
}

static int collect_version(void *context, struct span key, struct span value)
{
    struct walk *walk = context;

    if (key.size < ROW_HEAD + ROW_VERSION || key.size > ROW_KEY_MAX)
        return UX_DAMAGED;
    if (walk->versions->len &&
        !have_same_stem(key, g_array_index(walk->versions, struct version, 0).key))
        TRY(finish_row(walk));
    g_array_append_vals(walk->versions, &(struct version){key, value}, 1);
    return DB_KEEP;
}

/* PREFIXES is an array of GBytes. */
static int walk_prefixes(struct walk *walk, GPtrArray *prefixes)
{
    g_autoptr(GArray) versions = ux_array_of(struct version);
    OWNED(db_txn) own = NULL;

    walk->versions = versions;
    if (!walk->from)
        TRY(db_begin(walk->stage->db, false, &own));
    EACH (GBytes, bytes, prefixes) {
        struct span prefix;

        prefix.data = g_bytes_get_data(bytes, &prefix.size);
        TRY(db_scan(walk->from ?: own, prefix, collect_version, walk));
    }
    return finish_row(walk);
}

int walk_rows(struct walk *walk)
{
    g_autoptr(GPtrArray) prefixes = ux_list_of(g_bytes_unref);

    for (const char *kind = walk_kinds; *kind; kind++)
        g_ptr_array_add(prefixes, g_bytes_new_static(kind, 1));
    return walk_prefixes(walk, prefixes);
}

int walk_newer(struct walk *walk, uint32_t generation)
{
    const struct stage *stage = walk->stage;
    g_autoptr(GPtrArray) stems = g_ptr_array_new();

    if (generation < stage->recent_after)
        return walk_rows(walk);
    EACH_IN_TABLE (GBytes, stem, void, written, stage->recent)
        if (GPOINTER_TO_UINT(written) > generation)
            g_ptr_array_add(stems, stem);
    return walk_prefixes(walk, stems);
}

struct span walk_value_at(const struct version *versions, unsigned count, uint32_t generation)
{
    while (count > 0 && row_generation(versions[count - 1].key) > generation)
        count--;
    return count > 0 ? versions[count - 1].value : (struct span){"", 0};
}

void walk_note_written(struct stage *stage, struct span stem, uint32_t generation)
{
    if (stage->pinned == 0 || g_hash_table_size(stage->recent) == RECENT_MAX) {
        g_hash_table_remove_all(stage->recent);
        stage->recent_after = generation;
    }
    stage->recent_after = MIN(stage->recent_after, generation);
    if (generation > stage->recent_after)
        g_hash_table_insert(stage->recent, g_bytes_new(stem.data, stem.size),
                            GUINT_TO_POINTER(generation));
}
