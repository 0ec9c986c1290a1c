/* Collects rows into batches, and writes them. */
#include <fcntl.h>

#include "stage/walk.h"
#include "sys/durable.h"

/*
 * How many first reads one LMDB transaction writes. LMDB never frees the memory of a page that was
 * once dirty, and each first read dirties a page of its own.
 */
enum {
    READS_AT_ONCE = 256
};

struct row {
    GBytes *value; /* NULL deletes the row */
    size_t size;
    uint32_t restored; /* unless 0, the value is that of this generation instead */
    char stem[];
};

struct first_read {
    struct fingerprint path;
    struct baseline seen;
    struct span value; /* of its row */
};

struct stage_batch {
    GPtrArray *rows;
    GArray *reads; /* of struct first_read. One block, so that reading a tree fragments no heap */
    GStringChunk *read_values;
    /* The low half of a path's fingerprint -> its index in `reads`, plus one. */
    GHashTable *read_places;
    GArray *written, *dropped; /* of struct data_file */
    bool is_tentative;
};

static void row_free(struct row *row)
{
    g_bytes_unref(row->value);
    g_free(row);
}

struct stage_batch *stage_batch_new(void)
{
    struct stage_batch *batch = g_new0(struct stage_batch, 1);

    batch->rows = ux_list_of(row_free);
    batch->reads = ux_array_of(struct first_read);
    batch->read_values = g_string_chunk_new(1 << 16);
    batch->read_places = g_hash_table_new(NULL, NULL);
    batch->written = ux_array_of(struct data_file);
    batch->dropped = ux_array_of(struct data_file);
    return batch;
}

void stage_batch_free(struct stage_batch *batch)
{
    g_ptr_array_unref(batch->rows);
    g_array_unref(batch->reads);
    g_string_chunk_free(batch->read_values);
    g_hash_table_unref(batch->read_places);
    g_array_unref(batch->written);
    g_array_unref(batch->dropped);
    g_free(batch);
}

bool stage_batch_is_empty(const struct stage_batch *batch)
{
    return batch->rows->len + batch->reads->len + batch->written->len + batch->dropped->len == 0;
}

bool stage_batch_has_rows(const struct stage_batch *batch)
{
    return batch->rows->len > 0;
}

/* Takes ownership of VALUE. */
static void add(struct stage_batch *batch, enum row_kind kind, uint64_t id, struct span tail,
                GBytes *value)
{
    struct row *row = g_malloc(sizeof *row + ROW_HEAD + tail.size);

    row->value = value;
    row->size = ROW_HEAD + tail.size;
    row->restored = 0;
    row_put_head(row->stem, kind, id);
    if (tail.size > 0)
        memcpy(row->stem + ROW_HEAD, tail.data, tail.size);
    g_ptr_array_add(batch->rows, row);
}

void row_add(struct stage_batch *batch, struct span stem, struct span value)
{
    const char *bytes = stem.data;

    add(batch, *bytes, row_id(stem), (struct span){bytes + ROW_HEAD, stem.size - ROW_HEAD},
        value.size > 0 ? g_bytes_new(value.data, value.size) : NULL);
}

void row_add_restored(struct stage_batch *batch, struct span stem, uint32_t generation)
{
    row_add(batch, stem, (struct span){0});
    ((struct row *)batch->rows->pdata[batch->rows->len - 1])->restored = generation;
}

static GBytes *encode_node(const struct attr *attr, const struct staged *staged)
{
    struct node_row row = {
        .attr = *attr,
        .base = staged->base,
        .data = staged->data,
        .changed = staged->changed,
        .content = staged->content,
        .origin_size = staged->origin ? strlen(staged->origin) : 0,
        .xattrs_size = staged->xattrs ? g_bytes_get_size(staged->xattrs) : 0,
    };
    size_t size = sizeof row + row.origin_size + row.xattrs_size;
    char *value = g_malloc(size), *at = mempcpy(value, &row, sizeof row);

    if (staged->origin)
        at = mempcpy(at, staged->origin, row.origin_size);
    if (staged->xattrs)
        memcpy(at, g_bytes_get_data(staged->xattrs, NULL), row.xattrs_size);
    return g_bytes_new_take(value, size);
}

