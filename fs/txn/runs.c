#include "txn/runs.h"

#include <inttypes.h>

#include "stage/written.h"

static char *list_path(const struct txn *txn, const struct run *run)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);
    return g_strdup_printf("%s/run-%" PRIu32 "-%" PRIu32, stage, run->since, run->until);
}

static int find_rows(const struct txn *txn, const struct run *run, GHashTable *tags)
{
    g_autofree char *path = list_path(txn, run);
    g_autofree uint64_t *listed = NULL;
    size_t size = 0;

    if (!g_file_get_contents(path, (char **)&listed, &size, NULL) || size == 0) {
        const int r = stage_find_written(txn->stage, run->since, run->until, tags);
        return r < 0 ? store_fail(txn->store, r, "the stage") : 0;
    }
    for (size_t i = 0; i < size / sizeof *listed; i++)
        g_hash_table_add(tags, GSIZE_TO_POINTER(listed[i]));
    return 0;
}

/* Writes the list of a run's rows. It is only a hint, so this neither syncs nor fails. */
static void list_rows(const struct txn *txn, const struct run *run, GHashTable *tags)
{
    g_autofree char *path = list_path(txn, run);
    const size_t count = g_hash_table_size(tags);
    g_autofree uint64_t *listed = g_new(uint64_t, count);
    g_autofree void **keys = g_hash_table_get_keys_as_array(tags, NULL);

    for (size_t i = 0; i < count; i++)
        listed[i] = GPOINTER_TO_SIZE(keys[i]);
    g_file_set_contents_full(path, (const char *)listed, (gssize)(count * sizeof *listed),
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             0600, NULL);
}

int runs_close(struct txn *txn, uint32_t generation)
{
    GPtrArray *runs = txn->record->runs;

    if (runs->len == 0)
        return 0;

    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);
    struct run *last = runs->pdata[runs->len - 1];

    last->until = MIN(last->until, generation);
    TRY(find_rows(txn, last, tags));
    if (g_hash_table_size(tags) == 0)
        g_ptr_array_remove_index(runs, runs->len - 1);
    else
        list_rows(txn, last, tags);
    return 0;
}

/*
 * Adds the rows that make up the changes in DIRECTORY. A directory's own row is rewritten with each
 * of its entries, so it counts only if its mode, owner or xattrs have changed.
 */
static void find_changed(const struct image_node *directory, GHashTable *tags)
{
    if (directory->staged.origin &&
        directory->staged.changed & (ATTR_MODE | ATTR_OWNER | ATTR_XATTRS))
        g_hash_table_add(tags, GSIZE_TO_POINTER(stage_row_tag(directory->id, NULL)));
    EACH_IN_TREE (const struct image_name, name, directory->names) {
        const struct image_node *node = name->node;
        const bool is_directory = node && node->names;

        if (is_directory ? !image_is_in_place(name) : !image_is_idle_link(name))
            g_hash_table_add(tags, GSIZE_TO_POINTER(stage_row_tag(directory->id, name->name)));
        if (is_directory)
            find_changed(node, tags);
        else if (node && image_is_changed(node))
            g_hash_table_add(tags, GSIZE_TO_POINTER(stage_row_tag(node->id, NULL)));
    }
}

static GHashTable *changed_rows(const struct image *image)
{
    GHashTable *tags = g_hash_table_new(NULL, NULL);

    if (image && image->root)
        find_changed(image->root, tags);
    return tags;
}

static gboolean is_among(void *tag, void *unused, void *tags)
{
    return g_hash_table_contains(tags, tag);
}

void runs_share(const struct txn *from, uint32_t generation, struct txn *to)
{
    g_ptr_array_set_size(to->record->runs, 0);
    EACH (const struct run, each, from->record->runs) {
        const struct run run = {each->command, each->since, MIN(each->until, generation)};
        g_autofree char *list = list_path(from, &run), *copy = list_path(to, &run);

        if (run.since >= generation)
            continue;
        record_add_run(to->record, &run);
        (void)SYS(link(list, copy));
    }
}

/* A list that would be empty gets a tag that no row has, since an empty file counts as missing. */
void runs_forget(const struct txn *txn, const struct image *committed)
{
    g_autoptr(GHashTable) done = changed_rows(committed);

    EACH (const struct run, run, txn->record->runs) {
        g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);

        if (run->until == STAGE_LATEST || find_rows(txn, run, tags) < 0 ||
            g_hash_table_foreach_remove(tags, is_among, done) == 0)
            continue;
        g_hash_table_add(tags, GSIZE_TO_POINTER(1));
        list_rows(txn, run, tags);
    }
}

int runs_list_commands(const struct txn *txn, const struct image *image, char ***ret)
{
    g_autoptr(GHashTable) changed = changed_rows(image);
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

    EACH (const struct run, run, txn->record->runs) {
        g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);

        TRY(find_rows(txn, run, tags));
        if (g_hash_table_find(tags, is_among, changed))
            g_strv_builder_add(commands, run->command);
    }
    g_strv_builder_addv(commands, (const char **)txn->record->joined);
    *ret = g_strv_builder_end(commands);
    return 0;
}
