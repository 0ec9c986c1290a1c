#include "control/reach.h"

#include <fcntl.h>
#include <string.h>

#include "txn/mounts.h"

enum {
    TICK_MILLISECONDS = 500,
    PAUSE_MICROSECONDS = 2000,
    PAUSES = 5000,
    LONGEST_LABEL = 200,
};

int reach_refuse_busy(const struct record *record)
{
    if (record->state == TXN_MOUNTED)
        return ux_remedy(
            ux_refuse(-EBUSY, "transaction %s is mounted on %s", record->name, record->mountpoint),
            "unmount it first, or use another name");
    if (record->state == TXN_ENDING)
        return ux_remedy(
            ux_refuse(-EBUSY, "the job in %s has ended, but its uxrun has not", record->name),
            "wait for that, or answer it if it is asking at its terminal");
    if (txn_is_served(record))
        return ux_remedy(
            ux_refuse(-EBUSY, "another job is running in transaction %s", record->name),
            "join it with `uxfs exec %s -- CMD`, end it with `uxfs stop %s`, or use another name",
            record->name, record->name);
    return ux_remedy(ux_refuse(-EBUSY, "another command is using transaction %s", record->name),
                     "wait for that command to end");
}

int reach_refuse_no_job(const char *name)
{
    return ux_remedy(ux_error_as("no-job", ux_refuse(-ESRCH, "no job is running in %s", name)),
                     "`uxrun --detach --name %s` starts one, and `uxfs list` shows those that run",
                     name);
}

int reach_job(const char *store, const char *name)
{
    TRY(record_check_name(name));

    AUTO_FD directory = open(store, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *path = record_socket_path(&(struct store){.fd = directory}, name);
    AUTO_FD connection = ux_socket_connect(path);
    struct ucred server = {0};

    if (connection < 0)
        return reach_refuse_no_job(name);
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &server, &(socklen_t){sizeof server});
    if (locks_process_is_stopped(server.pid)) {
        g_autofree char *what = g_strconcat("transaction ", name, NULL);

        return locks_refuse_stopped(server.pid, what);
    }
    return fd_take(&connection);
}

int reach_check_label(const char *label)
{
    if (!*label || strlen(label) > LONGEST_LABEL || !g_utf8_validate(label, -1, NULL))
        return ux_remedy(
            ux_refuse(-EINVAL, "a label is from 1 to %d bytes of UTF-8", LONGEST_LABEL),
            "give one such as step-3");
    return 0;
}

bool reach_pause(int *tries)
{
    g_usleep(PAUSE_MICROSECONDS);
    return ++*tries < PAUSES;
}

void reach_clear(struct reached *reached)
{
    g_clear_pointer(&reached->txn, txn_free);
    ux_rpc_message_clear(&reached->reply);
    reached->result = NULL;
    fd_close(&reached->connection);
}

/*
 * A reader keeps no claim. Its lock on the stage makes the next server pin the generation that it
 * reads.
 */
static int try_claim(struct store *store, const char *name, uint32_t *to_read,
                     struct reached *reached)
{
    STORE_LOCK(store);
    TRY(txn_get(store, name, &reached->txn));
    /* A killed server may have kept its claim until after this process opened the workspace. */
    if (recovery_run_one(store, reached->txn->record)) {
        g_clear_pointer(&reached->txn, txn_free);
        TRY(txn_get(store, name, &reached->txn));
    }
    if (!to_read)
        return txn_claim(reached->txn, true);
    TRY(txn_open_stage(reached->txn));
    TRY(txn_claim(reached->txn, false));
    fd_close(&reached->txn->claim);
    return txn_newest_generation(reached->txn, to_read);
}

static int check_running(struct reached *reached, pid_t server, const char *consequence)
{
    reached->is_stopped = locks_process_is_stopped(server);
    if (!reached->is_stopped)
        return 0;

    g_autofree char *what =
        g_strconcat("transaction ", reached->txn->record->name, consequence, NULL);
    return locks_refuse_stopped(server, what);
}

/* Waits until the server of NAME has either let go of it in good order, or is gone without that. */
static bool has_died(struct store *store, const char *name)
{
    for (int tries = 0; reach_pause(&tries) && store_lock(store) == 0;) {
        OWNED(record) record = NULL;
        const bool is_served =
            record_get(store, name, &record) == 0 && record && txn_is_served(record);
        const bool is_claimed = record_is_claimed(store, name);

        store_unlock(store);
        if (!is_served || !is_claimed)
            return is_served;
    }
    return false;
}

/*
 * Returns 0 once there is a reply, whatever it says. -EBUSY if no server is there to ask, because
 * it is just starting or just ending.
 */