void stage_put_node(struct stage_batch *batch, uint64_t id, const struct attr *attr,
                    const struct staged *staged)
{
    add(batch, ROW_NODE, id, (struct span){0}, staged ? encode_node(attr, staged) : NULL);
}

void stage_put_name(struct stage_batch *batch, uint64_t parent, const char *name, uint64_t node,
                    const struct baseline *replaced)
{
    add(batch, ROW_NAME, parent, (struct span){name, strlen(name) + 1},
        replaced ? g_bytes_new(&(struct name_row){node, *replaced}, sizeof(struct name_row))
                 : NULL);
}

void stage_put_inline(struct stage_batch *batch, uint64_t node, GBytes *content)
{
    bool any = content && g_bytes_get_size(content) > 0;
    add(batch, ROW_CONTENT, node, (struct span){0}, any ? g_bytes_ref(content) : NULL);
}

void stage_restore_inline(struct stage_batch *batch, uint64_t node, uint32_t generation)
{
    char stem[ROW_HEAD];

    row_put_head(stem, ROW_CONTENT, node);
    row_add_restored(batch, (struct span){stem, sizeof stem}, generation);
}

void stage_put_ancestor(struct stage_batch *batch, struct fingerprint content_key, GBytes *content)
{
    add(batch, ROW_ANCESTOR, content_key.high,
        (struct span){&content_key.low, sizeof content_key.low}, g_bytes_ref(content));
}

void stage_put_baseline(struct stage_batch *batch, const char *path,
                        const struct baseline *replaced, const struct baseline *baseline)
{
    const struct fingerprint key = row_baseline_key(path, replaced);

    add(batch, ROW_BASELINE, key.high, (struct span){&key.low, sizeof key.low},
        g_bytes_new(baseline, sizeof *baseline));
}

const struct baseline *stage_batch_first_read(const struct stage_batch *batch,
                                              struct fingerprint path)
{
    size_t place =
        GPOINTER_TO_SIZE(g_hash_table_lookup(batch->read_places, GSIZE_TO_POINTER(path.low)));
    const struct first_read *read =
        place ? &g_array_index(batch->reads, struct first_read, place - 1) : NULL;

    return read && fingerprint_equal(read->path, path) ? &read->seen : NULL;
}

static void add_read(struct stage_batch *batch, struct first_read read)
{
    if (stage_batch_first_read(batch, read.path))
        return;
    read.value.data =
        g_string_chunk_insert_len(batch->read_values, read.value.data, (gssize)read.value.size);
    g_array_append_val(batch->reads, read);
    g_hash_table_insert(batch->read_places, GSIZE_TO_POINTER(read.path.low),
                        GSIZE_TO_POINTER(batch->reads->len));
}

void stage_put_read(struct stage_batch *batch, const struct stage_read *read)
{
    const struct read_row row = {read->seen, read->time};
    g_autoptr(GString) value =
        g_string_append(g_string_new_len((void *)&row, sizeof row), read->path);

    add_read(batch, (struct first_read){fingerprint_of(read->path, strlen(read->path)),
                                        read->seen,
                                        {value->str, value->len + 1}});
}

void stage_set_read(struct stage_batch *batch, const char *path, const struct stage_read *read)
{
    g_autoptr(GString) value = g_string_new(NULL);
    char stem[ROW_READ_STEM];

    if (read) {
        g_string_append_len(value, (void *)&(struct read_row){read->seen, read->time},
                            sizeof(struct read_row));
        g_string_append_len(value, path, (gssize)strlen(path) + 1);
    }
    row_put_read_stem(stem, fingerprint_of(path, strlen(path)));
    row_add(batch, (struct span){stem, sizeof stem}, (struct span){value->str, value->len});
}

void stage_batch_set_tentative(struct stage_batch *batch)
{
    batch->is_tentative = true;
}

void stage_batch_append(struct stage_batch *batch, struct stage_batch *later)
{
    g_ptr_array_extend_and_steal(batch->rows, g_steal_pointer(&later->rows));
    later->rows = g_ptr_array_new();
    for (unsigned i = 0; i < later->reads->len; i++)
        add_read(batch, g_array_index(later->reads, struct first_read, i));
    g_array_append_vals(batch->written, later->written->data, later->written->len);
    g_array_append_vals(batch->dropped, later->dropped->data, later->dropped->len);
    stage_batch_free(later);
}

