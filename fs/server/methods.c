/*
 * The methods of the control socket, by which other commands reach a served transaction. They run
 * on the worker. To add one, give it a row in `methods`, and one in docs/control.md.
 */
#include "control/commit.h"
#include "control/reach.h"
#include "server/server.h"
#include "txn/approval.h"
#include "ux/rpc.h"
#include "ux/socket.h"

static void unpin(struct ux_rpc_call *call)
{
    const struct ux_server *server = call->context;

    txn_unpin(server->txn, *(const uint32_t *)call->reserved);
}

static int on_seal(struct ux_rpc_call *call)
{
    struct ux_server *server = call->context;
    const struct record *record = server->txn->record;
    uint32_t generation;

    if (server_has_mountpoint(server))
        server_settle_caches(
            server); /* the client has flushed the mappings, and may unmount next */
    else
        server_flush_mappings(server);
    view_lock(server->view);
    const int r = server_seal(server, &generation);
    view_unlock(server->view);
    TRY(r);

    call->reserved = g_memdup2(&generation, sizeof generation);
    call->release = unpin;
    return json_object_update_new(call->result, json_pack("{s:I, s:I, s:I, s:I}", "stage",
                                                          (json_int_t)record->stage, "base",
                                                          (json_int_t)record->base, "confirmed",
                                                          (json_int_t)record->confirmed,
                                                          "generation", (json_int_t)generation));
}

static int on_savepoint(struct ux_rpc_call *call)
{
    return ux_server_add_savepoint(call->context, ux_json_text(call->params, "label"), false);
}

static int on_rewind(struct ux_rpc_call *call)
{
    uint64_t dropped = 0;

    TRY(server_rewind(call->context, ux_json_text(call->params, "label"), &dropped));
    json_object_set_new(call->result, "dropped", ux_json_id(dropped));
    return 0;
}

static int on_fork(struct ux_rpc_call *call)
{
    return server_fork(call->context, json_string_value(json_object_get(call->params, "label")),
                       ux_json_text(call->params, "name"));
}

static int on_update(struct ux_rpc_call *call)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    AUTO(control_commit_clear) struct control_commit update = {0};

    TRY(control_decode_commit(call->params, &update));
    TRY(server_update(call->context, &update.options, &result));
    control_encode_result(call->result, &result);
    return 0;
}

/*
 * A view with no policy of its own needs the built-in one only to commit. Opening a policy looks at
 * paths that may lead into the view, so it is done before the view is locked.
 */
static int open_built_in_policy(struct txn *txn)
{
    if (txn->record->policy_source)
        return 0;
    g_clear_pointer(&txn->policy, ux_policy_close);
    return approval_open_policy(txn->store, txn->record, &txn->policy);
}

static int on_commit(struct ux_rpc_call *call)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    AUTO(control_commit_clear) struct control_commit commit = {0};
    struct ux_server *server = call->context;

    TRY(control_decode_commit(call->params, &commit));
    TRY(open_built_in_policy(server->txn));

    const int r = server_commit(server, &commit.options, &commit.after_commit, &result);
    approval_conclude_commit(server->txn->audit, r, &result);
    TRY(r);
    control_encode_result(call->result, &result);
    return 0;
}

/* `"cause": null` asks to destroy the changes. Without a cause they go to the trash, to be safe. */
static int on_abort(struct ux_rpc_call *call)
{
    const json_t *cause = json_object_get(call->params, "cause");
    const int64_t start = g_get_monotonic_time();
    struct ux_server *server = call->context;
    uint64_t dropped = 0;

    TRY(server_abort(server, json_is_null(cause) ? NULL : json_string_value(cause) ?: "abort", &dropped));
    approval_conclude_abort(server->txn->audit, ux_json_get_bytes(call->params, "by"), start);
    json_object_set_new(call->result, "dropped", ux_json_id(dropped));
    return 0;
}

/* Only a transaction that is not served can gain extra directories, or lose them. */
static int on_widen(struct ux_rpc_call *call)
{
    const struct ux_server *server = call->context;
    struct record *record = server->txn->record;
    g_autoptr(GPtrArray) given_up = g_ptr_array_new_null_terminated(1, NULL, true);
    bool has_extras = json_is_true(json_object_get(call->params, "extras"));

    EACH_JSON (each, json_object_get(call->params, "given_up")) {
        const char *path = ux_json_get_bytes(each, "path") ?: "";

        has_extras |= g_strv_contains((const char *const *)record->extras, path);
        g_ptr_array_add(given_up, (char *)path);
    }
    if (has_extras || server_has_mountpoint(server)) {
        reach_refuse_busy(record);
        return server_has_mountpoint(server)
                   ? -EBUSY
                   : ux_remedy(
                         -EBUSY,
                         "a running job cannot gain a directory; end it with `uxfs stop %s` first",
                         record->name);
    }

    STORE_LOCK(server->store);
    record_add_to_list(&record->given_up, (char **)given_up->pdata);
    return record_put(server->store, record);
}

/* A job's supervisor has methods of its own with these names. */
static int refuse_without_job(struct ux_rpc_call *call)
{
    const struct ux_server *server = call->context;

    return reach_refuse_no_job(server->txn->record->name);
}

void ux_server_add_methods(struct ux_server *server, const struct ux_rpc_method *methods,
                           void *context)
{
    if (server->control)
        ux_rpc_override(server->control, methods, context);
}

static const struct ux_rpc_method methods[] = {
    {"seal", on_seal},
    {"savepoint", on_savepoint},
    {"rewind", on_rewind},
    {"fork", on_fork},
    {"update", on_update},
    {"commit", on_commit},
    {"abort", on_abort},
    {"widen", on_widen},
    {"attach", server_on_attach},
    {"describe", refuse_without_job},
    {"exec", refuse_without_job},
    {"stop", refuse_without_job},
    {"tie", refuse_without_job},
    {"refusals", refuse_without_job},
    {"allow", refuse_without_job},
    {"publish", refuse_without_job},
    {"answer", refuse_without_job},
    {0},
};

int server_listen(struct ux_server *server)
{
    g_autofree char *path = record_socket_path(server->store, server->txn->record->name);
    const int listener =
        TRY_AS(ux_socket_listen(path, SOCK_SEQPACKET), "cannot listen in %s", server->store->path);

    server->control =
        ux_rpc_serve(server->loop, listener, (struct ux_rpc_options){methods, server});
    return 0;
}
