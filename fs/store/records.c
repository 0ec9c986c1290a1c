/* Reading and writing the records of transactions, and of the trash, in the catalog. */
#include <inttypes.h>

#include "store/record.h"
#include "ux/error.h"

static int get(struct store *store, enum catalog_kind kind, const char *name, struct record **ret)
{
    g_autoptr(GVariant) stored = NULL;

    TRY(catalog_get(store, kind, name, &stored));
    *ret = stored ? record_decode(stored) : NULL;
    return 0;
}

int record_get(struct store *store, const char *name, struct record **ret)
{
    return get(store, CATALOG_TRANSACTION, name, ret);
}

int record_get_dropped(struct store *store, uint64_t id, struct record **ret)
{
    return get(store, CATALOG_TRASH, catalog_number(id).text, ret);
}

/* KINDS is a string of enum catalog_kind. Unless STAGE is 0, only its records are listed. */
static int list(struct store *store, const char *kinds, uint64_t stage, GPtrArray **ret)
{
    g_autoptr(GPtrArray) records = ux_list_of(record_free);

    for (; *kinds; kinds++) {
        g_autoptr(GPtrArray) all = NULL;

        TRY(catalog_all(store, *kinds, &all));
        EACH (GVariant, stored, all) {
            struct dropped_summary summary = {0};

            uint64_t unfilled = 0;

            if (stage && !record_decode_summary(stored, &summary)) {
                g_variant_lookup(stored, "stage", "t", &summary.stage);
                g_variant_lookup(stored, "unfilled", "(tu)", &unfilled, NULL);
            }
            if (summary.stage == stage || unfilled == stage)
                g_ptr_array_add(records, record_decode(stored));
        }
    }
    *ret = g_steal_pointer(&records);
    return 0;
}

int record_all(struct store *store, GPtrArray **ret)
{
    g_assert(store->is_locked && "store lock held");
    return list(store, (const char[]){CATALOG_TRANSACTION, 0}, 0, ret);
}

int record_all_dropped(struct store *store, GPtrArray **ret)
{
    return list(store, (const char[]){CATALOG_TRASH, 0}, 0, ret);
}

int record_all_with_dropped(struct store *store, GPtrArray **ret)
{
    g_assert(store->is_locked && "store lock held");
    return record_all_of_stage(store, 0, ret);
}

int record_all_of_stage(struct store *store, uint64_t stage, GPtrArray **ret)
{
    return list(store, (const char[]){CATALOG_TRANSACTION, CATALOG_TRASH, 0}, stage, ret);
}

int record_summarize_dropped(struct store *store, GArray **ret)
{
    g_autoptr(GPtrArray) all = NULL;
    struct dropped_summary summary;

    TRY(catalog_all(store, CATALOG_TRASH, &all));
    *ret = g_array_new(false, false, sizeof summary);
    EACH (GVariant, stored, all)
        if (record_decode_summary(stored, &summary))
            g_array_append_val(*ret, summary);
    return 0;
}

static void set(struct catalog_edit *edit, const struct record *record, GVariant *value)
{
    if (record->state == TXN_DROPPED)
        catalog_set(edit, CATALOG_TRASH, catalog_number(record->dropped.id).text, value);
    else
        catalog_set(edit, CATALOG_TRANSACTION, record->name, value);
}

void record_set(struct catalog_edit *edit, const struct record *record)
{
    const bool is_over = record->state == TXN_COMMITTED || record->state == TXN_ABORTED;

    g_assert((is_over || record->state <= TXN_DROPPED) && "state can be stored");
    set(edit, record, is_over ? NULL : record_encode(record));
}

void record_delete(struct catalog_edit *edit, const struct record *record)
{
    set(edit, record, NULL);
}

int record_all_extras(struct store *store, char ***ret)
{
    g_autoptr(GVariant) stored = NULL;

    TRY(catalog_get(store, CATALOG_COUNTERS, "extras", &stored));
    if (!stored || !g_variant_lookup(stored, "paths", "^aay", ret))
        *ret = g_new0(char *, 1);
    return 0;
}

int record_note_extras(struct store *store, const struct record *record, struct catalog_edit *edit)
{
    g_auto(GStrv) all = NULL;

    if (!*record->extras)
        return 0;
    TRY(record_all_extras(store, &all));
    record_add_to_list(&all, record->extras);
    catalog_set(edit, CATALOG_COUNTERS, "extras", g_variant_new_parsed("{'paths': <%^aay>}", all));
    return 0;
}

int record_put(struct store *store, const struct record *record)
{
    struct catalog_edit edit = {0};

    record_set(&edit, record);
    return catalog_write(store, &edit);
}

char *record_stage_path(const struct store *store, uint64_t stage)
{
    return g_strdup_printf("%s/stages/%" PRIu64, store->path, stage);
}

char *record_preserved_path(const struct store *store, const struct record *record)
{
    return *record->parent ? g_strdup_printf("%s/stages/%" PRIu64 "/preserved-%" PRIu64,
                                             store->path, record->stage, record->base)
                           : NULL;
}