void stage_put_data(struct stage_batch *batch, struct data_file data)
{
    g_array_append_val(batch->written, data);
}

void stage_drop_data(struct stage_batch *batch, struct data_file data)
{
    g_array_append_val(batch->dropped, data);
}

struct versions {
    uint32_t pinned, restored;
    struct span value; /* the row's new value */
    GBytes *copy;      /* of the restored value */
    bool any_pinned;
    bool is_current; /* the newest pinned version has the new value */
};

static int find_restored(void *context, struct span key, struct span value)
{
    struct versions *versions = context;

    if (row_generation(key) <= versions->restored) {
        g_bytes_unref(versions->copy);
        versions->copy = g_bytes_new(value.data, value.size);
    }
    return DB_KEEP;
}

static int drop_unpinned(void *context, struct span key, struct span value)
{
    struct versions *versions = context;

    if (row_generation(key) > versions->pinned)
        return DB_DELETE;
    versions->any_pinned = true;
    versions->is_current =
        value.size == versions->value.size &&
        (value.size == 0 || memcmp(value.data, versions->value.data, value.size) == 0);
    return DB_KEEP;
}

static int write_row(struct db_txn *txn, const struct row *row, uint32_t generation,
                     uint32_t pinned)
{
    struct versions versions = {pinned, row->restored, {"", 0}};
    const struct span stem = {row->stem, row->size};
    uint32_t version = GUINT32_TO_BE(generation);
    char key[ROW_KEY_MAX];

    const int r = row->restored ? db_scan(txn, stem, find_restored, &versions) : 0;
    g_autoptr(GBytes) copy = versions.copy;
    TRY(r);
    if (copy ?: row->value)
        versions.value.data = g_bytes_get_data(copy ?: row->value, &versions.value.size) ?: "";

    TRY(db_scan(txn, stem, drop_unpinned, &versions));
    if (versions.any_pinned ? versions.is_current : versions.value.size == 0)
        return 0;
    memcpy(mempcpy(key, row->stem, row->size), &version, sizeof version);
    return db_put(txn, (struct span){key, row->size + sizeof version}, versions.value);
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *first = *(struct row *const *)a, *second = *(struct row *const *)b;
    return memcmp(first->stem, second->stem, MIN(first->size, second->size));
}

/* Sorts ROWS by key, and drops each row that a later one with the same key replaces. */
static void sort_rows(GPtrArray *rows)
{
    unsigned count = 0;

    g_ptr_array_sort(rows, compare_rows); /* this sort is stable */
    for (unsigned i = 0; i < rows->len; i++) {
        struct row *row = rows->pdata[i];

        if (i + 1 < rows->len && compare_rows(&row, &rows->pdata[i + 1]) == 0)
            continue;
        rows->pdata[i] = rows->pdata[count];
        rows->pdata[count++] = row;
    }
    g_ptr_array_set_size(rows, (int)count);
}

static int visit_row(const struct row *row, const struct stage_visitor *visitor, void *context)
{
    const struct span stem = {row->stem, row->size};
    struct span value = {0};

    if (row->value)
        value.data = g_bytes_get_data(row->value, &value.size);
    if (*row->stem == ROW_CONTENT)
        return visitor->content ? visitor->content(context, row_id(stem)) : 0;
    if (row->value)
        return row_visit(stem, value, visitor, context);
    if (*row->stem == ROW_NODE && visitor->node)
        return visitor->node(context, row_id(stem), NULL, NULL);
    if (*row->stem == ROW_NAME && visitor->name)
        return visitor->name(context, row_id(stem), row->stem + ROW_HEAD, 0, NULL);
    return 0;
}

int stage_batch_visit(struct stage_batch *batch, const struct stage_visitor *visitor, void *context)
{
    sort_rows(batch->rows);
    EACH (const struct row, row, batch->rows)
        TRY(visit_row(row, visitor, context));
    return 0;
}

void stage_batch_repeat_deletions(struct stage_batch *batch, struct stage_batch *earlier)
{
    sort_rows(earlier->rows);
    EACH (const struct row, row, earlier->rows)
        if (!row->value && !row->restored)
            row_add(batch, (struct span){row->stem, row->size}, (struct span){0});
}

