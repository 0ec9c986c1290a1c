/* Making a savepoint or a fork of a view that is being served. */

#include "control/reach.h"
#include "server/server.h"

enum {
    MOST_OF_THE_JOBS =
        1000 /* each keeps old versions of files, which no limit of the job's counts */
};

int server_seal_now(struct ux_server *server, uint32_t *ret)
{
    server_flush_mappings(server);
    view_lock(server->view);
    const int r = server_seal(server, ret);
    view_unlock(server->view);
    return r;
}

/* A job must not take away the state that its user means to go back to. */
static int check_job_may_add(const struct record *record, const char *label)
{
    const struct savepoint *old = record_find_savepoint(record, label);
    unsigned count = 0;

    if (old && !old->is_jobs)
        return ux_remedy(
            ux_refuse(-EPERM,
                      "'%s' names a turn or a savepoint of the user's, and the job cannot move it",
                      label),
            "give another label");
    EACH (const struct savepoint, savepoint, record->savepoints)
        count += savepoint->is_jobs;
    if (!old && count >= MOST_OF_THE_JOBS)
        return ux_remedy(
            ux_refuse(-EDQUOT, "a job can have at most %d savepoints of its own", MOST_OF_THE_JOBS),
            "use one of their labels again");
    return 0;
}

int ux_server_add_savepoint(struct ux_server *server, const char *label, bool is_jobs)
{
    uint32_t generation;

    TRY(reach_check_label(label));
    if (server_is_copy(server))
        return ux_remedy(ux_refuse(-EROFS, "a trial or a check has no savepoints"),
                         "make one in the transaction itself");
    TRY(is_jobs ? check_job_may_add(server->txn->record, label) : 0);
    TRY(server_seal_now(server, &generation));

    /* After a failure the savepoint is still in memory, and may be written later. */
    TRY(txn_add_savepoint(server->txn, label, generation, is_jobs));
    txn_unpin(server->txn, generation);
    return 0;
}

static int fork_generation(struct txn *txn, uint32_t generation, const struct savepoint *from,
                           const char *name)
{
    STORE_LOCK(txn->store);

    return txn_fork(txn, generation, from, name);
}

int server_fork(struct ux_server *server, const char *label, const char *name)
{
    const struct savepoint *from;
    uint32_t generation;

    if (label) {
        TRY(txn_find_savepoint(server->txn->record, label, &from));
        return fork_generation(server->txn, from->generation, from, name);
    }
    TRY(server_seal_now(server, &generation));
    const int r = fork_generation(server->txn, generation, NULL, name);
    txn_unpin(server->txn, generation);
    return r;
}
