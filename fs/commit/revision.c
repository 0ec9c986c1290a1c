#include "commit/revision.h"

#include <inttypes.h>
#include <string.h>

#include "policy/charter.h"
#include "revision/snapshots.h"
#include "ux/audit.h"

int revision_get(struct store *store, uint64_t revision, GVariant **ret)
{
    TRY(catalog_get(store, CATALOG_REVISION, catalog_number(revision).text, ret));
    return *ret ? 0 : store_fail(store, -EBADMSG, "a revision");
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
    g_autoptr(GVariantIter) list = NULL;
    struct renewal each;

    g_variant_lookup(record, "renewals", "a(xx)", &list);
    while (list && g_variant_iter_next(list, "(xx)", &each.from, &each.to)) {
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

/* What only moved, or got new metadata, stays in the workspace. */
static void count_displaced(void *bytes, struct tree_entry *file)
{
    if (file->keeping == KEEPING_FILE)
        *(uint64_t *)bytes += file->attr.blocks * 512;
}

static int add_account(const struct commit_request *request, const struct versions *versions,
                       uint64_t bytes)
{
    uint64_t total;

    TRY(versions_each_file(NULL, versions->before, count_displaced, &bytes));
    TRY(account_total(request->store, &total));
    account_set(request->edit, versions->number, (struct account){versions->time, bytes});
    catalog_count(request->edit, "bytes", total + bytes);
    return 0;
}

static GVariant *encode_renewals(const GArray *renewals)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE("(xx)"), renewals ? renewals->data : NULL,
                                     renewals ? renewals->len : 0, sizeof(struct renewal));
}

static const char *agent_of(const struct record *transaction)
{
    return transaction->charter ? charter_agent(transaction->charter) : "";
}

GPtrArray *revision_add_duty(const struct commit_request *request, uint64_t revision)
{
    const struct ux_order *order = &request->options->order;
    GPtrArray *errands = ux_errands_new();

    if (!request->has_rest)
        EACH (const struct ux_errand, errand, request->transaction->errands)
            if (ux_errand_is_install(errand) || !order->skips_queue)
                ux_errands_add(errands, errand);
    if (order->errands)
        EACH (const struct ux_errand, errand, order->errands)
            if (!ux_errands_have(errands, errand))
                ux_errands_add(errands, errand);
    if (order->duty && (errands->len > 0 || order->verify || order->is_final))
        catalog_set(request->edit, CATALOG_DUTY, catalog_number(order->duty).text,
                    errands->len == 0 && !order->verify
                        ? NULL
                        : g_variant_new_parsed(
                              "{'id': <%t>, 'revision': <%t>, 'final': <%b>, "
                              "'transaction': <%s>, 'agent': <%s>, 'errands': <%*>, "
                              "'verify': <%^ay>, 'variables': <%^ay>}",
                              order->duty, revision, order->is_final, request->transaction->name,
                              agent_of(request->transaction), errands_encode(errands),
                              order->verify ?: "", order->variables ?: ""));
    return errands;
}

int revision_add(const struct commit_request *request, struct versions *versions,
                 struct ux_changes *changes, const struct publication *publication)
{
    const struct ux_commit_options *options = request->options;
    const struct record *transaction = request->transaction;
    const struct git_outcome *git = request->git;
    g_autofree char *person = ux_audit_person();
    g_autoptr(GPtrArray) errands = revision_add_duty(request, versions->number);

    catalog_set(
        request->edit, CATALOG_REVISION, catalog_number(versions->number).text,
        g_variant_new_parsed(
            "{'time': <%x>, 'uid': <%u>, 'person': <%^ay>, 'transaction': <%^ay>, "
            "'commands': <%^aay>, "
            "'message': <%^ay>, 'agent': <%^ay>, 'approver': <%^ay>, 'kind': <%^ay>, "
            "'target': <%t>, 'changes': <%*>, 'errands': "
            "<%*>, 'sources': <%*>, 'volatile': <%^aay>, 'renewals': <%*>, "
            "'git': <%*>, 'git-lines': <%*>, 'snapshot': <%b>}",
            versions->time, geteuid(), person, transaction->name,
            request->commands ? *request->commands : (char *[]){NULL}, options->message ?: "",
            agent_of(transaction), options->approver ?: "", options->kind ?: "commit",
            options->target, revision_encode_changes(changes->list), errands_encode(errands),
            publication->sources ?: g_variant_new("aa{sv}", NULL),
            request->volatiles ?: (const char *const[]){NULL}, encode_renewals(request->renewals),
            g_variant_new_array(G_VARIANT_TYPE_VARDICT,
                                git ? (GVariant **)git->records->pdata : NULL,
                                git ? git->records->len : 0),
            g_variant_new_bytestring_array(git ? (const char *const *)git->lines->pdata : NULL,
                                           git ? git->lines->len : 0),
            g_strcmp0(options->kind, "snapshot") == 0 ||
                revision_may_have_snapshot(request->store)));
    publish_add_pending(request->edit, versions->number, publication);
    catalog_count(request->edit, "revision", versions->number);
    TRY(versions_set(request->edit, versions));
    return add_account(request, versions, publication->bytes);
}
