/* Operations on whole generations: copying, erasing, pruning and measuring. */

#include "stage/walk.h"
#include "sys/durable.h"

/* Each write transaction of a prune deletes this many versions, so that it needs little room. */
enum {
    PRUNED_AT_ONCE = 4096
};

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

static int drop_newer(void *generation, struct span key, struct span value)
{
    return row_generation(key) > *(uint32_t *)generation ? DB_DELETE : DB_KEEP;
}

static int drop_newer_rows(struct stage *stage, uint32_t generation)
{
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, true, &txn));
    for (const char *kind = walk_kinds; *kind; kind++)
        TRY(db_scan(txn, (struct span){kind, 1}, drop_newer, &generation));
    TRY(row_put_tentative(txn, 0));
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

int stage_withdraw(struct stage *stage, uint32_t generation)
{
    return drop_newer_rows(stage, generation - 1);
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

    TRY(walk_newer(&tally.walk, generation));
    *ret = tally.bytes;
    return 0;
}
