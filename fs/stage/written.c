#include "stage/written.h"

#include "stage/row.h"

struct search {
    uint32_t since, until;
    GHashTable *tags;
};

gsize stage_row_tag(uint64_t id, const char *name)
{
    return name ? fingerprint_of(name, strlen(name)).low + id : id;
}

static int visit_version(void *context, struct span key, struct span value)
{
    const struct search *search = context;
    const char *bytes = key.data;
    const bool is_name = *bytes == ROW_NAME;

    if (key.size < (size_t)ROW_HEAD + is_name + ROW_VERSION ||
        (is_name && bytes[key.size - ROW_VERSION - 1]))
        return UX_DAMAGED;
    const char *name = is_name ? bytes + ROW_HEAD : NULL;

    if (row_generation(key) > search->since && row_generation(key) <= search->until)
        g_hash_table_add(search->tags, GSIZE_TO_POINTER(stage_row_tag(row_id(key), name)));
    return DB_KEEP;
}

int stage_find_written(struct stage *stage, uint32_t since, uint32_t until, GHashTable *tags)
{
    static const char node = ROW_NODE, name = ROW_NAME;
    struct search search = {since, until, tags};
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, false, &txn));
    TRY(db_scan(txn, (struct span){&node, 1}, visit_version, &search));
    return db_scan(txn, (struct span){&name, 1}, visit_version, &search);
}
