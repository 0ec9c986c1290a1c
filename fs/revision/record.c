/* Reading the record of a revision. */
#include "revision/record.h"

int revision_get(struct store *store, uint64_t revision, GVariant **ret)
{
    TRY(catalog_get(store, CATALOG_REVISION, catalog_number(revision).text, ret));
    return *ret ? 0 : store_fail(store, UX_DAMAGED, "a revision");
}

GVariant *revision_git_records(GVariant *record)
{
    return g_variant_lookup_value(record, "git", G_VARIANT_TYPE("aa{sv}"));
}

void revision_add_written(const struct store *store, GVariant *record, GHashTable *paths)
{
    g_autoptr(GPtrArray) changes = revision_changes(record);

    EACH (const struct ux_change, change, changes)
        if (S_ISREG(change->new_mode))
            g_hash_table_add(paths, g_canonicalize_filename(change->path, store->workspace));
}

static void add_renewals(GVariant *record, GHashTable *renewals)
{
    struct renewal each;

    EACH_TUPLE (record, "renewals", "a(xx)", "(xx)", &each.from, &each.to) {
        GArray *earlier = g_hash_table_lookup(renewals, &each.to);

        if (!earlier) {
            earlier = g_array_new(false, false, sizeof each.from);
            g_hash_table_insert(renewals, g_memdup2(&each.to, sizeof each.to), earlier);
        }
        if (each.from < each.to)
            g_array_append_val(earlier, each.from);
    }
}

int revision_renewals(struct store *store, uint64_t revision, GHashTable **ret)
{
    g_autoptr(GHashTable) renewals =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    uint64_t first, last;

    for (TRY(revision_range(store, &first, &last)); last >= revision; last--) {
        g_autoptr(GVariant) record = NULL;

        TRY(revision_get(store, last, &record));
        add_renewals(record, renewals);
    }
    *ret = g_steal_pointer(&renewals);
    return 0;
}

bool revision_was_renewed(GHashTable *renewals, int64_t from, int64_t to)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) times = g_ptr_array_new();

    g_ptr_array_add(times, &to);
    EACH (const int64_t, time, times) {
        const GArray *earlier = g_hash_table_lookup(renewals, time);

        if (*time == from)
            return true;
        for (unsigned i = 0; earlier && i < earlier->len; i++)
            if (g_hash_table_add(seen, &g_array_index(earlier, int64_t, i)))
                g_ptr_array_add(times, &g_array_index(earlier, int64_t, i));
    }
    return false;
}

static int add_volatiles(struct store *store, uint64_t revision, struct volatiles *volatiles)
{
    g_autoptr(GVariant) record = NULL;
    g_autofree const char **targets = NULL;

    TRY(catalog_get(store, CATALOG_REVISION, catalog_number(revision).text, &record));
    if (record && g_variant_lookup(record, "volatile", "^a&ay", &targets))
        volatiles_add(volatiles, targets);
    return 0;
}

int revision_find_volatiles(struct store *store, uint64_t revision, struct volatiles *volatiles)
{
    uint64_t first, last;

    TRY(revision_range(store, &first, &last));
    TRY(add_volatiles(store, revision, volatiles));
    return last == revision ? 0 : add_volatiles(store, last, volatiles);
}
