/* Reading a generation. */
#include "stage/row.h"

struct loader {
    uint32_t generation;
    const struct stage_visitor *visitor;
    void *context;
    int (*decode)(struct loader *loader);
    struct span stem, value; /* of the row being scanned: its newest visible version so far */
    GBytes *content;
};

static int decode_node(struct loader *loader)
{
    struct node_row row;

    if (loader->value.size < sizeof row)
        return UX_DAMAGED;
    memcpy(&row, loader->value.data, sizeof row);
    if (loader->value.size != sizeof row + row.origin_size + row.xattrs_size ||
        row.content > CONTENT_FILE || (row.content == CONTENT_BASE && !row.origin_size))
        return UX_DAMAGED;

    const char *tail = (const char *)loader->value.data + sizeof row;
    struct staged staged = {
        .base = row.base,
        .data = row.data,
        .changed = row.changed,
        .content = row.content,
        .origin = row.origin_size ? g_strndup(tail, row.origin_size) : NULL,
        .xattrs = row.xattrs_size ? g_bytes_new(tail + row.origin_size, row.xattrs_size) : NULL,
    };
    return loader->visitor->node(loader->context, row_id(loader->stem), &row.attr, &staged);
}

static int decode_name(struct loader *loader)
{
    const char *name = (const char *)loader->stem.data + ROW_HEAD;
    size_t size = loader->stem.size - ROW_HEAD;
    struct name_row row;

    if (loader->value.size != sizeof row || size < 2 || strnlen(name, size) != size - 1 ||
        strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return UX_DAMAGED;
    memcpy(&row, loader->value.data, sizeof row);
    return loader->visitor->name(loader->context, row_id(loader->stem), name, row.node,
                                 &row.replaced);
}

static int decode_read(struct loader *loader)
{
    const char *value = loader->value.data;
    struct read_row row;

    if (loader->value.size == sizeof row.seen)
        return 0;
    if (loader->value.size <= sizeof row || value[loader->value.size - 1])
        return UX_DAMAGED;
    memcpy(&row, value, sizeof row);
    return loader->visitor->read(loader->context,
                                 &(struct stage_read){row.seen, row.time, value + sizeof row});
}

int row_visit(struct span stem, struct span value, const struct stage_visitor *visitor,
              void *context)
{
    struct loader loader = {.visitor = visitor, .context = context, .stem = stem, .value = value};

    switch (*(const char *)stem.data) {
    case ROW_NODE:
        return visitor->node ? decode_node(&loader) : 0;
    case ROW_NAME:
        return visitor->name ? decode_name(&loader) : 0;
    case ROW_READ:
        return visitor->read ? decode_read(&loader) : 0;
    default:
        return 0;
    }
}

static int decode_content(struct loader *loader)
{
    loader->content = g_bytes_new(loader->value.data, loader->value.size);
    return 0;
}

static int finish_row(struct loader *loader)
{
    int r = loader->value.size > 0 ? loader->decode(loader) : 0;

    loader->value.size = 0;
    return r;
}

static int visit_version(void *context, struct span key, struct span value)
{
    struct loader *loader = context;

    if (key.size < ROW_HEAD + ROW_VERSION)
        return UX_DAMAGED;
    struct span stem = {key.data, key.size - ROW_VERSION};
    if (stem.size != loader->stem.size || memcmp(stem.data, loader->stem.data, stem.size) != 0)
        TRY(finish_row(loader));
    loader->stem = stem;
    if (row_generation(key) <= loader->generation)
        loader->value = value;
    return DB_KEEP;
}

static int scan(struct loader *loader, struct db_txn *txn, struct span prefix,
                int (*decode)(struct loader *loader))
{
    loader->decode = decode;
    TRY(db_scan(txn, prefix, visit_version, loader));
    return finish_row(loader);
}

int stage_load(struct stage *stage, uint32_t generation, const struct stage_visitor *visitor,
               void *context)
{
    static const char node = ROW_NODE, name = ROW_NAME, read = ROW_READ;
    struct loader loader = {.generation = generation, .visitor = visitor, .context = context};
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, false, &txn));
    if (visitor->node)
        TRY(scan(&loader, txn, (struct span){&node, 1}, decode_node));
    if (visitor->name)
        TRY(scan(&loader, txn, (struct span){&name, 1}, decode_name));
    if (visitor->read)
        TRY(scan(&loader, txn, (struct span){&read, 1}, decode_read));
    return 0;
}

