#include "commit/revision.h"

#include <inttypes.h>
#include <string.h>

#include "policy/charter.h"
#include "ux/audit.h"

int revision_range(struct store *store, uint64_t *first, uint64_t *last)
{
    TRY(catalog_next(store, "pruned", first));
    TRY(catalog_next(store, "revision", last));
    --*last;
    return 0;
}

int revision_total(struct store *store, uint64_t *bytes)
{
    TRY(catalog_next(store, "bytes", bytes));
    --*bytes;
    return 0;
}

int revision_get(struct store *store, uint64_t revision, GVariant **ret)
{
    TRY(catalog_get(store, CATALOG_REVISION, catalog_number(revision).text, ret));
    return *ret ? 0 : store_fail(store, -EBADMSG, "a revision");
}

int revision_plan(struct store *store, GVariant *record, struct plan **ret)
{
    g_autoptr(GVariant) stored = g_variant_lookup_value(record, "plan", G_VARIANT_TYPE_VARDICT);
    return stored ? plan_decode(store, stored, ret) : store_fail(store, -EBADMSG, "a revision");
}

GVariant *revision_git_records(GVariant *record)
{
    return g_variant_lookup_value(record, "git", G_VARIANT_TYPE("aa{sv}"));
}

struct ux_change revision_decode_change(GVariant *changes, size_t index)
{
    struct ux_change change = {0};

    g_variant_get_child(changes, index, "(y^&ay^&ayuu)", &change.status, &change.path, &change.from,
                        &change.old_mode, &change.new_mode);
    change.from = *change.from ? change.from : NULL;
    return change;
}

GPtrArray *revision_changes(GVariant *record)
{
    g_autoptr(GVariant) stored =
        g_variant_lookup_value(record, "changes", G_VARIANT_TYPE("a(yayayuu)"));
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; stored && i < g_variant_n_children(stored); i++) {
        const struct ux_change change = revision_decode_change(stored, i);
        g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
    return changes;
}

