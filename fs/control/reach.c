/* Reaching a transaction: claiming it if no one serves it, and otherwise asking its server. */
#include <fcntl.h>
#include <poll.h>

#include "control/control.h"
#include "control/reach.h"
#include "txn/mounts.h"

enum {
    TICK_MILLISECONDS = 500,
    PAUSE_MICROSECONDS = 2000,
    PAUSES = 5000
};

int reach_refuse_busy(const struct record *record)
{
    if (record->state == TXN_MOUNTED)
        return ux_remedy(
            ux_refuse(-EBUSY, "transaction %s is mounted on %s", record->name, record->mountpoint),
            "unmount it first, or use another name");
    if (txn_is_served(record))
        return ux_remedy(
            ux_refuse(-EBUSY, "another job is running in transaction %s", record->name),
            "wait for that job to end, or use another name");
    return ux_remedy(ux_refuse(-EBUSY, "another command is using transaction %s", record->name),
                     "wait for that command to end");
}

bool reach_pause(int *tries)
{
    g_usleep(PAUSE_MICROSECONDS);
    return ++*tries < PAUSES;
}

void reach_clear(struct reached *reached)
{
    g_clear_pointer(&reached->txn, txn_free);
    g_clear_pointer(&reached->reply, g_variant_unref);
    fd_close(&reached->connection);
}

/* A reader keeps no claim. Its lock on the stage has whoever serves it next pin what it reads. */
static int try_claim(struct store *store, const char *name, uint32_t *to_read,
                     struct reached *reached)
{
    STORE_LOCK(store);
    TRY(txn_get(store, name, &reached->txn));
    /* A server that was killed may have lingered until after the workspace was opened. */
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

/* -EBUSY if no server is there to ask: it is just starting, or just ending. */
static int try_server(struct store *store, GVariant *request, bool reads, struct reached *reached)
{
    const struct record *record = reached->txn->record;

    reached->connection = control_connect(store, record->name);
    if (reached->connection < 0)
        return -EBUSY;

    const pid_t server = control_peer(reached->connection);
    TRY(check_running(reached, server, ""));
    /* Dirty pages of a mapping reach the server ahead of the request. */
    if (reads && txn_is_mounted(store, record)) {
        AUTO_FD view = open(record->mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        syncfs(view);
    }
    if (control_send(reached->connection, request) < 0)
        return -EBUSY;
    while (poll(&(struct pollfd){reached->connection, POLLIN}, 1, TICK_MILLISECONDS) == 0) {
        TRY(check_running(reached, server, "; if it had begun on this command, it will finish"));
        ux_progress("the server of %s is still at work", record->name);
    }
    if (control_receive(reached->connection, &reached->reply) == 0)
        return 0;
    if (reads || !txn_is_mounted(store, record))
        return -EBUSY;
    return ux_remedy(ux_refuse(-ECONNRESET, "the server of %s died", record->name),
                     "`uxfs status` recovers, and shows what is still staged");
}

/* With TO_READ, the stage is opened, and that gets its newest generation unless a server replies.
 */
static int reach(struct store *store, const char *name, GVariant *request, uint32_t *to_read,
                 struct reached *reached)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(request);

    for (int tries = 0;;) {
        int r = try_claim(store, name, to_read, reached);

        if (r == -EBUSY && reached->txn)
            r = try_server(store, held, to_read, reached);
        if (r != -EBUSY || !reached->txn)
            return r == 0 && reached->reply ? control_decode_error(reached->reply) : r;
        if (!reach_pause(&tries))
            return reach_refuse_busy(reached->txn->record);
        reach_clear(reached);
    }
}

int reach_transaction(struct store *store, const char *name, GVariant *request,
                      struct reached *reached)
{
    return reach(store, name, request, NULL, reached);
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
        uint64_t stage = 0;

        TRY(reach(store, name, g_variant_new_parsed("{'op': <'seal'>}"), generation, reached));
        if (!reached->reply)
            return 0;
        g_variant_lookup(reached->reply, "stage", "t", &stage);
        g_variant_lookup(reached->reply, "generation", "u", generation);
        if (stage == reached->txn->record->stage)
            return 0;
        reach_clear(reached); /* it was committed or aborted in between */
    }
}

int reach_sync(struct store *store, const char *name)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    uint32_t generation;

    return reach_sealed(store, name, &reached, &generation);
}

/* The copy stays as it is though the server goes on, since a shared data file is never written. */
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

int reach_read(struct store *store, const char *name, bool scratch, struct reading **ret)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    uint32_t generation = STAGE_LATEST;
    const int r = reach_sealed(store, name, &reached, &generation);

    TRY(reached.is_stopped ? 0 : r);

    OWNED(reading) reading = reading_new(g_steal_pointer(&reached.txn), true);
    if (reached.is_stopped) {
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
