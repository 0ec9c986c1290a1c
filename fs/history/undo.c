/* Undo and restore. Each makes an image over the workspace as it is, and commits that like any
 * other. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "audit/trail.h"
#include "change/sqlite.h"
#include "daemon/server.h"
#include "history/past.h"

static int has_a_plan(struct store *store, uint64_t revision)
{
    g_autoptr(GVariant) record = NULL;
    const char *kind = "";

    TRY(revision_get(store, revision, &record));
    g_variant_lookup(record, "kind", "^&ay", &kind);
    return strcmp(kind, "snapshot") != 0;
}

int ux_history_last_change(struct ux_workspace *workspace, uint64_t *ret)
{
    struct store *store = workspace->store;
    uint64_t first;

    STORE_LOCK(store);
    for (TRY(revision_range(store, &first, ret)); *ret >= first; --*ret)
        if (TRY(has_a_plan(store, *ret)))
            return 0;
    return ux_remedy(ux_refuse(-ENOENT, "%s has no revision to undo", store->workspace),
                     "`uxfs log` lists its history");
}

static int check_undoable(struct store *store, uint64_t revision)
{
    TRY(history_check_revision(store, revision));
    if (TRY(has_a_plan(store, revision)))
        return 0;
    return ux_remedy(
        ux_refuse(-EINVAL, "r%" PRIu64 " is a snapshot, and changed nothing itself", revision),
        "`uxfs restore r%" PRIu64 "` goes back to before it", revision - 1);
}

static bool is_in_either(const struct past *now, const struct past *then, const char *path)
{
    AUTO(version_clear)
    struct version first = tree_find(now->editor->image, path),
                   second = tree_find(then->editor->image, path);

    return first.attr.mode || second.attr.mode;
}

static int check_known(const struct past *now, const struct past *then, const char *path,
                       uint64_t revision)
{
    if (is_in_either(now, then, path))
        return 0;
    return ux_remedy(
        ux_refuse(-ENOENT, "%s is neither in r%" PRIu64 " nor in the workspace", path, revision),
        "`uxfs log -- PATH` shows which revisions changed it");
}

/* Any file of a database stands for all of them. */
static int match_path(struct past *now, const struct past *then, const char *path)
{
    g_auto(GStrv) files =
        sqlite_list_files(then->editor->image, path) ?: sqlite_list_files(now->editor->image, path);

    if (!files)
        return is_in_either(now, then, path) ? past_match(now, then, path) : 0;
    for (char **file = files; *file; file++)
        if (is_in_either(now, then, *file))
            TRY(past_match(now, then, *file));
    return 0;
}

/* Without a snapshot, the past is already an image over the workspace, in which what moved can move
 * back. */
static int plan_restore(struct store *store, const struct ux_reversal *reversal, struct past **ret)
{
    OWNED(past) then = NULL;

    TRY(past_open(store, reversal->revision, &then));
    TRY(hidden_find(then, reversal->revision, reversal->paths, reversal->hidden));
    if (!then->snapshot && !reversal->paths) {
        *ret = g_steal_pointer(&then);
        return 0;
    }
    TRY(past_now(store, ret));

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, store->workspace);
    g_strv_builder_addv(builder, (const char **)base_extras(then->base));

    g_auto(GStrv) all = g_strv_builder_end(builder);
    const char *const *paths = reversal->paths ?: (const char *const *)all;

    /* One path may take another away, so all are checked first. */
    for (const char *const *path = reversal->paths; path && *path; path++)
        if (!TRY(sources_hold(store, *path)))
            TRY(check_known(*ret, then, *path, reversal->revision));
    for (const char *const *path = paths; *path; path++)
        if (!TRY(sources_hold(store, *path)))
            TRY(match_path(*ret, then, *path));
    return 0;
}

/* *RET is the caller's to free, whatever happens. */
static int plan(struct store *store, const struct ux_reversal *reversal,
                struct ux_commit_result *result, struct past **ret)
{
    struct ux_commit_result *conflicts = reversal->is_undo && !reversal->is_forced ? result : NULL;
    uint64_t first, last = reversal->revision;

    if (reversal->hidden)
        g_ptr_array_set_size(reversal->hidden, 0); /* this may not be the first try */
    TRY(commit_recover(store));
    if (reversal->is_undo) {
        TRY(check_undoable(store, reversal->revision));
        TRY(past_now(store, ret));
        TRY(past_reverse(*ret, reversal->revision, conflicts));
    } else {
        TRY(revision_range(store, &first, &last));
        TRY(plan_restore(store, reversal, ret));
    }
    TRY(sources_take_back(*ret, reversal->revision - reversal->is_undo, last, reversal->paths,
                          conflicts));
    if (result->conflicts)
        return prefetch_check();
    TRY(editor_finish((*ret)->editor));
    return publish_request((*ret)->editor->image);
}

/* What a step is given, and what it gives. Each uses some of the fields. */
struct reverser {
    struct store *store;
    const struct ux_reversal *reversal;
    struct ux_commit_result *result;
    const struct ux_commit_options *options;
    struct ux_trail *trail;
    struct ux_changes **changes;
    char **name;
};

static const char *name_kind(const struct ux_reversal *reversal)
{
    return reversal->is_undo ? "undo" : "restore";
}

