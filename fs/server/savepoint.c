/* Making a savepoint in a view that is being served, and rewinding the view to one. */
#include "server/server.h"

int server_add_savepoint(struct ux_server *server, const char *label)
{
    uint32_t generation;

    server_flush_mappings(server);
    view_lock(server->view);
    int r = server_seal(server, &generation);
    view_unlock(server->view);
    TRY(r);
    r = txn_add_savepoint(server->txn, label, generation);
    if (r == 0) /* after a failure the savepoint is still in memory, and may be written later */
        txn_unpin(server->txn, generation);
    return r;
}

/* Once the stage may have changed, the view must follow it, whatever else has failed. */
static int rewind_view(struct ux_server *server, const struct savepoint *savepoint,
                       uint64_t *dropped)
{
    uint32_t generation;

    view_rebase_begin(server->view);
    /* On a full disk, changes that cannot be written are lost. They were to be rewound anyway. */
    int r = server_seal(server, &generation);
    if (r == 0)
        txn_unpin(server->txn, generation);
    else
        TRY(r == -ENOSPC ? 0 : r);
    TRY(store_lock(server->store));
    r = txn_rewind_to_savepoint(server->txn, savepoint, dropped);
    store_unlock(server->store); /* a reload may list remotes */

    const struct ux_error cause = *ux_error();
    const int reloaded = r < 0 ? r : view_reload(server->view, NULL, server->txn->stage, false);
    if (reloaded == 0)
        return 0;
    view_fail(server->view, reloaded);
    server->has_failed = true;
    *ux_error() = cause;
    return ux_remedy(r < 0 ? r : store_fail(server->store, reloaded, "the stage"),
                     "unmount the view, and rewind again");
}

int server_rewind(struct ux_server *server, const char *label, uint64_t *dropped)
{
    const struct savepoint *savepoint;

    TRY(txn_find_savepoint(server->txn->record, label, &savepoint));
    server_flush_mappings(server);
    if (!server->txn->record->sources) /* see the lock order in server.h */
        TRY(store_lock(server->store));
    view_lock(server->view);
    int r = rewind_view(server, savepoint, dropped);
    view_unlock(server->view);
    store_unlock(server->store);
    session_notify(server->session);
    return r;
}
