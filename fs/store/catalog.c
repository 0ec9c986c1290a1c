#include "store/catalog.h"

#include <inttypes.h>
#include <string.h>

#include "store/db.h"
#include "ux/error.h"
#include "ux/scope.h"

struct row {
    char *key;
    GVariant *value;
};

static void row_free(struct row *row)
{
    g_free(row->key);
    g_clear_pointer(&row->value, g_variant_unref);
    g_free(row);
}

static struct span span_of(const char *key)
{
    return (struct span){key, strlen(key)};
}

static int described(struct store *store, int r)
{
    return r < 0 ? store_fail(store, r, "the catalog") : 0;
}

void catalog_set(struct catalog_edit *edit, enum catalog_kind kind, const char *name,
                 GVariant *value)
{
    struct row *row =
        NEW(row, g_strdup_printf("%c%s", kind, name), value ? g_variant_ref_sink(value) : NULL);

    if (!edit->rows)
        edit->rows = ux_list_of(row_free);
    g_ptr_array_add(edit->rows, row);
}

void catalog_edit_clear(struct catalog_edit *edit)
{
    g_clear_pointer(&edit->rows, g_ptr_array_unref);
}

static int write_rows(struct db *db, GPtrArray *rows)
{
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(db, true, &txn));
    EACH (struct row, row, rows) {
        GVariant *value = row->value;
        TRY(value ? db_put(txn, span_of(row->key),
                           (struct span){g_variant_get_data(value), g_variant_get_size(value)})
                  : db_delete(txn, span_of(row->key)));
    }
    return db_commit(&txn);
}

int catalog_write(struct store *store, struct catalog_edit *edit)
{
    g_autoptr(GPtrArray) rows = g_steal_pointer(&edit->rows);

    g_assert(store->is_locked && "store lock held");
    return rows ? described(store, write_rows(store->catalog, rows)) : 0;
}

int catalog_put(struct store *store, enum catalog_kind kind, const char *name, GVariant *value)
{
    struct catalog_edit edit = {0};

    catalog_set(&edit, kind, name, value);
    return catalog_write(store, &edit);
}

/*
 * VALUE has passed its checksum, so GLib may trust it. For untrusted data GLib checks all earlier
 * offsets at each element of an array, which makes a walk take quadratic time.
 */
static GVariant *decode(struct span value)
{
    g_autoptr(GBytes) bytes = g_bytes_new(value.data, value.size);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, true));
}

int catalog_get(struct store *store, enum catalog_kind kind, const char *name, GVariant **ret)
{
    g_autofree char *key = g_strdup_printf("%c%s", kind, name);
    OWNED(db_txn) txn = NULL;
    struct span value;

    TRY(described(store, db_begin(store->catalog, false, &txn)));
    int r = db_get(txn, span_of(key), &value);
    if (r < 0 && r != -ENOENT)
        return described(store, r);
    *ret = r < 0 ? NULL : decode(value);
    return 0;
}

static int collect(void *records, struct span key, struct span value)
{
    g_ptr_array_add(records, decode(value));
    return DB_KEEP;
}

int catalog_all(struct store *store, enum catalog_kind kind, GPtrArray **ret)
{
    g_autoptr(GPtrArray) records = ux_list_of(g_variant_unref);
    OWNED(db_txn) txn = NULL;
    char prefix = (char)kind;

    TRY(described(store, db_begin(store->catalog, false, &txn)));
    TRY(described(store, db_scan(txn, (struct span){&prefix, 1}, collect, records)));
    *ret = g_steal_pointer(&records);
    return 0;
}

int catalog_sources(struct store *store, GVariant **ret)
{
    g_autoptr(GPtrArray) specs = NULL;

    TRY(catalog_all(store, CATALOG_SOURCE, &specs));
    *ret =
        specs->len
            ? g_variant_ref_sink(g_variant_new_array(NULL, (GVariant **)specs->pdata, specs->len))
            : NULL;
    return 0;
}

int catalog_verify(struct store *store)
{
    return described(store, db_verify(store->catalog));
}

struct catalog_number catalog_number(uint64_t number)
{
    struct catalog_number name;

    g_snprintf(name.text, sizeof name.text, "%020" PRIu64, number);
    return name;
}

int catalog_last(struct store *store, const char *counter, uint64_t *ret)
{
    g_autoptr(GVariant) record = NULL;

    TRY(catalog_get(store, CATALOG_COUNTERS, counter, &record));
    if (!record || !g_variant_lookup(record, "last", "t", ret))
        *ret = 0;
    return 0;
}

int catalog_next(struct store *store, const char *counter, uint64_t *ret)
{
    g_assert(store->is_locked && "store lock held");
    TRY(catalog_last(store, counter, ret));
    ++*ret;
    return 0;
}

void catalog_count(struct catalog_edit *edit, const char *counter, uint64_t value)
{
    catalog_set(edit, CATALOG_COUNTERS, counter, g_variant_new_parsed("{'last': <%t>}", value));
}
