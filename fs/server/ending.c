/* The ways for a run or a mount to end, once it is no longer served. */
#include "server/server.h"

int ux_server_changes(struct ux_server *server, struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(reading_open(server->txn, STAGE_LATEST, false, &reading));
    return reading_changes(&reading, ret);
}

int ux_server_settle(struct ux_server *server, const struct ux_commit_options *options,
                     struct ux_settled *ret)
{
    OWNED(reading) reading = NULL;

    TRY(reading_open(server->txn, STAGE_LATEST, false, &reading));
    return txn_settle(reading, options, ret);
}

static int enter(struct ux_server *server, enum txn_state state)
{
    if (server->txn->record->state == TXN_RUNNING)
        TRY(txn_sync(server->txn)); /* here, so that no one waits for it */
    STORE_LOCK(server->store);
    TRY(txn_enter(server->txn, state, NULL));
    /* Under the lock, so that whoever sees the record change finds the claim gone too. */
    if (server_has_mountpoint(server))
        fd_close(&server->txn->claim);
    return 0;
}

/* What the run began from is needed no more, and nor is any copy that it left behind. */
static int leave(struct ux_server *server, enum txn_state state)
{
    struct txn *txn = server->txn;

    if (txn->record->state == TXN_RUNNING)
        TRY(txn_sync(txn));
    txn_unpin(txn, server->start.generation);
    if (txn_load_pins(txn) == 0)
        txn_prune(txn, false);
    return enter(server, state);
}

int ux_server_keep(struct ux_server *server, bool interrupted)
{
    const enum txn_state state = server->txn->record->state;

    if (server_is_copy(server))
        return trial_end(server);
    if (state == TXN_COMMITTED || state == TXN_ABORTED)
        return 0;
    if (server_has_mountpoint(server))
        ux_audit_conclude(server->txn->audit, "unmounted", NULL);
    return leave(server, interrupted ? TXN_INTERRUPTED : TXN_OPEN);
}

int ux_server_commit(struct ux_server *server, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit, struct ux_commit_result *result)
{
    /* A commit that a crash cuts short leaves its stage, so the stage must be durable first. */
    if (server->has_work)
        TRY(enter(server, TXN_ENDING));
    return workspace_commit(server->txn, options, after_commit, result);
}

/* The earlier work is still to pass the check that was asked for it. */
static void restore_requirements(struct ux_server *server)
{
    const struct record *before = server->before;
    struct record *record = server->txn->record;

    record_set_requirements(record, &before->requirements);
    record_set_list(&record->allowed, before->allowed);
    record_set_list(&record->variables, before->variables);
    record_set_list(&record->passed, before->passed);
}

static int give_up(struct ux_server *server, const char *cause, uint64_t *dropped)
{
    struct txn *txn = server->txn;

    STORE_LOCK(server->store);
    if (ux_server_is_resumed(server)) {
        TRY(txn_rewind(txn, &server->start, cause, dropped));
        if (!server_has_mountpoint(server))
            restore_requirements(server);
        return 0;
    }
    TRY(txn_abort(txn, cause, NULL, dropped));
    txn_release_stage(txn);
    return 0;
}

int ux_server_drop_run(struct ux_server *server, const char *cause, uint64_t *dropped)
{
    *dropped = 0;
    if (server_is_copy(server))
        return trial_end(server);
    TRY(give_up(server, cause, dropped));
    if (ux_server_is_resumed(server))
        TRY(leave(server, server_has_mountpoint(server) || server->before->state == TXN_OPEN ||
                                  server->before->state == TXN_MOUNTED
                              ? TXN_OPEN
                              : TXN_INTERRUPTED));
    STORE_LOCK(server->store);
    trash_make_room(server->store, server->txn->stage ? server->txn : NULL, 0, *dropped);
    trash_tidy(server->store, dropped);
    return 0;
}