static int load_rows_of(struct stage *stage, struct loader loader, enum row_kind kind, uint64_t id)
{
    OWNED(db_txn) txn = NULL;
    char head[ROW_HEAD];

    row_put_head(head, kind, id);
    TRY(db_begin(stage->db, false, &txn));
    return scan(&loader, txn, (struct span){head, sizeof head},
                kind == ROW_NODE ? decode_node : decode_name);
}

int stage_load_node(struct stage *stage, uint32_t generation, uint64_t id,
                    const struct stage_visitor *visitor, void *context)
{
    return load_rows_of(
        stage, (struct loader){.generation = generation, .visitor = visitor, .context = context},
        ROW_NODE, id);
}

int stage_load_names(struct stage *stage, uint32_t generation, uint64_t parent,
                     const struct stage_visitor *visitor, void *context)
{
    return load_rows_of(
        stage, (struct loader){.generation = generation, .visitor = visitor, .context = context},
        ROW_NAME, parent);
}

/* A missing row reads as empty. */
static int read_row(struct stage *stage, uint32_t generation, struct span stem, GBytes **ret)
{
    struct loader loader = {.generation = generation};
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, false, &txn));
    TRY(scan(&loader, txn, stem, decode_content));
    *ret = loader.content ?: g_bytes_new(NULL, 0);
    return 0;
}

int stage_read_inline(struct stage *stage, uint32_t generation, uint64_t node, GBytes **ret)
{
    char stem[ROW_HEAD];

    row_put_head(stem, ROW_CONTENT, node);
    return read_row(stage, generation, (struct span){stem, sizeof stem}, ret);
}

/* Reads the row of KIND whose key is the fingerprint KEY, or fails with -ENOENT. */
static int find_row(struct stage *stage, uint32_t generation, enum row_kind kind,
                    struct fingerprint key, GBytes **ret)
{
    g_autoptr(GBytes) value = NULL;
    char stem[ROW_READ_STEM];

    row_put_read_stem(stem, key);
    *stem = (char)kind;
    TRY(read_row(stage, generation, (struct span){stem, sizeof stem}, &value));
    if (g_bytes_get_size(value) == 0)
        return -ENOENT;
    *ret = g_steal_pointer(&value);
    return 0;
}

int stage_first_read(struct stage *stage, struct fingerprint path, struct baseline *ret)
{
    g_autoptr(GBytes) bytes = NULL;
    struct span value;

    TRY(find_row(stage, STAGE_LATEST, ROW_READ, path, &bytes));
    value.data = g_bytes_get_data(bytes, &value.size);
    if (value.size < sizeof *ret)
        return UX_DAMAGED;
    memcpy(ret, value.data, sizeof *ret);
    return row_read_is_presumed(value);
}

int stage_ancestor(struct stage *stage, struct fingerprint content, GBytes **ret)
{
    return find_row(stage, STAGE_LATEST, ROW_ANCESTOR, content, ret);
}

int stage_baseline(struct stage *stage, uint32_t generation, const char *path,
                   const struct baseline *replaced, struct baseline *ret)
{
    g_autoptr(GBytes) value = NULL;

    TRY(find_row(stage, generation, ROW_BASELINE, row_baseline_key(path, replaced), &value));
    if (g_bytes_get_size(value) < sizeof *ret)
        return UX_DAMAGED;
    memcpy(ret, g_bytes_get_data(value, NULL), sizeof *ret);
    return 0;
}