static int try_server(struct store *store, json_t *request, bool reads, struct reached *reached)
{
    const struct record *record = reached->txn->record;
    g_autofree char *path = record_socket_path(store, record->name);
    struct ucred server = {0};

    reached->connection = ux_socket_connect(path);
    if (reached->connection == -EPROTOTYPE) /* releases before JSON-RPC use a stream socket */
        return ux_remedy(
            ux_refuse(-EPROTONOSUPPORT, "the server of %s speaks an older protocol", record->name),
            UX_RPC_OTHER_RELEASE);
    if (reached->connection < 0)
        return -EBUSY;
    getsockopt(reached->connection, SOL_SOCKET, SO_PEERCRED, &server, &(socklen_t){sizeof server});
    TRY(check_running(reached, server.pid, ""));
    /* This makes the dirty pages of mappings reach the server ahead of the request. */
    if (reads && txn_is_mounted(store, record)) {
        AUTO_FD view = open(record->mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        syncfs(view);
    }
    int r = ux_rpc_send(reached->connection, request, NULL, 0);
    if (r < 0)
        return r == -EPIPE || r == -ECONNRESET ? -EBUSY : r;
    while (poll(&(struct pollfd){reached->connection, POLLIN}, 1, TICK_MILLISECONDS) == 0) {
        TRY(check_running(reached, server.pid,
                          "; if it had begun on this command, it will finish"));
        ux_progress("the server of %s is still at work", record->name);
    }
    r = ux_rpc_receive(reached->connection, false, &reached->reply);
    if (r != -ECONNRESET)
        return r;
    /* A job that was ending hangs up unasked. If its server died, it may have done what was asked.
     */
    if (reads || (!txn_is_mounted(store, record) && !has_died(store, record->name)))
        return -EBUSY;
    return ux_remedy(ux_refuse(-ECONNRESET, "the server of %s died", record->name),
                     "`uxfs status` recovers, and shows what is still staged");
}

/*
 * Takes REQUEST. With TO_READ, the stage is opened but not claimed; if no server replies, *TO_READ
 * gets its newest generation.
 */
static int reach(struct store *store, const char *name, json_t *request, uint32_t *to_read,
                 struct reached *reached)
{
    g_autoptr(json_t) owned = request;

    for (int tries = 0;;) {
        int r = try_claim(store, name, to_read, reached);

        if (r == -EBUSY && reached->txn)
            r = try_server(store, owned, to_read, reached);
        if (r == 0 && reached->reply.json)
            return ux_rpc_result(reached->reply.json, &reached->result);
        if (r != -EBUSY || !reached->txn)
            return r;
        if (!reach_pause(&tries))
            return reach_refuse_busy(reached->txn->record);
        reach_clear(reached);
    }
}

int reach_transaction(struct store *store, const char *name, const char *method, json_t *params,
                      struct reached *reached)
{
    return reach(store, name, ux_rpc_request(method, params), NULL, reached);
}

int reach_open(struct reached *reached)
{
    struct txn *txn = reached->txn;

    if (txn->record->state == TXN_RUNNING)
        return ux_remedy(
            ux_refuse(-EIO, "the last run of %s is not recovered yet", txn->record->name),
            "see what it holds with `uxfs status`, then try again");
    STORE_LOCK(txn->store);
    return txn_open_stage(txn);
}

static int reach_sealed(struct store *store, const char *name, struct reached *reached,
                        uint32_t *generation)
{
    for (;;) {
        TRY(reach(store, name, ux_rpc_request("seal", NULL), generation, reached));
        if (!reached->result)
            return 0;
        *generation = ux_json_number(reached->result, "generation");
        const struct record *record = reached->txn->record;
        if ((uint64_t)ux_json_number(reached->result, "stage") == record->stage &&
            (uint64_t)ux_json_number(reached->result, "base") == record->base &&
            ux_json_number(reached->result, "confirmed") == record->confirmed)
            return 0;
        reach_clear(
            reached); /* a commit or an update came in between, so the record is out of date */
    }
}

int reach_sync(struct store *store, const char *name)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    uint32_t generation;

    return reach_sealed(store, name, &reached, &generation);
}

/* The copy does not change when the server continues, since a shared data file is never written. */
static int copy_last_batch(struct reading *reading)
{
    struct txn *txn = reading->txn;

    ux_notify("%s is stopped, so this is what it had saved by then", txn->record->name);
    {
        STORE_LOCK(txn->store);
        TRY(txn_begin_copy(txn->store, record_copy(txn->record), true, &reading->copy));
    }
    return TRY_AS(stage_copy(txn->stage, STAGE_LATEST, reading->copy->stage),
                  "cannot copy the stage of %s", txn->record->name);
}

/* A savepoint's generation stays while the reading has its stage open, even if the label moves. */
static int read_generation(struct store *store, const char *name, const char *label, bool scratch,
                           struct reading **ret)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    uint32_t generation = STAGE_LATEST;
    const int r = reach_sealed(store, name, &reached, &generation);

    TRY(reached.is_stopped ? 0 : r);

    OWNED(reading) reading = reading_new(g_steal_pointer(&reached.txn), true);
    if (label) {
        const struct savepoint *savepoint;

        TRY(txn_find_savepoint(reading->txn->record, label, &savepoint));
        generation = savepoint->generation;
    }
    if (reached.is_stopped && !label) {
        generation = STAGE_LATEST;
        TRY(copy_last_batch(reading));
    } else {
        reading->connection = fd_take(&reached.connection);
        TRY(txn_verify(reading->txn, generation));
    }
    TRY(reading_load(reading, generation, scratch));
    *ret = g_steal_pointer(&reading);
    return 0;
}

int reach_read(struct store *store, const char *name, bool scratch, struct reading **ret)
{
    return read_generation(store, name, NULL, scratch, ret);
}

int reach_read_at(struct store *store, const char *name, const char *label, struct reading **ret)
{
    return read_generation(store, name, label, false, ret);
}