int revision_add_written(struct store *store, uint64_t revision, GHashTable *paths)
{
    g_autoptr(GVariant) record = NULL;

    TRY(revision_get(store, revision, &record));
    g_autoptr(GPtrArray) changes = revision_changes(record);

    EACH (const struct ux_change, change, changes)
        if (S_ISREG(change->new_mode))
            g_hash_table_add(paths, g_canonicalize_filename(change->path, store->workspace));
    return 0;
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

char *revision_slot(const struct plan *plan, unsigned side, const char *below)
{
    return g_strdup_printf("revisions/%" PRIu64 "/%u/%s", plan->revision, side, below);
}

char *revision_displaced(const struct plan *plan, const struct step *step)
{
    g_autofree char *revision = side_revision_path(plan);
    g_autofree char *slot = revision_slot(plan, step->is.side, slot_name(step->is.slot).text);

    return plan->swap.name
               ? g_build_filename(plan->store->path, revision, SWAP_KEPT, step->old_path, NULL)
               : ux_path_join(plan->store->path, slot);
}

void account_clear(struct account *account)
{
    g_clear_pointer(&account->recalled, g_strfreev);
}

int account_get(struct store *store, uint64_t revision, struct account *ret)
{
    g_autoptr(GVariant) stored = NULL;

    TRY(catalog_get(store, CATALOG_ACCOUNT, catalog_number(revision).text, &stored));
    if (!stored)
        TRY(revision_get(store, revision, &stored));
    *ret = (struct account){0};
    g_variant_lookup(stored, "time", "x", &ret->time);
    g_variant_lookup(stored, "bytes", "t", &ret->bytes);
    if (!g_variant_lookup(stored, "recalled", "^aay", &ret->recalled))
        ret->recalled = g_new0(char *, 1);
    return 0;
}

static void account_set(struct catalog_edit *edit, uint64_t revision, const struct account *account)
{
    catalog_set(edit, CATALOG_ACCOUNT, catalog_number(revision).text,
                g_variant_new_parsed("{'time': <%x>, 'bytes': <%t>, 'recalled': <%^aay>}",
                                     account->time, account->bytes,
                                     account->recalled ?: (char *[]){NULL}));
}

static uint64_t revision_of_slot(const char *slot)
{
    return g_ascii_strtoull(slot + strlen("revisions/"), NULL, 10);
}

/* Takes what PLAN recalls from REVISION out of that one's account, and out of *TOTAL. */
static int settle_recalls(const struct plan *plan, uint64_t revision, struct catalog_edit *edit,
                          uint64_t *total)
{
    AUTO(account_clear) struct account account = {0};
    g_autoptr(GStrvBuilder) slots = g_strv_builder_new();

    TRY(account_get(plan->store, revision, &account));
    g_strv_builder_addv(slots, (const char **)account.recalled);
    EACH (const struct step, step, plan->steps) {
        if (step->is.kind != STEP_RECALL || revision_of_slot(step->old_path) != revision)
            continue;
        g_strv_builder_add(slots, step->old_path);
        *total -= MIN(*total, MIN(account.bytes, step->is.signature));
        account.bytes -= MIN(account.bytes, step->is.signature);
    }
    g_strfreev(account.recalled);
    account.recalled = g_strv_builder_end(slots);
    account_set(edit, revision, &account);
    return 0;
}

/* What only moved, or got new metadata, stays in the workspace. */
static uint64_t count_displaced(const struct ux_changes *changes)
{
    uint64_t bytes = 0;

    EACH (const struct change, change, changes->list) {
        const struct image_node *node = change->new ? change->new->node : NULL;
        if (change->old && (!change->new || (node && !image_has_base_content(node))))
            bytes += change->old->attr.blocks * 512;
    }
    return bytes;
}

static int add_accounts(const struct plan *plan, struct catalog_edit *edit, struct account account)
{
    g_autoptr(GHashTable) lenders = g_hash_table_new(NULL, NULL);
    uint64_t total;

    TRY(revision_total(plan->store, &total));
    total += account.bytes;
    EACH (const struct step, step, plan->steps)
        if (step->is.kind == STEP_RECALL &&
            g_hash_table_add(lenders, GSIZE_TO_POINTER(revision_of_slot(step->old_path))))
            TRY(settle_recalls(plan, revision_of_slot(step->old_path), edit, &total));
    account_set(edit, plan->revision, &account);
    catalog_count(edit, "bytes", total);
    return 0;
}

static GVariant *encode_changes(const struct ux_changes *changes)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a(yayayuu)"));
    EACH (const struct ux_change, change, changes->list) {
        GVariant *fields[] = {
            g_variant_new_byte(change->status), g_variant_new_bytestring(change->path),
            g_variant_new_bytestring(change->from ?: ""), g_variant_new_uint32(change->old_mode),
            g_variant_new_uint32(change->new_mode)};
        g_variant_builder_add_value(&list, g_variant_new_tuple(fields, G_N_ELEMENTS(fields)));
    }
    return g_variant_builder_end(&list);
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

int revision_add(const struct commit_request *request, const struct plan *plan,
                 struct ux_changes *changes, GVariant *journal,
                 const struct publication *publication)
{
    const struct ux_commit_options *options = request->options;
    const struct record *transaction = request->transaction;
    const struct git_outcome *git = request->git;
    g_autofree char *person = ux_audit_person();
    g_autoptr(GPtrArray) errands = revision_add_duty(request, plan->revision);
    const struct account account = {
        attr_now(), publication->bytes + (plan->steps->len ? count_displaced(changes) : 0)};

    catalog_set(
        request->edit, CATALOG_REVISION, catalog_number(plan->revision).text,
        g_variant_new_parsed(
            "{'time': <%x>, 'uid': <%u>, 'person': <%^ay>, 'transaction': <%^ay>, "
            "'commands': <%^aay>, "
            "'message': <%^ay>, 'agent': <%^ay>, 'approver': <%^ay>, 'kind': <%^ay>, "
            "'target': <%t>, 'changes': <%*>, 'manifest': <%*>, 'plan': <%*>, 'errands': "
            "<%*>, 'sources': <%*>, 'volatile': <%^aay>, 'renewals': <%*>, "
            "'git': <%*>, 'git-lines': <%*>}",
            account.time, geteuid(), person, transaction->name,
            request->commands ? *request->commands : (char *[]){NULL}, options->message ?: "",
            agent_of(transaction), options->approver ?: "", options->kind ?: "commit",
            options->target, encode_changes(changes),
            manifest_encode(plan->steps->len ? changes : NULL), journal, errands_encode(errands),
            publication->sources ?: g_variant_new("aa{sv}", NULL),
            request->volatiles ?: (const char *const[]){NULL}, encode_renewals(request->renewals),
            g_variant_new_array(G_VARIANT_TYPE_VARDICT,
                                git ? (GVariant **)git->records->pdata : NULL,
                                git ? git->records->len : 0),
            g_variant_new_bytestring_array(git ? (const char *const *)git->lines->pdata : NULL,
                                           git ? git->lines->len : 0)));
    publish_add_pending(request->edit, plan->revision, publication);
    catalog_count(request->edit, "revision", plan->revision);
    return add_accounts(plan, request->edit, account);
}
