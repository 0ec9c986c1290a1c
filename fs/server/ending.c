/* Stopping a server, and the ways for its run or mount to end: keep, commit or drop. */
#include <sys/file.h>

#include "audit/writer.h"
#include "server/server.h"
#include "txn/commit.h"
#include "txn/mounts.h"
#include "txn/trash.h"
#include "ux/rpc.h"
#include "ux/text.h"

/* From here on, others may read the transaction but not claim it. */
static int share_claim(struct ux_server *server)
{
    STORE_LOCK(server->store);
    return TRY_AS(SYS(flock(server->txn->claim, LOCK_SH)), "cannot lock %s",
                  server->txn->record->name);
}

static bool has_work(struct ux_server *server)
{
    const struct record *record = server->txn->record;
    bool any = view_has_staged(server->view, server->store->workspace) ||
               view_has_staged(server->view, record->gitdir);

    /* An extra directory may be one that the job made, so anything staged on the host counts. */
    return any || (*record->extras && view_has_staged(server->view, "/"));
}

int ux_server_save(struct ux_server *server)
{
    ux_loop_remove(&server->unmounted);
    if (server->control)
        ux_rpc_stop_listening(server->control);
    g_clear_pointer(&server->guests, g_ptr_array_unref);
    if (server->session) {
        if (server_has_mountpoint(server) && txn_is_mounted(server->store, server->txn->record))
            server_flush_mappings(server);
        session_stop(server->session);
        server->requests = session_requests(server->session);
    }
    view_lock(server->view);
    const int r = view_finish(server->view);
    view_unlock(server->view);
    return r;
}

static int refuse_incomplete(struct ux_server *server, int code, const char *unsaved)
{
    if (unsaved) {
        g_autofree char *shown = ux_text_quote(unsaved);
        ux_refuse(code, "some of what the job wrote to %s through a mapping could not be saved",
                  shown);
    } else {
        ux_fail(code, "the last changes in %s could not be saved", server->txn->record->name);
    }
    return ux_remedy(code, "the transaction lacks them, so mend the cause and run that step again");
}

int ux_server_stop(struct ux_server *server)
{
    /* The session is closed last, since the seal answers any fsync that is waiting. */
    const int r = ux_server_save(server);

    view_lock(server->view);
    g_autofree char *unsaved = view_find_unsaved(server->view);
    server->has_work = has_work(server);
    server->missed = view_missed(server->view);
    server->met_limit = view_met_limit(server->view);
    view_unlock(server->view);
    g_clear_pointer(&server->view, view_close);
    g_clear_pointer(&server->session, session_close);
    /* Readers lose their pins only now that nothing writes. Their locks on the stage remain. */
    g_clear_pointer(&server->control, ux_rpc_close);
    if (r < 0)
        return r == UX_DAMAGED ? store_fail(server->store, r, "the stage")
                               : refuse_incomplete(server, r, NULL);
    if (server_has_mountpoint(server))
        return 0;
    TRY(server_is_copy(server) ? 0 : share_claim(server));
    const int flushed = audit_flush(server->txn->audit, false);
    /* If the policy refused the write, the review says so. */
    return unsaved && !ux_server_is_violated(server) ? refuse_incomplete(server, -EIO, unsaved)
                                                     : flushed;
}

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
        TRY(txn_sync(server->txn)); /* before the store's lock, so that no one waits for the sync */
    STORE_LOCK(server->store);
    TRY(txn_set_state(server->txn, state, NULL));
    /* Under the lock, so that whoever sees the record change finds the claim gone too. */
    if (server_has_mountpoint(server))
        fd_close(&server->txn->claim);
    return 0;
}

/*
 * Unpins the generation that the run began from, prunes the old copies of files, and enters STATE.
 */
static int end_run(struct ux_server *server, enum txn_state state)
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
    return end_run(server, interrupted ? TXN_INTERRUPTED : TXN_OPEN);
}

int ux_server_commit(struct ux_server *server, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit, struct ux_commit_result *result)
{
    /* A commit that a crash cuts short leaves its stage, so the stage must be durable first. */
    if (server->has_work)
        TRY(enter(server, TXN_ENDING));
    return workspace_commit(server->txn, options, after_commit, result);
}

/* The work of earlier runs must still meet the commit requirements that it had. */
static void restore_requirements(struct ux_server *server)
{
    const struct record *before = server->before;
    struct record *record = server->txn->record;

    record_set_requirements(record, &before->requirements);
    record_set_list(&record->allowed, before->allowed);
    record_set_list(&record->variables, before->variables);
    record_set_list(&record->passed, before->passed);
}

static int drop_changes(struct ux_server *server, const char *cause, uint64_t *dropped)
{
    struct txn *txn = server->txn;

    STORE_LOCK(server->store);
    if (ux_server_is_resumed(server)) {
        AUTO(txn_edit_clear) struct txn_edit edit = {0};

        TRY(txn_rewind(txn, &server->start, cause, &edit, dropped));
        if (!server_has_mountpoint(server))
            restore_requirements(server);
        return 0;
    }
    TRY(txn_abort(txn, cause, dropped));
    txn_release_stage(txn);
    return 0;
}

int ux_server_drop_run(struct ux_server *server, const char *cause, uint64_t *dropped)
{
    *dropped = 0;
    if (server_is_copy(server))
        return trial_end(server);
    TRY(drop_changes(server, cause, dropped));

    const enum txn_state was = server->before->state;
    const bool is_open = server_has_mountpoint(server) || was == TXN_OPEN || was == TXN_MOUNTED;
    if (ux_server_is_resumed(server))
        TRY(end_run(server, is_open ? TXN_OPEN : TXN_INTERRUPTED));
    STORE_LOCK(server->store);
    trash_make_room(server->store, server->txn->stage ? server->txn : NULL, 0, *dropped);
    trash_tidy(server->store, dropped);
    return 0;
}
