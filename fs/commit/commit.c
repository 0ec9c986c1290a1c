/* The six steps, and what the next command does if they were cut short. */
#include <inttypes.h>

#include "change/list.h"
#include "commit/plan.h"

static void conflict_free(void *pointer)
{
    struct ux_conflict *conflict = pointer;

    g_free(conflict->path);
    g_free(conflict->reason);
    g_free(conflict);
}

void ux_commit_result_add_conflict(struct ux_commit_result *result, const char *path,
                                   const char *reason)
{
    struct ux_conflict conflict = {g_strdup(path), g_strdup(reason)};

    if (!result->conflicts)
        result->conflicts = g_ptr_array_new_with_free_func(conflict_free);
    g_ptr_array_add(result->conflicts, g_memdup2(&conflict, sizeof conflict));
}

void ux_commit_result_clear(struct ux_commit_result *result)
{
    g_clear_pointer(&result->conflicts, g_ptr_array_unref);
}

static GVariant *encode_revision(const struct commit_request *request, struct ux_changes *changes,
                                 GVariant *plan)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a(yayayuu)"));
    EACH (const struct ux_change, change, changes->list)
        g_variant_builder_add(&list, "(y^ay^ayuu)", change->status, change->path,
                              change->from ?: "", change->old_mode, change->new_mode);
    return g_variant_new_parsed("{'time': <%x>, 'uid': <%u>, 'transaction': <%^ay>, "
                                "'command': <%^ay>, 'message': <%^ay>, 'changes': <%*>, "
                                "'plan': <%*>}",
                                attr_now(), geteuid(), request->transaction->name,
                                request->transaction->command, request->options->message ?: "",
                                g_variant_builder_end(&list), plan);
}

/* The revision stands whatever happens here, and the next command tries again. */
static void keep_or_warn(struct plan *plan)
{
    if (keep_displaced(plan) < 0)
        g_message("what r%" PRIu64 " displaced is not all in the store yet: %s", plan->revision,
                  ux_error()->message);
}

/* Steps 3 to 6. Returns whether there was anything to commit. */
static int publish(const struct commit_request *request, struct plan *plan, struct base *live,
                   struct ux_changes *changes, const char **raced)
{
    struct catalog_number number = catalog_number(plan->revision);

    TRY(prepare(plan, request->image, live));
    if (plan->steps->len + plan->touches->len == 0)
        return false;

    g_autoptr(GVariant) journal = g_variant_ref_sink(plan_encode(plan));
    TRY(catalog_put(plan->store, CATALOG_JOURNAL, "", journal));
    TRY(apply(plan, raced));

    catalog_set(request->edit, CATALOG_REVISION, number.text,
                encode_revision(request, changes, journal));
    catalog_set(request->edit, CATALOG_JOURNAL, "", NULL);
    catalog_count(request->edit, "revision", plan->revision);
    if (keep_is_needed(plan))
        catalog_set(request->edit, CATALOG_UNSETTLED, number.text, journal);
    TRY(catalog_write(plan->store, request->edit)); /* I3: the commit point */
    return true;
}

/* Returns whether there was a journal. */
static int roll_back_journal(struct store *store)
{
    g_autoptr(GVariant) journal = NULL;
    OWNED(plan) plan = NULL;

    TRY(catalog_get(store, CATALOG_JOURNAL, "", &journal));
    if (!journal)
        return false;
    TRY(plan_decode(store, journal, &plan));
    TRY(rollback(plan));
    return true;
}

static int give_up(struct store *store, int code, const char *raced,
                   struct ux_commit_result *result)
{
    struct ux_error cause = *ux_error();

    if (roll_back_journal(store) < 0)
        return ux_remedy(ux_refuse(code, "%s; then: %s", raced ? "a conflict" : cause.message,
                                   ux_error()->message),
                         "mend that; the next uxfs command here finishes the rollback");
    *ux_error() = cause;
    if (!raced)
        return code;
    ux_commit_result_add_conflict(result, raced, "changed outside during the commit");
    return 0;
}

int commit_run(const struct commit_request *request, struct ux_commit_result *result)
{
    struct store *store = request->store;
    OWNED(base) live = NULL;
    OWNED(ux_changes) changes = NULL;
    OWNED(plan) plan = NULL;
    const char *raced = NULL;
    uint64_t revision;

    /* Another process may have died in its commit since this one opened the store. */
    TRY(commit_recover(store));
    if (!request->image->root)
        return catalog_write(store, request->edit);
    TRY(base_open(&(struct base_options){.workspace = store->workspace}, &live));
    TRY(conflict_find(request, live, result));
    if (result->conflicts)
        return 0;

    TRY(changes_list(request->image, &changes));
    TRY(catalog_next(store, "revision", &revision));
    TRY(plan_new(store, revision, &plan));
    int r = publish(request, plan, live, changes, &raced);
    if (r < 0)
        return give_up(store, r, raced, result);
    if (r == false)
        return catalog_write(store, request->edit);
    result->revision = revision;
    result->changes = changes->list->len;
    if (keep_is_needed(plan))
        keep_or_warn(plan);
    return 0;
}

int commit_recover(struct store *store)
{
    g_autoptr(GPtrArray) unsettled = NULL;

    if (TRY(roll_back_journal(store)))
        g_message("rolled back an unfinished commit in %s; its transaction is kept",
                  store->workspace);
    TRY(catalog_all(store, CATALOG_UNSETTLED, &unsettled));
    EACH (GVariant, stored, unsettled) {
        OWNED(plan) plan = NULL;
        TRY(plan_decode(store, stored, &plan));
        keep_or_warn(plan);
    }
    return 0;
}
