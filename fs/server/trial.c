/*
 * A trial runs on a copy of a sealed stage, as a commit would leave the workspace. The copy has no
 * record, so nothing can commit it, and it is swept as soon as its lock is gone.
 */
#include "control/reach.h"
#include "server/server.h"
#include "tree/editor.h"
#include "txn/commit.h"

int trial_begin(struct ux_server *server, struct ux_workspace *workspace,
                const struct ux_server_options *options)
{
    TRY(reach_read_at(workspace->store, options->name, options->trial->savepoint,
                      &server->original));

    const struct reading *original = server->original;
    /*
     * With conflicts, a commit would leave no tree, so the trial sees the transaction's own view.
     * So does the trial of a commit to a branch.
     */
    const bool is_settled =
        !options->trial->branch && TRY(txn_settle(server->original, options->trial, NULL));
    {
        STORE_LOCK(server->store);
        TRY(txn_begin_copy(server->store, record_copy(original->txn->record), !is_settled,
                           &server->txn));
    }

    struct txn *copy = server->txn;
    TRY_AS(stage_copy(original->image->stage, original->image->generation, copy->stage),
           "cannot copy the stage of %s", options->name);
    return is_settled ? image_write_back(original->image, copy->stage) : 0;
}

int trial_end(struct ux_server *server)
{
    STORE_LOCK(server->store);
    g_clear_pointer(&server->original, reading_free);
    txn_release_stage(server->txn);
    return 0;
}
