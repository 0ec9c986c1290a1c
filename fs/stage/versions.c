/* Operations on whole generations: copying, reverting, erasing, pruning and measuring. */

#include "stage/row.h"
#include "sys/durable.h"

/* Each write transaction of a prune deletes this many versions, so that it needs little room. */
enum {
    PRUNED_AT_ONCE = 4096
};

static const char kinds[] = {ROW_ANCESTOR, ROW_BASELINE, ROW_CONTENT, ROW_NAME,
                             ROW_NODE,     ROW_READ,     '\0'};

struct version {
    struct span key, value;
};

/* Visits the versions of each row together, oldest first. */
struct walk {
    int (*visit)(struct walk *walk, const struct version *versions, unsigned count);
    GArray *versions;
    struct stage *stage;
    struct db_txn *to; /* the write transaction, if the visitor writes */
};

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

    if (key.size < ROW_HEAD + ROW_VERSION)
        return UX_DAMAGED;
    if (walk->versions->len &&
        !have_same_stem(key, g_array_index(walk->versions, struct version, 0).key))
        TRY(finish_row(walk));
    g_array_append_vals(walk->versions, &(struct version){key, value}, 1);
    return DB_KEEP;
}

/* The walk sees the stage as it was at the start, whatever the visitor writes. */
static int walk_rows(struct walk *walk)
{
    g_autoptr(GArray) versions = ux_array_of(struct version);
    OWNED(db_txn) reading = NULL;

    walk->versions = versions;
    TRY(db_begin(walk->stage->db, false, &reading));
    for (const char *kind = kinds; *kind; kind++)
        TRY(db_scan(reading, (struct span){kind, 1}, collect_version, walk));
    return finish_row(walk);
}

/* Ends the walk's write transaction, which is committed unless R is an error. */
static int end_writing(struct walk *walk, int r)
{
    OWNED(db_txn) txn = g_steal_pointer(&walk->to);
    return r < 0 || !txn ? r : db_commit(&txn);
}

/* Whether one of the ascending PINS reads version I of a row. */
static bool is_pinned(const GArray *pins, const struct version *versions, unsigned count,
                      unsigned i)
{
    unsigned low = 0, high = pins->len;

    while (low < high) {
        const unsigned middle = low + (high - low) / 2;
        if (g_array_index(pins, uint32_t, middle) < row_generation(versions[i].key))
            low = middle + 1;
        else
            high = middle;
    }
    return low < pins->len && (i + 1 == count || g_array_index(pins, uint32_t, low) <
                                                     row_generation(versions[i + 1].key));
}

static bool names_data(const struct version *version, struct data_file *ret)
{
    struct node_row row;

    if (*(const char *)version->key.data != ROW_NODE || version->value.size < sizeof row)
        return false;
    memcpy(&row, version->value.data, sizeof row);
    *ret = row.data;
    return row.content == CONTENT_FILE;
}

struct copy {
    struct walk walk; /* first */
    const GArray *pins;
    struct stage *to;
    bool with_reads;
};

static int copy_row(struct walk *walk, const struct version *versions, unsigned count)
{
    const struct copy *copy = (struct copy *)walk;
    struct data_file data;

    if (*(const char *)versions->key.data == ROW_READ && !copy->with_reads)
        return 0;
    for (unsigned i = 0; i < count; i++) {
        if (!is_pinned(copy->pins, versions, count, i))
            continue;
        TRY(db_put(walk->to, versions[i].key, versions[i].value));
        const int r = names_data(&versions[i], &data)
                          ? stage_link_data(walk->stage, data, copy->to, data)
                          : 0;
        TRY(r == -EEXIST ? 0 : r);
    }
    return 0;
}

int stage_copy_pinned(struct stage *from, const GArray *pins, bool with_reads, struct stage *to)
{
    struct copy copy = {{copy_row, .stage = from}, pins, to, with_reads};
    struct stage_counters counters;

    TRY(db_begin(to->db, true, &copy.walk.to));
    /* The counters are read last, so that they cover every row even if a server goes on writing. */
    return end_writing(&copy.walk, walk_rows(&copy.walk)
                                       ?: stage_counters(from, &counters)
                                       ?: row_put_counters(copy.walk.to, counters));
}

int stage_copy(struct stage *from, uint32_t generation, struct stage *to)
{
    g_autoptr(GArray) pins = ux_array_of(uint32_t);

    g_array_append_val(pins, generation);
    return stage_copy_pinned(from, pins, false, to);
}

struct reversal {
    struct walk walk; /* first */
    uint32_t back_to, generation;
};

static int revert_row(struct walk *walk, const struct version *versions, unsigned count)
{
    const struct reversal *reversal = (struct reversal *)walk;
    const struct version *latest = &versions[count - 1];
    const uint32_t generation = GUINT32_TO_BE(reversal->generation);
    struct span value = {"", 0};
    char key[ROW_KEY_MAX];

    for (unsigned i = 0; i < count && row_generation(versions[i].key) <= reversal->back_to; i++)
        value = versions[i].value;
    if (row_generation(latest->key) <= reversal->back_to ||
        (value.size == latest->value.size &&
         memcmp(value.data, latest->value.data, value.size) == 0))
        return 0;
    if (latest->key.size > sizeof key)
        return UX_DAMAGED;
    memcpy(mempcpy(key, latest->key.data, latest->key.size - ROW_VERSION), &generation,
           ROW_VERSION);
    return db_put(walk->to, (struct span){key, latest->key.size}, value);
}

