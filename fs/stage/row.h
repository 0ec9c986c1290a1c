/* How a stage's rows are keyed and laid out. */
#pragma once

#include <string.h>

#include "stage/stage.h"
#include "store/db.h"
#include "ux/error.h"

struct stage {
    struct db *db;
    int data; /* the directory of data files */
    _Atomic uint32_t pinned;
    _Atomic bool is_lazy;

    /* For walk.c, on the thread that may write: stem -> the generation that last wrote the row. */
    GHashTable *recent;
    uint32_t recent_after; /* it has all rows of the later generations */
};

struct stage_data_name {
    char text[48];
};
struct stage_data_name stage_data_name(struct data_file data);
struct data_file stage_data_parse_name(const char *name);

/* Opens a data file in order to free its blocks. Fails with -EMLINK if another stage shares it. */
int stage_data_open_unshared(struct stage *stage, struct data_file data);

/* The first byte of a key. */
enum row_kind {
    ROW_ANCESTOR = 'a',
    ROW_BASELINE = 'b',
    ROW_CONTENT = 'c',
    ROW_NAME = 'e',
    ROW_COUNTERS = 'm', /* this byte is the whole key, and the row has no versions */
    ROW_NODE = 'n',
    ROW_READ = 'r',
    ROW_TENTATIVE = 't', /* as ROW_COUNTERS; the value is the last tentative generation */
    ROW_MOVE = 'w',      /* likewise; the value is the number of the last relocation */
};

/*
 * A key is a stem followed by the generation. A stem is the kind, an id and, for a name, a first
 * read, an ancestor or a baseline, a tail. No stem is a prefix of another. Numbers are big-endian,
 * so the versions of a row sort oldest first.
 */
enum {
    ROW_HEAD = 1 + sizeof(uint64_t),
    ROW_VERSION = sizeof(uint32_t),
    ROW_READ_STEM = ROW_HEAD + sizeof(uint64_t),
    ROW_KEY_MAX = ROW_HEAD + NAME_MAX + 1 + ROW_VERSION,
};

/* Followed by the origin and the xattrs. An empty value, of any kind, is a deletion. */
struct node_row {
    struct attr attr, base;
    struct data_file data;
    uint32_t changed, content;
    uint32_t origin_size, xattrs_size;
};

struct name_row {
    uint64_t node;
    struct baseline replaced;
};

/* Followed by the path, with its NUL. Rows of an older format end after SEEN. */
struct read_row {
    struct baseline seen;
    int64_t time;
};

_Static_assert(sizeof(struct node_row) == 192 && sizeof(struct name_row) == 104, "the format");

static inline void row_put_head(char *key, enum row_kind kind, uint64_t id)
{
    id = GUINT64_TO_BE(id);
    key[0] = (char)kind;
    memcpy(key + 1, &id, sizeof id);
}

static inline void row_put_read_stem(char *key, struct fingerprint path)
{
    row_put_head(key, ROW_READ, path.high);
    memcpy(key + ROW_HEAD, &path.low, sizeof path.low);
}

/*
 * A baseline's row outlives the row of its name. The key includes the replaced attributes, so that
 * it does not match a later row for the same path.
 */
static inline struct fingerprint row_baseline_key(const char *path, const struct baseline *replaced)
{
    g_autoptr(GString) key = g_string_new_len((const char *)&replaced->attr, sizeof replaced->attr);

    g_string_append(key, path);
    return fingerprint_of(key->str, key->len);
}

static inline uint64_t row_id(struct span key)
{
    uint64_t id;

    memcpy(&id, (const char *)key.data + 1, sizeof id);
    return GUINT64_FROM_BE(id);
}

static inline uint32_t row_generation(struct span key)
{
    uint32_t generation;

    memcpy(&generation, (const char *)key.data + key.size - ROW_VERSION, ROW_VERSION);
    return GUINT32_FROM_BE(generation);
}

/* Whether the VALUE of a first read's row says that the next read replaces it. */
static inline bool row_read_is_presumed(struct span value)
{
    struct read_row row = {.time = 1};

    if (value.size >= sizeof row)
        memcpy(&row, value.data, sizeof row);
    return row.time == 0;
}

int row_put_counters(struct db_txn *txn, struct stage_counters counters);
int row_put_tentative(struct db_txn *txn, uint32_t generation); /* 0 deletes the row */

/* load.c: decodes a row of a node, a name or a first read, which is not a deletion, for VISITOR. */
int row_visit(struct span stem, struct span value, const struct stage_visitor *visitor,
              void *context);

/* batch.c: adds a row with a copy of VALUE, or a deletion if that is empty. */
void row_add(struct stage_batch *batch, struct span stem, struct span value);

/* Adds a row that gets the value which GENERATION reads, without holding that in memory. */
void row_add_restored(struct stage_batch *batch, struct span stem, uint32_t generation);
