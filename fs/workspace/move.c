#include "workspace/move.h"

#include <string.h>

#include "audit/writer.h"
#include "migration/migration.h"
#include "persist/persist.h"
#include "policy/policy_source.h"
#include "store/binding.h"
#include "store/folder.h"
#include "txn/txn.h"

/* A damaged stage is left as it is, since its transaction can only be aborted. */
static int rewrite_stage(struct store *store, const struct record *record, uint64_t number,
                         const struct relocation *relocation)
{
    g_autofree char *path = record_stage_path(store, number);
    g_autofree char *base = record_stage_path(store, record->base);
    g_autofree char *snapshot = *record->snapshot ? ux_path_join(base, record->snapshot) : NULL;
    OWNED(stage) stage = NULL;
    int r = stage_open(path, &stage);

    r = r ?: stage_verify(stage, STAGE_LATEST) ?: stage_relocate(stage, relocation, snapshot);
    return r == 0 || r == UX_DAMAGED || r == -ENOENT ? 0 : store_fail(store, r, "a stage");
}

static int rewrite_stages(struct store *store, const struct relocation *relocation)
{
    g_autoptr(GPtrArray) records = NULL;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

    TRY(record_all_with_dropped(store, &records));
    EACH (const struct record, record, records) {
        const uint64_t numbers[] = {record->stage, record->unfilled.stage};

        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            if (numbers[i] && g_hash_table_add(done, GSIZE_TO_POINTER(numbers[i])))
                TRY(rewrite_stage(store, record, numbers[i], relocation));
    }
    return 0;
}

static int follow_policies(const struct relocation *relocation)
{
    g_autoptr(GPtrArray) files = policy_source_remembered();

    EACH (const char, file, files) {
        g_autofree char *moved = relocate_apply(relocation, file);

        if (strcmp(moved, file) != 0)
            TRY(policy_source_move(file, moved));
    }
    return 0;
}

/*
 * The index comes first, so that the store can be found from the new directory as soon as possible.
 */
static int rewrite_binding(struct store *store, const struct relocation *relocation,
                           const char *identity)
{
    g_autofree char *name = folder_name_of(store->path);

    TRY(store_index(store->path, relocation->to, identity));
    if (relocation->is_copy)
        TRY(binding_write_identities(store->path, (const char *const[]){identity, NULL}));
    TRY(binding_write_workspace(store->path, relocation->to));
    if (strcmp(relocation->from, relocation->to) != 0)
        folder_index_drop(relocation->from, name);
    ux_replace(&store->workspace, g_strdup(relocation->to));
    return 0;
}

static void record_move(struct store *store, const struct relocation *relocation)
{
    OWNED(ux_audit) audit = audit_new_writer(store, NULL);
    json_t *fields = ux_json_object("target", relocation->to, "detail", relocation->from, NULL);

    ux_warn_if(
        ux_audit_record(audit, relocation->is_copy ? UX_EVENT_ADOPT : UX_EVENT_MOVE, NULL, fields));
}

int move_finish(struct store *store)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    g_autoptr(GVariant) stored = NULL;
    struct relocation relocation;
    const char *identity;
    gboolean is_copy;

    TRY(catalog_get(store, CATALOG_MOVE, "", &stored));
    if (!stored)
        return 0;
    if (!g_variant_lookup(stored, "move", "(t^&ay^&ay^&ayb)", &relocation.number, &relocation.from,
                          &relocation.to, &identity, &is_copy))
        return store_fail(store, UX_DAMAGED, "the catalog");
    relocation.is_copy = is_copy;
    TRY(rewrite_stages(store, &relocation));
    TRY(follow_policies(&relocation));
    persist_follow_move(store, relocation.from, relocation.to);
    TRY_AS(rewrite_binding(store, &relocation, identity), "cannot record in %s that %s has moved",
           store->path, relocation.from);
    TRY(move_rewrite_catalog(store, &relocation, &edit));
    catalog_set(&edit, CATALOG_MOVE, "", NULL);
    TRY(catalog_write(store, &edit));
    record_move(store, &relocation);
    return 0;
}

/* Dead mounts are cleared first, since the mount table knows them by the old path. */
static int check_idle(struct store *store, const char *directory)
{
    g_autoptr(GPtrArray) records = NULL;

    TRY(record_all(store, &records));
    EACH (const struct record, record, records) {
        if (recovery_run_one(store, record) || !txn_is_served(record))
            continue;
        ux_refuse(-EBUSY, "the history of %s cannot follow it to %s while transaction %s is %s",
                  store->workspace, directory, record->name,
                  *record->mountpoint ? "mounted" : "running");
        return *record->mountpoint
                   ? ux_remedy(-EBUSY, "unmount %s with `uxfs unmount`; its changes stay staged",
                               record->mountpoint)
                   : ux_remedy(-EBUSY,
                               "wait for that job to end, or stop it; its changes are kept");
    }
    if (!store_is_served(store->path))
        return 0;
    return ux_remedy(ux_refuse(-EBUSY,
                               "the history of %s cannot follow it to %s while it is in use",
                               store->workspace, directory),
                     "unmount its views, and end the other uxfs commands on it");
}

int move_run(struct store *store, const char *directory, bool is_copy)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    g_autofree char *identity = binding_identify(directory);
    struct relocation relocation = {0, store->workspace, directory, is_copy};

    TRY(migration_prepare_move(store));
    TRY(check_idle(store, directory));
    TRY(move_check_commits(store, &relocation));
    TRY(catalog_next(store, "move", &relocation.number));
    catalog_count(&edit, "move", relocation.number);
    catalog_set(&edit, CATALOG_MOVE, "",
                g_variant_new_parsed("{'move': <(%t, %^ay, %^ay, %^ay, %b)>}", relocation.number,
                                     relocation.from, directory, identity ?: "", is_copy));
    TRY(catalog_write(store, &edit));
    return move_finish(store);
}
