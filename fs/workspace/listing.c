#include "workspace/listing.h"
#include "policy/policy_source.h"
#include "secrets/secret.h"
#include "store/marks.h"
#include "txn/approval.h"
#include "ux/mask.h"
#include "workspace/workspace.h"

int ux_transaction_check_name(const char *name)
{
    return record_check_name(name);
}

/* A description borrows most of its strings and lists from its own copy of the record. */
struct description {
    struct ux_transaction shown; /* first, so that a pointer to it is one to the description */
    struct record *record;
};

void ux_transaction_free(struct ux_transaction *transaction)
{
    if (!transaction)
        return;
    g_array_unref(transaction->savepoints);
    g_ptr_array_unref(transaction->host_actions);
    g_free(transaction->agent);
    record_free(((struct description *)transaction)->record);
    g_free(transaction);
}

const char *workspace_transaction_state(struct store *store, const struct record *record)
{
    if (record->state == TXN_DROPPED || record->state == TXN_MOUNTED)
        return record->state == TXN_DROPPED ? "dropped" : "mounted";
    if (txn_is_served(record) && record_is_claimed(store, record->name))
        return "running";
    return approval_state(store, record) ?: record->state == TXN_OPEN ? "open" : "interrupted";
}

/* RECORD's host actions, without the installs that were never made or have been undone. */
static GPtrArray *list_host_actions(struct store *store, const struct record *record)
{
    GPtrArray *actions = ux_host_actions_new();

    EACH (const struct ux_host_action, action, record->host_actions) {
        g_autoptr(GVariant) install = NULL;
        if (!ux_host_action_is_install(action) ||
            (catalog_get(store, CATALOG_INSTALL, action->ticket, &install) == 0 && install))
            ux_host_actions_add(actions, action);
    }
    return actions;
}

const char *const ux_turn_names[] = {
    [UX_TURN_RUNNING] = "staged",
    [UX_TURN_ENDED] = "staged",
    [UX_TURN_ACCEPTED] = "accepted",
    [UX_TURN_TAKEN_BACK] = "taken-back",
};

static GArray *list_savepoints(const struct record *record)
{
    GArray *all = ux_array_of(struct ux_savepoint);

    EACH (const struct savepoint, each, record->savepoints) {
        const struct ux_savepoint shown = {each->label, each->time, each->turn, each->prompt};
        g_array_append_val(all, shown);
    }
    return all;
}

struct ux_transaction *workspace_describe_transaction(struct store *store,
                                                      const struct record *original)
{
    struct record *record = record_copy(original);
    g_autofree char *stage = record_stage_path(store, record->stage);
    struct ux_transaction shown = {
        .name = record->name,
        .state = workspace_transaction_state(store, record),
        .begun = attr_timespec(record->begun).tv_sec,
        .serial = record->stage,
        .was_interrupted = record->state == TXN_INTERRUPTED,
        .has_failed_check = marks_is_set(stage, MARK_FAILED_CHECK),
        .held = record->state == TXN_DROPPED ? NULL : approval_state(store, record),
        .was_shown = marks_is_set(stage, MARK_SHOWN),
        .parent = record->parent,
        .frozen = *record->snapshot != '\0',
        .why_live = record->why_live,
        .mountpoint = record->mountpoint,
        .command = record->command,
        .savepoints = list_savepoints(record),
        .host_actions = list_host_actions(store, record),
        .bytes = txn_size(store, record),
        .agent = g_strdup(policy_source_agent(record->policy_source)),
        .extras = record->extras,
        .allowed = record->allowed,
        .variables = record->variables,
        .requirements = record->requirements,
        .passed = record->passed,
        .secrets = record->secrets,
        .trash = {record->dropped.id, attr_timespec(record->dropped.time).tv_sec,
                  record->dropped.expires, record->cause, record->dropped.is_scratch},
    };
    return &NEW(description, shown, record)->shown;
}

static int list(struct ux_workspace *workspace, bool all, const char *name, GPtrArray **ret)
{
    g_autoptr(GPtrArray) records = NULL;

    STORE_LOCK(workspace->store);
    TRY(record_all(workspace->store, &records));
    *ret = ux_list_of(ux_transaction_free);
    EACH (const struct record, record, records)
        if (all || record->state == TXN_INTERRUPTED || g_strcmp0(record->name, name) == 0)
            g_ptr_array_add(*ret, workspace_describe_transaction(workspace->store, record));
    return 0;
}

int ux_transaction_list(struct ux_workspace *workspace, GPtrArray **ret)
{
    return list(workspace, true, NULL, ret);
}

int ux_transaction_list_resumable(struct ux_workspace *workspace, const char *name, GPtrArray **ret)
{
    return list(workspace, false, name, ret);
}

char *ux_transaction_mask(const struct ux_transaction *transaction, const char *text)
{
    mask_fingerprints(transaction->secrets);
    return ux_mask(text);
}

static bool take_command(const struct ux_transaction *transaction, const char *option,
                         const char *stored, const char **given)
{
    if (!given || *given || !*stored)
        return false;
    *given = stored;

    g_autofree char *shown = ux_transaction_mask(transaction, stored);
    ux_notify("%s still has its %s: %s", transaction->name, option, shown);
    return true;
}

bool ux_transaction_take_requirements(const struct ux_transaction *transaction, const char **check,
                                      const char **verify, const char **message)
{
    const bool took_check =
        take_command(transaction, "--check", transaction->requirements.check, check);

    take_command(transaction, "--verify", transaction->requirements.verify, verify);
    if (!*message && *transaction->requirements.message)
        *message = transaction->requirements.message;
    return took_check;
}

int ux_transaction_choose(struct ux_workspace *workspace, const char *name,
                          struct ux_transaction **ret)
{
    struct store *store = workspace->store;
    g_autoptr(GPtrArray) records = NULL;
    OWNED(txn) named = NULL;

    STORE_LOCK(store);
    if (name || workspace->view_name) {
        TRY(txn_get(store, name ?: workspace->view_name, &named));
        *ret = workspace_describe_transaction(store, named->record);
        return 0;
    }
    TRY(record_all(store, &records));
    if (records->len == 0)
        return ux_remedy(
            ux_error_as("no-transaction",
                        ux_refuse(-ENOENT, "%s has no open transaction", store->workspace)),
            "begin one with `uxfs mount` or `uxrun --keep`");
    if (records->len > 1)
        return ux_remedy(ux_error_as("ambiguous", ux_refuse(-EINVAL, "%s has %u open transactions",
                                                            store->workspace, records->len)),
                         "name one; `uxfs list` shows them");
    *ret = workspace_describe_transaction(store, records->pdata[0]);
    return 0;
}
