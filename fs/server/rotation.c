/*
 * Committing or aborting a mounted view, which then continues on the next stage of its transaction.
 */
#include "audit/writer.h"
#include "publish/publish.h"
#include "server/server.h"
#include "txn/commit.h"

struct rotation {
    struct ux_server *server;
    const struct ux_commit_options *options;
    const struct ux_postcommit_plan *after_commit;
    const char *cause;
    struct ux_commit_result *result;
    struct txn *next; /* has the next stage; after the rebase, the old stage */
};

static int open_next_base(struct txn *txn, struct base **ret)
{
    STORE_LOCK(txn->store);
    TRY(txn_freeze(txn));
    TRY(record_put(txn->store, txn->record));
    return server_open_base(txn, NULL, ret);
}

/* Moves the view onto the next stage, which is already on record. This may list remotes. */
static int rebase(struct rotation *rotation)
{
    struct ux_server *server = rotation->server;
    struct txn *txn = server->txn;
    struct base *base;

    txn_rotate(txn, rotation->next);
    audit_rotate(txn->audit, server->store, txn->record);
    TRY(open_next_base(txn, &base));
    if (rotation->result->has_rest)
        return TRY_AS(view_reload(server->view, base, txn->stage, true), "cannot read the stage");
    view_rebase(server->view, base, txn->stage, rotation->options != NULL);
    return 0;
}

static int rebase_or_fail(struct rotation *rotation)
{
    struct ux_server *server = rotation->server;
    const int r = rebase(rotation);

    if (r == 0)
        return 0;
    view_fail(server->view, r);
    server->has_failed = true;
    if (!server->stranded) /* the view may still be reading the old stage */
        server->stranded = g_steal_pointer(&rotation->next);
    return ux_remedy(ux_refuse(r, "%s, but the view cannot go on: %s",
                               rotation->options ? "committed" : "aborted", ux_error()->message),
                     "unmount it, and mount it again");
}

/*
 * Commits or aborts the stage, and records the next one. The caller holds the store's lock and the
 * view's.
 */
static int end_stage(void *context)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct rotation *rotation = context;
    struct txn *txn = rotation->server->txn;
    uint32_t generation = 0;
    int r = server_seal(rotation->server, &generation);

    g_clear_pointer(&rotation->next, txn_free);
    if (!rotation->options) /* an abort proceeds even if the seal failed */
        r = txn_abort(txn, rotation->cause, &rotation->next, &rotation->result->dropped);
    else if (r == 0)
        r = txn_begin_next(txn, &edit, &rotation->next)
                ?: txn_commit_generation(txn, generation, rotation->options, rotation->after_commit,
                                         &edit, &rotation->next, rotation->result);
    if (generation)
        txn_unpin(txn, generation);
    return r;
}

/* A view with sources may be waiting for a remote, so its lock then comes before the store's. */
static int rotate(struct rotation *rotation)
{
    struct ux_server *server = rotation->server;
    const bool has_sources = server->txn->record->sources != NULL;

    if (!has_sources)
        TRY(store_lock(server->store));
    view_lock(server->view);
    view_rebase_begin(server->view);

    int r = has_sources ? publish_run(server->store, end_stage, rotation, rotation->result)
                        : end_stage(rotation);
    if (r == 0 && !ux_commit_was_stopped(rotation->result))
        r = rebase_or_fail(rotation);
    view_unlock(server->view);
    store_unlock(server->store);
    return r;
}

/* Takes TXN, which may be NULL. */
static int release_spent(struct store *store, struct txn *txn)
{
    OWNED(txn) spent = txn;

    STORE_LOCK(store);
    if (spent)
        txn_release_stage(spent);
    return 0;
}

int rotation_run(struct ux_server *server, const struct ux_commit_options *options,
                 const struct ux_postcommit_plan *after_commit, const char *cause,
                 struct ux_commit_result *result)
{
    struct rotation rotation = {server, options, after_commit, cause, result};

    server_flush_mappings(server);
    const int r = rotate(&rotation);
    const int released = release_spent(server->store, rotation.next);

    session_notify(server->session);
    return released < 0 ? released : r;
}
