/*
 * Rewriting the catalog's absolute paths after a move. Paths outside the workspace stay as they
 * are.
 */
#include <string.h>

#include "migration/migration.h"
#include "policy/policy_source.h"
#include "store/record.h"
#include "ux/error.h"
#include "workspace/move.h"

static void move_path(const struct relocation *relocation, char **path)
{
    ux_replace(path, relocate_apply(relocation, *path));
}

static void move_paths(const struct relocation *relocation, char **paths)
{
    for (; *paths; paths++)
        move_path(relocation, paths);
}

/* A floating copy of the dictionary STORED, with the path under KEY moved. */
static GVariant *move_field(const struct relocation *relocation, GVariant *stored, const char *key)
{
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(stored);
    g_autofree char *path = NULL;

    if (g_variant_dict_lookup(&fields, key, "^ay", &path)) {
        move_path(relocation, &path);
        g_variant_dict_insert(&fields, key, "^ay", path);
    }
    return g_variant_dict_end(&fields);
}

static void move_policy_source(const struct relocation *relocation, struct record *record)
{
    g_autoptr(GVariant) stored = record->policy_source;
    AUTO(policy_source_clear) struct policy_source policy_source = policy_source_decode(stored);
    g_autofree char *file = relocate_apply(relocation, policy_source.file);
    g_autofree char *old = policy_source_persistent_root(policy_source.file),
                    *new = policy_source_persistent_root(file);

    record->policy_source = g_variant_ref_sink(move_field(relocation, stored, "file"));
    if (strcmp(record->persistent_root, old) == 0 && access(new, F_OK) == 0)
        record_set_text(&record->persistent_root, new);
}

static void move_record(const struct relocation *relocation, struct record *record)
{
    move_path(relocation, &record->requirements.directory);
    move_paths(relocation, record->restored);
    move_paths(relocation, record->scratch);
    move_paths(relocation, record->given_up);
    if (record->policy_source)
        move_policy_source(relocation, record);
    if (relocation->is_copy && *record->snapshot) {
        record_set_text(&record->snapshot, NULL);
        record_set_text(&record->why_live, "its snapshot is of the directory that it was begun in");
    }
}

static int move_plans(struct store *store, enum catalog_kind kind,
                      const struct relocation *relocation, struct catalog_edit *edit)
{
    g_autoptr(GPtrArray) plans = NULL;

    TRY(catalog_all(store, kind, &plans));
    EACH (GVariant, plan, plans) {
        uint64_t revision = 0;

        g_variant_lookup(plan, "revision", "t", &revision);
        catalog_set(edit, kind, kind == CATALOG_JOURNAL ? "" : catalog_number(revision).text,
                    move_field(relocation, plan, "top"));
    }
    return 0;
}

int move_rewrite_catalog(struct store *store, const struct relocation *relocation,
                         struct catalog_edit *edit)
{
    g_autoptr(GPtrArray) records = NULL;

    TRY(record_all_with_dropped(store, &records));
    EACH (struct record, record, records) {
        move_record(relocation, record);
        record_set(edit, record);
    }
    TRY(move_plans(store, CATALOG_JOURNAL, relocation, edit));
    TRY(move_plans(store, CATALOG_UNSETTLED, relocation, edit));
    return migration_move_revisions(store, relocation, edit);
}

/* Whether all that PLAN works on has moved with the workspace. */
static bool has_moved_too(const struct relocation *relocation, GVariant *plan)
{
    const char *top = relocation->from, *swap = "";

    g_variant_lookup(plan, "top", "^&ay", &top);
    g_variant_lookup(plan, "swap", "(^&aytt)", &swap, NULL, NULL);

    g_autofree char *old_parent = g_path_get_dirname(relocation->from);
    g_autofree char *new_parent = g_path_get_dirname(relocation->to);
    g_autofree char *left = ux_path_join(old_parent, swap);

    return ux_path_below(top, relocation->from) &&
           (!*swap || strcmp(old_parent, new_parent) == 0 || access(left, F_OK) < 0);
}

int move_check_commits(struct store *store, const struct relocation *relocation)
{
    g_autoptr(GPtrArray) plans = NULL, unsettled = NULL;

    if (strcmp(relocation->from, relocation->to) == 0)
        return 0;
    TRY(catalog_all(store, CATALOG_JOURNAL, &plans));
    TRY(catalog_all(store, CATALOG_UNSETTLED, &unsettled));
    g_ptr_array_extend_and_steal(plans, g_steal_pointer(&unsettled));
    EACH (GVariant, plan, plans)
        if (!has_moved_too(relocation, plan))
            return ux_remedy(ux_refuse(-EBUSY,
                                       "a commit was cut short when %s was at %s, and a part of "
                                       "it is outside that directory",
                                       relocation->to, relocation->from),
                             "move the directory back, run `uxfs fsck` in it, and move it again");
    return 0;
}