static int sync_data(struct stage *stage, GArray *files)
{
    AUTO(durable_barrier_clear) struct barrier barrier = {0};

    for (unsigned i = 0; i < files->len; i++) {
        AUTO_FD fd = stage_open_data(stage, g_array_index(files, struct data_file, i), O_RDONLY);
        TRY(durable_barrier_add(&barrier, TRY(fd)));
    }
    if (files->len > 0)
        TRY(durable_barrier_add(&barrier, stage->data));
    return durable_barrier_wait(&barrier);
}

/* The files keep their length, so after a crash a file that was being deleted reads as zeros. */
void stage_free_dropped(struct stage *stage, const struct stage_batch *batch)
{
    for (unsigned i = 0; i < batch->dropped->len; i++) {
        AUTO_FD fd =
            stage_data_open_unshared(stage, g_array_index(batch->dropped, struct data_file, i));
        if (fd >= 0)
            fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, lseek(fd, 0, SEEK_END));
    }
    if (batch->dropped->len > 0)
        stage_settle_space(stage);
}

static int note_exists(void *exists, struct span key, struct span value)
{
    *(bool *)exists = value.size > 0 && !row_read_is_presumed(value);
    return DB_KEEP;
}

static int write_read(struct stage *stage, struct db_txn *txn, const struct first_read *read,
                      uint32_t generation)
{
    uint32_t version = GUINT32_TO_BE(generation);
    char key[ROW_READ_STEM + ROW_VERSION];
    bool exists = false;

    row_put_read_stem(key, read->path);
    memcpy(key + ROW_READ_STEM, &version, sizeof version);
    TRY(db_scan(txn, (struct span){key, ROW_READ_STEM}, note_exists, &exists));
    if (exists)
        return 0;
    walk_note_written(stage, (struct span){key, ROW_READ_STEM}, generation);
    return db_put(txn, (struct span){key, sizeof key}, read->value);
}

static int compare_reads(const void *a, const void *b)
{
    uint64_t first = (*(struct first_read *const *)a)->path.high,
             second = (*(struct first_read *const *)b)->path.high;
    return (first > second) - (first < second);
}

/*
 * First reads need not be atomic with the other rows. If there are many, all but the last few are
 * committed ahead in transactions of their own, and *TXN is replaced.
 */
static int write_reads(struct stage *stage, GArray *reads, struct stage_counters counters,
                       struct db_txn **txn)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(reads->len);

    for (unsigned i = 0; i < reads->len; i++)
        g_ptr_array_add(sorted, &g_array_index(reads, struct first_read, i));
    g_ptr_array_sort(sorted, compare_reads);
    for (unsigned i = 0; i < sorted->len; i++) {
        if (i > 0 && i % READS_AT_ONCE == 0) {
            TRY(row_put_counters(*txn, counters));
            TRY(db_commit(txn));
            TRY(db_begin(stage->db, true, txn));
        }
        TRY(write_read(stage, *txn, sorted->pdata[i], counters.generation));
    }
    return 0;
}

static bool has_read(const struct stage_batch *batch, const struct row *row)
{
    struct fingerprint path = {.high = row_id((struct span){row->stem, row->size})};

    memcpy(&path.low, row->stem + ROW_HEAD, sizeof path.low);
    return stage_batch_first_read(batch, path) != NULL;
}

int stage_write(struct stage *stage, struct stage_batch *batch, struct stage_counters counters,
                uint32_t pinned)
{
    OWNED(db_txn) txn = NULL;

    if (!stage->is_lazy)
        TRY(sync_data(stage, batch->written));
    sort_rows(batch->rows);
    TRY(db_begin(stage->db, true, &txn));
    TRY(write_reads(stage, batch->reads, counters, &txn));
    EACH (const struct row, row, batch->rows) {
        /* A read of this batch is later than a deletion that is only being repeated. */
        if (*row->stem == ROW_READ && has_read(batch, row))
            continue;
        walk_note_written(stage, (struct span){row->stem, row->size}, counters.generation);
        TRY(write_row(txn, row, counters.generation, pinned));
    }
    if (batch->is_tentative)
        TRY(row_put_tentative(txn, counters.generation));
    TRY(row_put_counters(txn, counters));
    TRY(db_commit(&txn));
    for (unsigned i = 0; i < batch->dropped->len; i++)
        stage_remove_data(stage, g_array_index(batch->dropped, struct data_file, i));
    return 0;
}
