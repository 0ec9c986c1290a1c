#include "revision/versions.h"

#include "store/record.h"

struct versions *versions_new(uint64_t number)
{
    const int64_t now = attr_now();

    return NEW(versions, number, now, now, tree_entry_new_top(), tree_entry_new_top());
}

void versions_free(struct versions *versions)
{
    if (!versions)
        return;
    tree_entry_unref(versions->before);
    tree_entry_unref(versions->after);
    tree_entry_unref(versions->state);
    tree_entry_unref(versions->quick_scan);
    g_free(versions);
}

int versions_each_file(struct packs *packs, struct tree_entry *top,
                       void (*visit)(void *context, struct tree_entry *file), void *context)
{
    if (!tree_entry_is_directory(top)) {
        if (tree_entry_exists(top))
            visit(context, top);
        return 0;
    }
    TRY(tree_entry_load(packs, top));
    EACH_CHILD (name, child, top)
        TRY(versions_each_file(packs, child, visit, context));
    return 0;
}

static void add_file(void *table, struct tree_entry *file)
{
    g_hash_table_add(table, file);
}

int versions_index_files(struct packs *packs, struct tree_entry *top, GHashTable *table)
{
    return versions_each_file(packs, top, add_file, table);
}

static void take_found(void *table, struct tree_entry *file)
{
    const struct tree_entry *found = g_hash_table_lookup(table, file);

    if (!found || !S_ISREG(file->attr.mode) || found->attr.size != file->attr.size)
        return;
    tree_entry_take_contents(file, found);
    file->generation = found->generation;
}

int versions_share_contents(struct packs *packs, struct versions *versions)
{
    g_autoptr(GHashTable) found = tree_entry_table_new(NULL);

    TRY(versions_index_files(packs, versions->before, found));
    return versions_each_file(packs, versions->after, take_found, found);
}

static int decode_tree(GVariant *stored, const char *key, struct tree_entry **ret)
{
    g_autoptr(GVariant) value = g_variant_lookup_value(stored, key, G_VARIANT_TYPE_BYTESTRING);
    g_autoptr(GBytes) bytes = value ? g_variant_get_data_as_bytes(value) : NULL;

    return bytes ? tree_entry_decode(bytes, ret) : 0;
}

/*
 * A commit does not sync history's copy of what it wrote, so after a reboot that copy is not
 * trusted.
 */
static void distrust(void *unused, struct tree_entry *file)
{
    if (file->storage == STORAGE_FILE)
        tree_entry_set_storage(file, STORAGE_UNSAVED, NULL, 0);
}

int versions_get(struct store *store, uint64_t number, struct versions **ret)
{
    OWNED(versions) versions = g_new0(struct versions, 1);
    g_autoptr(GVariant) stored = NULL;
    g_autofree char *boot = NULL;
    const char *written = "";
    gboolean reaches = false;

    *ret = NULL;
    TRY(catalog_get(store, CATALOG_VERSIONS, catalog_number(number).text, &stored));
    if (!stored)
        return 0;
    if (decode_tree(stored, "before", &versions->before) < 0 ||
        decode_tree(stored, "after", &versions->after) < 0 ||
        decode_tree(stored, "state", &versions->state) < 0 ||
        decode_tree(stored, "glance", &versions->quick_scan) < 0)
        return store_fail(store, UX_DAMAGED, "a revision");
    g_variant_lookup(stored, "begun", "x", &versions->begun);
    g_variant_lookup(stored, "time", "x", &versions->time);
    g_variant_lookup(stored, "lender", "t", &versions->lender);
    g_variant_lookup(stored, "reaches", "b", &reaches);
    versions->number = number;
    versions->reaches = reaches;
    if (g_variant_lookup(stored, "boot", "&s", &written) && TRY(record_read_boot(&boot)) == 0 &&
        strcmp(boot, written) != 0)
        TRY(versions_each_file(NULL, versions->after, distrust, NULL));
    *ret = g_steal_pointer(&versions);
    return 0;
}

static void encode_tree(GVariantDict *fields, const char *key, const struct tree_entry *tree)
{
    g_autoptr(GBytes) bytes = tree ? tree_entry_encode(tree) : NULL;

    if (bytes)
        g_variant_dict_insert_value(
            fields, key, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true));
}

int versions_set(struct catalog_edit *edit, const struct versions *versions)
{
    g_autoptr(GVariantDict) fields = g_variant_dict_new(NULL);
    g_autofree char *boot = NULL;

    if (!versions->state) {
        TRY(record_read_boot(&boot));
        g_variant_dict_insert(fields, "boot", "s", boot);
        g_variant_dict_insert(fields, "begun", "x", versions->begun);
        encode_tree(fields, "glance", versions->quick_scan);
    }
    encode_tree(fields, "before", versions->before);
    encode_tree(fields, "after", versions->after);
    encode_tree(fields, "state", versions->state);
    g_variant_dict_insert(fields, "time", "x", versions->time);
    g_variant_dict_insert(fields, "lender", "t", versions->lender);
    g_variant_dict_insert(fields, "reaches", "b", versions->reaches);
    catalog_set(edit, CATALOG_VERSIONS, catalog_number(versions->number).text,
                g_variant_dict_end(fields));
    return 0;
}

static int read_counter(struct store *store, const char *name, uint64_t *ret)
{
    TRY(catalog_next(store, name, ret));
    --*ret;
    return 0;
}

int revision_range(struct store *store, uint64_t *first, uint64_t *last)
{
    TRY(catalog_next(store, "pruned", first));
    return read_counter(store, "revision", last);
}

int revision_last_packed(struct store *store, uint64_t *ret)
{
    uint64_t pruned;

    TRY(read_counter(store, "pruned", &pruned));
    TRY(read_counter(store, "packed", ret));
    *ret = MAX(*ret, pruned);
    return 0;
}

int revision_account_total(struct store *store, uint64_t *bytes)
{
    return read_counter(store, "bytes", bytes);
}

int revision_account_get(struct store *store, uint64_t revision, struct account *ret)
{
    g_autoptr(GVariant) stored = NULL;

    TRY(catalog_get(store, CATALOG_ACCOUNT, catalog_number(revision).text, &stored));
    if (!stored)
        return store_fail(store, UX_DAMAGED, "a revision");
    *ret = (struct account){0};
    g_variant_lookup(stored, "time", "x", &ret->time);
    g_variant_lookup(stored, "bytes", "t", &ret->bytes);
    return 0;
}

void revision_account_set(struct catalog_edit *edit, uint64_t revision, struct account account)
{
    catalog_set(edit, CATALOG_ACCOUNT, catalog_number(revision).text,
                g_variant_new_parsed("{'time': <%x>, 'bytes': <%t>}", account.time, account.bytes));
}