int stage_revert(struct stage *stage, uint32_t generation)
{
    struct reversal reversal = {{revert_row, .stage = stage}, generation};
    struct stage_counters counters;

    TRY(stage_counters(stage, &counters));
    counters.generation = reversal.generation = MAX(counters.generation, stage_pinned(stage)) + 1;
    TRY(db_begin(stage->db, true, &reversal.walk.to));
    return end_writing(&reversal.walk,
                       walk_rows(&reversal.walk) ?: row_put_counters(reversal.walk.to, counters));
}

static int drop_newer(void *generation, struct span key, struct span value)
{
    return row_generation(key) > *(uint32_t *)generation ? DB_DELETE : DB_KEEP;
}

static int drop_newer_rows(struct stage *stage, uint32_t generation)
{
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, true, &txn));
    for (const char *kind = kinds; *kind; kind++)
        TRY(db_scan(txn, (struct span){kind, 1}, drop_newer, &generation));
    TRY(db_commit(&txn));
    return db_sync(stage->db);
}

int stage_erase_newer(struct stage *stage, uint32_t generation)
{
    g_autoptr(GPtrArray) files = NULL;
    int r = drop_newer_rows(stage, generation);

    if (r == -ENOSPC) {
        stage_free_newer(stage, generation);
        r = drop_newer_rows(stage, generation);
    }
    TRY(r);
    TRY(file_list(stage->data, &files));
    EACH (struct listed, file, files)
        if (stage_data_parse_name(file->name).generation > generation)
            TRY(DURABLE(unlinkat(stage->data, file->name, 0)));
    return stage_trim(stage);
}

struct prune {
    struct walk walk; /* first */
    const GArray *pins;
    GPtrArray *keys;            /* of the versions to delete, as GBytes */
    GHashTable *needed, *freed; /* the ids of the data files to retain, and to remove */
};

/*
 * Sorts a row's versions into those to retain and to delete. A deletion is retained only if an
 * older version is.
 */
static int classify_row(struct walk *walk, const struct version *versions, unsigned count)
{
    struct prune *prune = (struct prune *)walk;
    struct data_file data;
    bool any = false;

    for (unsigned i = 0; i < count; i++) {
        const bool stays =
            is_pinned(prune->pins, versions, count, i) && (any || versions[i].value.size > 0);

        any |= stays;
        if (!stays)
            g_ptr_array_add(prune->keys, g_bytes_new(versions[i].key.data, versions[i].key.size));
        if (names_data(&versions[i], &data))
            g_hash_table_add(stays ? prune->needed : prune->freed, GSIZE_TO_POINTER(data.id));
    }
    return 0;
}

/* Versions are deleted in key order, so that each pin reads the same even if this stops halfway. */
static int delete_versions(struct stage *stage, GPtrArray *keys)
{
    for (unsigned done = 0; done < keys->len;) {
        OWNED(db_txn) txn = NULL;

        TRY(db_begin(stage->db, true, &txn));
        do {
            struct span key;
            key.data = g_bytes_get_data(keys->pdata[done++], &key.size);
            TRY(db_delete(txn, key));
        } while (done < keys->len && done % PRUNED_AT_ONCE != 0);
        TRY(db_commit(&txn));
    }
    return keys->len > 0 ? stage_trim(stage) : 0;
}

int stage_prune(struct stage *stage, const GArray *pins, bool is_served)
{
    g_autoptr(GPtrArray) keys = ux_list_of(g_bytes_unref);
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL),
                          freed = g_hash_table_new(NULL, NULL);
    struct prune prune = {{classify_row, .stage = stage}, pins, keys, needed, freed};
    g_autoptr(GPtrArray) files = NULL;

    TRY(walk_rows(&prune.walk));
    TRY(file_list(stage->data, &files));
    /* The files go first, since deleting rows takes space. No pin reads a row that names them. */
    EACH (struct listed, file, files) {
        void *id = GSIZE_TO_POINTER(stage_data_parse_name(file->name).id);
        if (!g_hash_table_contains(needed, id) && (!is_served || g_hash_table_contains(freed, id)))
            TRY(DURABLE(unlinkat(stage->data, file->name, 0)));
    }
    return delete_versions(stage, keys);
}

struct tally {
    struct walk walk; /* first */
    uint32_t since;
    uint64_t bytes;
};

static int add_row(struct walk *walk, const struct version *versions, unsigned count)
{
    struct tally *tally = (struct tally *)walk;
    const struct version *latest = &versions[count - 1];
    const char kind = *(const char *)latest->key.data;
    struct data_file data;
    struct attr file;

    if (row_generation(latest->key) <= tally->since || kind == ROW_READ)
        return 0;
    tally->bytes += latest->key.size + latest->value.size;
    if (names_data(latest, &data) && data.generation > tally->since &&
        attr_read(walk->stage->data, stage_data_name(data).text, &file, NULL) == 0)
        tally->bytes += file.blocks * 512;
    return 0;
}

int stage_measure_newer(struct stage *stage, uint32_t generation, uint64_t *ret)
{
    struct tally tally = {{add_row, .stage = stage}, generation};

    TRY(walk_rows(&tally.walk));
    *ret = tally.bytes;
    return 0;
}
