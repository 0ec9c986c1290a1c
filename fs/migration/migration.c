/*
 * The format file changes first, which shuts out older programs. One write of the catalog then
 * converts every record, and the directory for packs is made last. So a store of format 2 without
 * that directory is one whose migration was interrupted, and all of this can be done again.
 */
#include "migration/migration.h"

#include <stdio.h>

/* A process of an older version would go on writing records of format 1. */
static int check_idle(struct store *store)
{
    g_autoptr(GPtrArray) records = NULL;

    TRY(record_all(store, &records));
    EACH (const struct record, record, records)
        if (record_is_claimed(store, record->name))
            return ux_remedy(
                ux_refuse(-EBUSY,
                          "the store of %s has to be upgraded, but an older version of Uncaged is "
                          "serving transaction %s",
                          store->workspace, record->name),
                "let its job end, or unmount its view with `fusermount3 -u`");
    return 0;
}

static int take_recall_back(const struct plan *plan, const struct step *step)
{
    AUTO_FD parent = TRY(plan_open_parent(plan, step));
    AUTO_FD workdir = TRY(file_open_parent(plan->store->fd, step->old_path));
    struct attr found;

    TRY(attr_read(parent, ux_path_name(step->path), &found, NULL));
    if (attr_same_inode(&found, &step->is.after))
        TRY(DURABLE(renameat2(parent, ux_path_name(step->path), workdir,
                              ux_path_name(step->old_path), RENAME_NOREPLACE)));
    TRY(durable_sync_directory(workdir));
    return durable_sync_directory(parent);
}

/*
 * Rolls back the STEP_RECALL steps of the journal, so that commit_recover() understands the rest.
 */
static int take_recalls_back(struct store *store)
{
    g_autoptr(GVariant) journal = NULL;
    OWNED(plan) plan = NULL;

    TRY(catalog_get(store, CATALOG_JOURNAL, "", &journal));
    if (!journal)
        return 0;
    TRY(plan_decode(store, journal, &plan));
    for (unsigned i = plan->steps->len; i-- > 0;) {
        const struct step *step = plan->steps->pdata[i];

        if (step->is.kind != STEP_RECALL)
            continue;
        const int r = take_recall_back(plan, step);

        TRY_AS(r == -ENOENT ? 0 : r, "cannot roll back a commit at %s", step->path);
        g_ptr_array_remove_index(plan->steps, i);
    }
    return catalog_put(store, CATALOG_JOURNAL, "", plan_encode(plan));
}

static int check_settled(struct store *store)
{
    g_autoptr(GPtrArray) unsettled = NULL;

    TRY(catalog_all(store, CATALOG_UNSETTLED, &unsettled));
    if (unsettled->len == 0)
        return 0;
    return ux_remedy(ux_refuse(-EAGAIN, "the store of %s cannot be upgraded until that is mended",
                               store->workspace),
                     "mend it, and run the command again");
}

int migration_run(struct store *store)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};

    if (store->format == STORE_FORMAT && faccessat(store->fd, "packs", F_OK, 0) == 0)
        return 0;
    TRY(catalog_verify(store));
    if (store->format < STORE_FORMAT)
        TRY(check_idle(store));
    TRY(take_recalls_back(store));
    TRY(commit_recover(store));
    TRY(check_settled(store));
    TRY(migration_convert_transactions(store, &edit));
    TRY(migration_convert_revisions(store, &edit));
    TRY_AS(store_write_format(store, store->workspace), "cannot upgrade the store %s", store->path);
    TRY(catalog_write(store, &edit));
    store->format = STORE_FORMAT;
    TRY_AS(DURABLE(mkdirat(store->fd, "packs", 0700)), "cannot upgrade the store %s", store->path);
    return TRY_AS(DURABLE(fsync(store->fd)), "cannot upgrade the store %s", store->path);
}

int migration_prepare_move(struct store *store)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};

    if (store->format == STORE_FORMAT)
        return 0;
    TRY(migration_convert_transactions(store, &edit));
    return catalog_write(store, &edit);
}

int migration_move_revisions(struct store *store, const struct relocation *relocation,
                             struct catalog_edit *edit)
{
    g_autoptr(GPtrArray) revisions = NULL;

    if (store->format == STORE_FORMAT)
        return 0;
    TRY(catalog_all(store, CATALOG_REVISION, &revisions));
    EACH (GVariant, revision, revisions) {
        g_autoptr(GVariant) plan = g_variant_lookup_value(revision, "plan", G_VARIANT_TYPE_VARDICT);
        g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(revision);
        const char *old;
        uint64_t number;

        if (!plan || !g_variant_lookup(plan, "revision", "t", &number))
            continue;
        g_auto(GVariantDict) moved = G_VARIANT_DICT_INIT(plan);
        g_autofree char *top = g_variant_lookup(plan, "top", "^&ay", &old)
                                   ? relocate_apply(relocation, old)
                                   : g_strdup(relocation->to);

        g_variant_dict_insert(&moved, "top", "^ay", top);
        g_variant_dict_insert_value(&fields, "plan", g_variant_dict_end(&moved));
        catalog_set(edit, CATALOG_REVISION, catalog_number(number).text,
                    g_variant_dict_end(&fields));
    }
    return 0;
}
