/* Whether the store still has what a revision displaced. */
#include <fcntl.h>
#include <inttypes.h>

#include "commit/plan.h"

/* A moved entry went through its slot and on; so did a name that was only a link. */
static GHashTable *emptied_slots(const struct plan *plan)
{
    GHashTable *slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    EACH (const struct step, step, plan->steps)
        if (step->is.kind == STEP_ATTACH)
            g_hash_table_add(slots, g_strdup(slot_name(step->is.slot).text));
    EACH (const struct link, link, plan->links)
        g_hash_table_add(slots, g_strdup(link->displaced));
    return slots;
}

/* The first path whose old version is not in the store, or NULL. */
static const char *first_missing(const struct plan *plan)
{
    g_autoptr(GHashTable) emptied = emptied_slots(plan);
    g_autofree char *revision = side_revision_path(plan);

    EACH (const struct step, step, plan->steps) {
        struct slot_name slot = slot_name(step->is.slot);
        g_autofree char *path =
            plan->swap.name ? ux_path_join(revision, SWAP_KEPT)
                            : g_strdup_printf("%s/%u/%s", revision, step->is.side, slot.text);

        if (!g_hash_table_contains(emptied, slot.text) &&
            faccessat(plan->store->fd, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
            return step->old_path;
    }
    return NULL;
}

int commit_check_revision(struct store *store, uint64_t revision)
{
    g_autoptr(GVariant) record = NULL, stored = NULL;
    OWNED(plan) plan = NULL;

    TRY(catalog_get(store, CATALOG_REVISION, catalog_number(revision).text, &record));
    stored = record ? g_variant_lookup_value(record, "plan", G_VARIANT_TYPE_VARDICT) : NULL;
    if (!stored)
        return store_fail(store, -EBADMSG, "a revision");
    TRY(plan_decode(store, stored, &plan));

    const char *missing = first_missing(plan);
    if (missing)
        return ux_remedy(ux_refuse(-EBADMSG,
                                   "the store lacks the version of %s from before r%" PRIu64,
                                   missing, revision),
                         "the workspace is not affected; restore the store from a backup to get "
                         "that version back");
    return 0;
}
