/* Whether the store still has what a revision displaced. */
#include <fcntl.h>
#include <inttypes.h>

#include "commit/revision.h"

/* A moved entry went through its slot and on; so did a name that was only a link. */
static GHashTable *emptied_slots(const struct plan *plan)
{
    GHashTable *slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    EACH (const struct step, step, plan->steps)
        if (step->is.kind == STEP_ATTACH || step->is.kind == STEP_RECALL)
            g_hash_table_add(slots, g_strdup(slot_name(step->is.slot).text));
    EACH (const struct link, link, plan->links)
        g_hash_table_add(slots, g_strdup(link->displaced));
    return slots;
}

/* The first path whose old version is not in the store, or NULL. */
static const char *first_missing(const struct plan *plan, const struct account *account)
{
    g_autoptr(GHashTable) emptied = emptied_slots(plan);

    EACH (const struct step, step, plan->steps) {
        g_autofree char *path = revision_displaced(plan, step);
        if (!g_hash_table_contains(emptied, slot_name(step->is.slot).text) &&
            !g_strv_contains((const char *const *)account->recalled,
                             ux_path_relative(path, plan->store->path)) &&
            SYS(faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW)) == -ENOENT)
            return step->old_path;
    }
    return NULL;
}

int commit_check_revision(struct store *store, uint64_t revision)
{
    AUTO(account_clear) struct account account = {0};
    g_autoptr(GVariant) record = NULL;
    OWNED(plan) plan = NULL;

    TRY(revision_get(store, revision, &record));
    TRY(revision_plan(store, record, &plan));
    TRY(account_get(store, revision, &account));

    const char *missing = first_missing(plan, &account);
    if (missing)
        return ux_remedy(ux_refuse(-EBADMSG,
                                   "the store lacks the version of %s from before r%" PRIu64,
                                   missing, revision),
                         "the workspace is not affected; restore the store from a backup to get "
                         "that version back");
    return 0;
}
