/* Undo and restore. Each makes an image over the workspace as it is, and commits that like any
 * other. */

#include "audit/writer.h"
#include "commit/commit.h"
#include "history/internal.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "ux/mask.h"
#include "workspace/gc.h"
#include "workspace/workspace.h"

int ux_history_last_change(struct ux_workspace *workspace, uint64_t *ret)
{
    struct store *store = workspace->store;
    uint64_t first;

    STORE_LOCK(store);
    for (TRY(revision_range(store, &first, ret)); *ret >= first; --*ret)
        if (!TRY(history_is_snapshot(store, *ret)))
            return 0;
    return ux_remedy(ux_error_as("no-revision", ux_refuse(-ENOENT, "%s has no revision to undo",
                                                          store->workspace)),
                     "`uxfs log` lists its history");
}

static int check_undoable(struct store *store, uint64_t revision)
{
    TRY(history_check_revision(store, revision));
    if (!TRY(history_is_snapshot(store, revision)))
        return 0;
    return ux_remedy(
        ux_refuse(-EINVAL, "r%" PRIu64 " is a snapshot, and changed nothing itself", revision),
        "`uxfs restore r%" PRIu64 "` goes back to before it", revision - 1);
}

/* Plans REVERSAL in a new past. The caller frees *RET, even on failure. */
static int plan(struct store *store, const struct ux_reversal *reversal,
                struct ux_commit_result *result, struct past **ret)
{
    TRY(commit_recover(store));
    if (reversal->is_undo)
        TRY(check_undoable(store, reversal->revision));
    TRY(past_open(store, ret));
    TRY(history_plan_reversal(*ret, reversal, result));
    TRY(sources_take_back(*ret, reversal, result));
    if (result->conflicts)
        return prefetch_check();
    TRY(editor_finish((*ret)->editor));
    return publish_request((*ret)->editor->image);
}

/* The context for preview(), commit_reversal() and make_stage(). Each uses only some of the fields.
 */
struct reverser {
    struct store *store;
    const struct ux_reversal *reversal;
    struct ux_commit_result *result;
    const struct ux_commit_options *options;
    const struct ux_postcommit_plan *after_commit;
    struct commit_hooks hooks;
    const struct record *nameless; /* stands in for a transaction */
    struct ux_changes **changes;
    char **name;
};

static struct intent intent_of(const struct ux_reversal *reversal)
{
    return (struct intent){reversal->is_undo ? UX_REVISION_UNDO : UX_REVISION_RESTORE,
                           reversal->revision, reversal->paths, reversal->is_forced};
}

static int preview(void *context)
{
    const struct reverser *reverser = context;
    const struct ux_commit_options options = {.ours = reverser->reversal->ours,
                                              .theirs = reverser->reversal->theirs};
    OWNED(record) nameless = record_new("");
    OWNED(past) past = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(plan(reverser->store, reverser->reversal, reverser->result, &past));
    if (!reverser->result->conflicts)
        TRY(commit_find_conflicts(&(struct commit_request){reverser->store, nameless,
                                                           past->editor->image, &options,
                                                           intent_of(reverser->reversal)},
                                  reverser->result));
    if (reverser->result->conflicts)
        return 0;
    TRY(diff_list(past->editor->image, &changes));
    TRY(prefetch_check());
    changes->release = (GDestroyNotify)past_free;
    changes->lender = g_steal_pointer(&past);
    *reverser->changes = g_steal_pointer(&changes);
    return 0;
}

int ux_history_preview(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       struct ux_commit_result *result, struct ux_changes **ret)
{
    struct reverser reverser = {workspace->store, reversal, result, .changes = ret};

    return publish_dry_run(workspace->store, preview, &reverser, result);
}

static int on_finish(void *context, uint64_t revision)
{
    const struct reverser *reverser = context;

    txn_record_postcommit(reverser->nameless, reverser->after_commit, &reverser->hooks, revision);
    return 0;
}

static int commit_reversal(void *context)
{
    struct reverser *reverser = context;
    const struct ux_reversal *reversal = reverser->reversal;
    struct ux_commit_options options = *reverser->options;
    struct ux_commit_result *result = reverser->result;
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    const struct intent intent = intent_of(reversal);
    OWNED(past) past = NULL;
    g_autofree char *message = ux_mask(options.message);

    TRY(plan(reverser->store, reversal, result, &past));
    options.message = message;
    options.ours = reversal->ours;
    options.theirs = reversal->theirs;
    reverser->hooks.edit = &edit;
    audit_add(reverser->hooks.audit, reversal->is_undo ? UX_EVENT_UNDO : UX_EVENT_RESTORE,
              json_pack("{s:o}", "target", json_sprintf("r%" PRIu64, reversal->revision)));
    if (result->conflicts)
        return 0;
    TRY(commit_run(&(struct commit_request){reverser->store, reverser->nameless,
                                            past->editor->image, &options, intent},
                   &reverser->hooks, result));
    if (result->revision)
        gc_run_automatic(reverser->store);
    return 0;
}

int ux_history_reverse(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result)
{
    OWNED(ux_audit) audit = audit_new_writer(workspace->store, NULL);
    OWNED(record) nameless = record_new("");
    g_autoptr(GPtrArray) host_actions = txn_list_host_actions(NULL, after_commit);
    struct reverser reverser = {
        workspace->store, reversal,
        result,           options,
        after_commit,     {NULL, audit, host_actions, .finish = on_finish, .context = &reverser},
        nameless};

    return approval_conclude_commit(
        audit, publish_run(workspace->store, commit_reversal, &reverser, result), result);
}

static int make_stage(void *context)
{
    const struct reverser *reverser = context;
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct store *store = reverser->store;
    g_autofree char *name = NULL;
    OWNED(past) past = NULL;

    TRY(plan(store, reverser->reversal, reverser->result, &past));
    if (reverser->result->conflicts)
        return 0;
    TRY(txn_make_up_name(store, &name));

    OWNED(txn) txn = txn_new(store, record_new(name));
    record_set_text(&txn->record->gitdir, past->archive->gitdir);
    record_set_list(&txn->record->extras, past->archive->extras);
    record_set_text(&txn->record->reversal,
                    ux_revision_kind_names[intent_of(reverser->reversal).kind]);
    txn->record->reversed = reverser->reversal->revision;
    record_set_list(&txn->record->restored, (char *const *)reverser->reversal->paths);
    TRY(txn_begin_stage(txn, false, &edit));
    TRY(txn_attach_sources(txn));

    g_autofree char *stage_path = record_stage_path(store, txn->record->base),
                    *pins = ux_path_join(stage_path, "pins");
    TRY(outgoing_pin_properties(past->editor->image, pins));
    TRY(image_store(past->editor->image, txn->stage));
    TRY(txn_sync(txn));
    TRY(txn_set_state(txn, TXN_OPEN, &edit));
    *reverser->name = g_steal_pointer(&name);
    return 0;
}

int ux_history_stage(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                     struct ux_commit_result *result, char **ret)
{
    struct reverser reverser = {workspace->store, reversal, result, .name = ret};

    return publish_dry_run(workspace->store, make_stage, &reverser, result);
}