static int preview(void *context)
{
    const struct reverser *reverser = context;
    const struct ux_commit_options options = {.kind = name_kind(reverser->reversal),
                                              .target = reverser->reversal->revision,
                                              .restored = reverser->reversal->paths};
    OWNED(record) nameless = record_new("");
    OWNED(past) past = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(plan(reverser->store, reverser->reversal, reverser->result, &past));
    if (!reverser->result->conflicts)
        TRY(commit_find_conflicts(
            &(struct commit_request){reverser->store, nameless, past->editor->image, &options},
            reverser->result));
    if (reverser->result->conflicts)
        return 0;
    TRY(changes_list(past->editor->image, &changes));
    TRY(prefetch_check());
    changes->release = (GDestroyNotify)past_free;
    changes->lender = g_steal_pointer(&past);
    *reverser->changes = g_steal_pointer(&changes);
    return 0;
}

int ux_history_preview(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       struct ux_commit_result *result, struct ux_changes **ret)
{
    return publish_look(workspace->store, preview,
                        &(struct reverser){workspace->store, reversal, result, .changes = ret},
                        result);
}

static int carry_out(void *context)
{
    const struct reverser *reverser = context;
    const struct ux_reversal *reversal = reverser->reversal;
    struct ux_commit_options options = *reverser->options;
    struct ux_commit_result *result = reverser->result;
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    OWNED(record) nameless = record_new("");
    OWNED(past) past = NULL;

    TRY(plan(reverser->store, reversal, result, &past));
    options.kind = name_kind(reversal);
    options.target = reversal->revision;
    options.restored = reversal->paths;
    options.is_forced = reversal->is_forced;
    trail_add(reverser->trail, options.kind,
              json_pack("{s:o}", "target", json_sprintf("r%" PRIu64, reversal->revision)));
    if (result->conflicts)
        return 0;
    TRY(commit_run(&(struct commit_request){reverser->store, nameless, past->editor->image,
                                            &options, &edit, gate_announce, reverser->trail},
                   result));
    if (result->revision)
        gc_run_by_itself(reverser->store);
    return 0;
}

int ux_history_reverse(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       const struct ux_commit_options *options, struct ux_commit_result *result)
{
    OWNED(ux_trail) trail = trail_new(workspace->store, NULL);
    struct reverser reverser = {workspace->store, reversal, result, options, trail};

    return gate_conclude_commit(trail, publish_run(workspace->store, carry_out, &reverser, result),
                                result);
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
    record_set_text(&txn->record->annex, past->annex);
    record_set_list(&txn->record->extras, past->extras);
    record_set_text(&txn->record->reversal, name_kind(reverser->reversal));
    txn->record->reversed = reverser->reversal->revision;
    record_set_list(&txn->record->restored, (char *const *)reverser->reversal->paths);
    TRY(txn_begin_stage(txn, false, &edit));
    TRY(txn_attach_sources(txn));

    g_autofree char *holder = record_stage_path(store, txn->record->base),
                    *pins = ux_path_join(holder, "pins");
    TRY(outgoing_pin_properties(past->editor->image, pins));
    TRY(image_store(past->editor->image, txn->stage));
    TRY(txn_sync(txn));
    TRY(txn_enter(txn, TXN_OPEN, &edit));
    *reverser->name = g_steal_pointer(&name);
    return 0;
}

int ux_history_stage(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                     struct ux_commit_result *result, char **ret)
{
    return publish_look(workspace->store, make_stage,
                        &(struct reverser){workspace->store, reversal, result, .name = ret},
                        result);
}

/* A snapshot that is locked is not swept, though gc has let go of it. */
static int fill(struct ux_server *server, uint64_t revision, const char *mountpoint,
                GPtrArray *hidden)
{
    g_autofree char *name = g_strdup_printf("r%" PRIu64, revision);
    g_autofree char *folder = revision_snapshot_folder(server->store, revision);
    OWNED(past) past = NULL;

    STORE_LOCK(server->store);
    TRY(past_open(server->store, revision, &past));
    TRY(hidden_find(past, revision, NULL, hidden));
    TRY(editor_finish(past->editor));

    struct record *record = record_new(name);
    record_set_text(&record->mountpoint, mountpoint);
    record_set_text(&record->snapshot, past->snapshot);
    TRY(txn_begin_copy(server->store, record, true, &server->txn));
    if (past->snapshot) {
        server->hold =
            TRY_AS(SYS(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", folder);
        TRY_AS(SYS(flock(server->hold, LOCK_SH)), "cannot lock %s", folder);
    }
    return image_store(past->editor->image, server->txn->stage);
}

int ux_history_mount(struct ux_workspace *workspace, uint64_t revision,
                     const struct ux_server_options *given, GPtrArray *hidden,
                     struct ux_server **ret)
{
    g_autofree char *flags = g_strconcat(given->mount_options ?: "ro", ",ro", NULL);
    const struct ux_server_options options = {.mountpoint = given->mountpoint,
                                              .mount_options = flags};
    OWNED(ux_server) server = NULL;

    TRY(server_new(workspace, &options, &server));
    TRY(fill(server, revision, options.mountpoint, hidden));
    TRY(govern(server, &options));
    TRY(server_open_view(server, &options));
    *ret = g_steal_pointer(&server);
    return 0;
}
