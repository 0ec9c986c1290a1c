/* After the commit point: what was displaced ends up in the store, and only there (I7). */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "commit/plan.h"
#include "sys/tree.h"

bool keep_is_needed(const struct plan *plan)
{
    EACH (const struct side, side, plan->sides)
        if (*side->path)
            return true;
    return plan->links->len > 0 || plan->swap.name;
}

static int drop_link(struct plan *plan, const struct link *link)
{
    AUTO_FD parent = TRY(file_open_parent(TRY(side_open(plan, link->side)), link->displaced));
    const char *name = ux_path_name(link->displaced);
    struct attr attr;

    TRY(attr_read(parent, name, &attr, NULL));
    if (attr.nlink == 1)
        return 0; /* the survivor has gone since */
    TRY(DURABLE(unlinkat(parent, name, 0)));
    return durable_sync_directory(parent);
}

int keep_tree(struct plan *plan, int directory, const char *name, const char *kept)
{
    g_autofree char *path = side_revision_path(plan);
    int r = DURABLE(mkdirat(plan->store->fd, path, 0700));

    TRY(r == -EEXIST ? 0 : r);
    AUTO_FD revision = TRY(ux_path_open(plan->store->fd, path, O_RDONLY | O_DIRECTORY));
    /* If it is there, an earlier try got as far as removing the original. */
    if (faccessat(revision, kept, F_OK, 0) == 0)
        return DURABLE(syncfs(revision)) ?: tree_remove(directory, name);
    return tree_move(directory, name, revision, kept);
}

static int keep_side(struct plan *plan, unsigned index)
{
    const struct side *side = plan->sides->pdata[index];
    g_autoptr(GPtrArray) slots = NULL;

    TRY(file_list(TRY(side_open(plan, index)), &slots));
    AUTO_FD parent = TRY(file_open_parent(plan->workspace, side->path));
    return slots->len ? keep_tree(plan, parent, ux_path_name(side->path), slot_name(index).text)
                      : 0;
}

static int keep_slots(struct plan *plan)
{
    EACH (const struct link, link, plan->links) {
        int r = drop_link(plan, link);
        TRY_AS(r == -ENOENT ? 0 : r, "cannot unlink an old name of %s", link->survivor);
    }
    for (unsigned i = 0; i < plan->sides->len; i++) {
        const char *path = ((struct side *)plan->sides->pdata[i])->path;

        if (!*path)
            continue;
        if (side_open(plan, i) != -ENOENT)
            TRY_AS(keep_side(plan, i), "cannot copy %s to the store", path);
        TRY_AS(side_remove(plan, i), "cannot remove %s", path);
    }
    return 0;
}

int keep_displaced(struct plan *plan)
{
    TRY(plan->swap.name ? swap_keep(plan) : keep_slots(plan));
    return catalog_put(plan->store, CATALOG_UNSETTLED, catalog_number(plan->revision).text, NULL);
}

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
