/* Commands on a transaction: carried out here if no one serves it, and otherwise by its server. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>

#include "audit/trail.h"
#include "daemon/control.h"
#include "daemon/workspace.h"
#include "policy/charter.h"
#include "sys/progress.h"

enum {
    TICK_MILLISECONDS = 500,
    PAUSE_MICROSECONDS = 2000,
    PAUSES = 5000
};

int ux_transaction_check_name(const char *name)
{
    return record_check_name(name);
}

void ux_transaction_free(struct ux_transaction *transaction)
{
    if (!transaction)
        return;
    g_free(transaction->name);
    g_free(transaction->why_live);
    g_free(transaction->mountpoint);
    g_free(transaction->command);
    g_strfreev(transaction->savepoints);
    g_ptr_array_unref(transaction->errands);
    g_free(transaction->agent);
    g_free(transaction);
}

const char *transaction_state(struct store *store, const struct record *record)
{
    if (*record->mountpoint)
        return "mounted";
    if (record->interrupted && record_is_claimed(store, record->name))
        return "running";
    return gate_state(store, record) ?: record->interrupted ? "interrupted" : "open";
}

uint64_t transaction_size(const struct store *store, const struct record *record)
{
    g_autofree char *stage = record_stage_path(store, record->stage);
    return stage_size(stage);
}

static char **labels_of(const struct record *record)
{
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();

    EACH (const struct savepoint, savepoint, record->savepoints)
        g_strv_builder_add(labels, savepoint->label);
    return g_strv_builder_end(labels);
}

static struct ux_transaction *describe(struct store *store, const struct record *record)
{
    struct ux_transaction shown = {
        .name = g_strdup(record->name),
        .state = transaction_state(store, record),
        .begun = attr_timespec(record->begun).tv_sec,
        .frozen = *record->snapshot != '\0',
        .why_live = g_strdup(record->why_live),
        .mountpoint = g_strdup(record->mountpoint),
        .command = g_strdup(record->command),
        .savepoints = labels_of(record),
        .errands = errands_standing(store, record),
        .bytes = transaction_size(store, record),
        .agent = g_strdup(record->charter ? charter_agent(record->charter) : ""),
    };
    return g_memdup2(&shown, sizeof shown);
}

int ux_transaction_list(struct ux_workspace *workspace, GPtrArray **ret)
{
    g_autoptr(GPtrArray) records = NULL;

    STORE_LOCK(workspace->store);
    TRY(record_all(workspace->store, &records));
    *ret = g_ptr_array_new_with_free_func((GDestroyNotify)ux_transaction_free);
    EACH (const struct record, record, records)
        g_ptr_array_add(*ret, describe(workspace->store, record));
    return 0;
}

int transaction_get_record(struct store *store, const char *name, struct record **ret)
{
    TRY(record_check_name(name));
    TRY(record_get(store, name, ret));
    if (!*ret)
        return ux_remedy(
            ux_refuse(-ENOENT, "%s has no transaction named %s", store->workspace, name),
            "`uxfs list` shows those that it has");
    return 0;
}

int ux_transaction_choose(struct ux_workspace *workspace, const char *name,
                          struct ux_transaction **ret)
{
    struct store *store = workspace->store;
    g_autoptr(GPtrArray) records = NULL;
    OWNED(record) named = NULL;

    STORE_LOCK(store);
    if (name || workspace->view_name) {
        TRY(transaction_get_record(store, name ?: workspace->view_name, &named));
        *ret = describe(store, named);
        return 0;
    }
    TRY(record_all(store, &records));
    if (records->len == 0)
        return ux_remedy(ux_refuse(-ENOENT, "%s has no open transaction", store->workspace),
                         "begin one with `uxfs mount` or `uxrun --keep`");
    if (records->len > 1)
        return ux_remedy(
            ux_refuse(-EINVAL, "%s has %u open transactions", store->workspace, records->len),
            "name one; `uxfs list` shows them");
    *ret = describe(store, records->pdata[0]);
    return 0;
}

int transaction_refuse_busy(const struct record *record)
{
    if (*record->mountpoint)
        return ux_remedy(
            ux_refuse(-EBUSY, "transaction %s is mounted on %s", record->name, record->mountpoint),
            "unmount it first, or use another name");
    if (record->interrupted)
        return ux_remedy(
            ux_refuse(-EBUSY, "another job is running in transaction %s", record->name),
            "wait for that job to end, or use another name");
    return ux_remedy(ux_refuse(-EBUSY, "another command is reading transaction %s", record->name),
                     "wait for that command to end");
}

int transaction_check_recovered(const struct record *record)
{
    if (!*record->boot)
        return 0;
    return ux_remedy(ux_refuse(-EIO, "the last run of %s is not recovered yet", record->name),
                     "see what it holds with `uxfs status`, then try again");
}

bool transaction_pause(int *tries)
{
    g_usleep(PAUSE_MICROSECONDS);
    return ++*tries < PAUSES;
}

void reached_clear(struct reached *reached)
{
    g_clear_pointer(&reached->record, record_free);
    g_clear_pointer(&reached->reply, g_variant_unref);
    fd_close(&reached->fd);
}

static int try_claim(struct store *store, const char *name, bool alone, struct reached *reached)
{
    STORE_LOCK(store);
    TRY(transaction_get_record(store, name, &reached->record));
    /* A server that was killed may have lingered until after the workspace was opened. */
    if (lifecycle_recover_one(store, reached->record)) {
        g_clear_pointer(&reached->record, record_free);
        TRY(transaction_get_record(store, name, &reached->record));
    }
    reached->fd = record_claim(store, name, alone);
    return MIN(reached->fd, 0);
}

/* -EBUSY if no server is there to ask: it is just starting, or just ending. */
static int try_server(struct store *store, GVariant *request, bool alone, struct reached *reached)
{
    const struct record *record = reached->record;

    /* Dirty pages of a mapping reach the server ahead of the request. */
    if (!alone && mount_is_present(store, record)) {
        AUTO_FD view = open(record->mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        syncfs(view);
    }
    reached->fd = control_connect(store, record->name);
    if (reached->fd < 0 || control_send(reached->fd, request) < 0)
        return -EBUSY;
    while (poll(&(struct pollfd){reached->fd, POLLIN}, 1, TICK_MILLISECONDS) == 0)
        progress_say("the server of %s is still at work", record->name);
    if (control_receive(reached->fd, &reached->reply) == 0)
        return 0;
    if (!alone || !mount_is_present(store, record))
        return -EBUSY;
    return ux_remedy(ux_refuse(-ECONNRESET, "the server of %s died", record->name),
                     "`uxfs status` recovers, and shows what is still staged");
}

int transaction_reach(struct store *store, const char *name, bool alone, GVariant *request,
                      struct reached *reached)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(request);

    for (int tries = 0;;) {
        int r = try_claim(store, name, alone, reached);

        if (r == -EBUSY && reached->record)
            r = try_server(store, held, alone, reached);
        if (r != -EBUSY || !reached->record)
            return r == 0 && reached->reply ? control_decode_error(reached->reply) : r;
        if (!transaction_pause(&tries))
            return transaction_refuse_busy(reached->record);
        reached_clear(reached);
    }
}

static int reach_sealed(struct store *store, const char *name, struct reached *reached,
                        uint32_t *generation)
{
    for (;;) {
        uint64_t stage = 0;

        TRY(transaction_reach(store, name, false, g_variant_new_parsed("{'op': <'seal'>}"),
                              reached));
        *generation = STAGE_LATEST;
        if (!reached->reply)
            return 0;
        g_variant_lookup(reached->reply, "stage", "t", &stage);
        g_variant_lookup(reached->reply, "generation", "u", generation);
        if (stage == reached->record->stage)
            return 0;
        reached_clear(reached); /* it was committed or aborted in between */
    }
}

int transaction_sync(struct ux_workspace *workspace, const char *name)
{
    AUTO(reached_clear) struct reached reached = {.fd = -1};
    uint32_t generation;

    return reach_sealed(workspace->store, name, &reached, &generation);
}

int transaction_read(struct ux_workspace *workspace, const char *name, bool scratch,
                     struct reading **ret)
{
    AUTO(reached_clear) struct reached reached = {.fd = -1};
    OWNED(reading) reading = reading_new(NULL);
    struct store *store = workspace->store;
    uint32_t generation;

    TRY(reach_sealed(store, name, &reached, &generation));
    reading->hold = fd_take(&reached.fd);
    reading->owns_stage = true;
    TRY(lifecycle_open_verified(store, reached.record, generation, &reading->stage));
    TRY(reading_load(reading, store, reached.record, generation, scratch));
    reading->record = g_steal_pointer(&reached.record);
    *ret = g_steal_pointer(&reading);
    return 0;
}

int ux_transaction_changes(struct ux_workspace *workspace, const char *name, bool scratch,
                           struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(transaction_read(workspace, name, scratch, &reading));
    return reading_changes(&reading, ret);
}

int ux_transaction_commit(struct ux_workspace *workspace, const char *name,
                          const struct ux_commit_options *options, struct ux_commit_result *result)
{
    AUTO(reached_clear) struct reached reached = {.fd = -1};
    struct store *store = workspace->store;
    OWNED(ux_policy) policy = NULL;
    OWNED(stage) stage = NULL;

    TRY(transaction_reach(store, name, true, control_encode_commit(options), &reached));
    if (reached.reply) {
        control_decode_result(reached.reply, result);
        result->swapped = options->swap && result->revision;
        return 0;
    }
    if (reached.record->sources) {
        /* Others may read the transaction while its commit waits for a remote, but not take it. */
        STORE_LOCK(store);
        TRY_AS(SYS(flock(reached.fd, LOCK_SH)), "cannot lock %s", name);
    }
    TRY(transaction_check_recovered(reached.record));
    TRY(lifecycle_open_verified(store, reached.record, STAGE_LATEST, &stage));
    TRY(gate_open_policy(store, reached.record, &policy));

    OWNED(ux_trail) trail = trail_new(store, reached.record);
    int r = lifecycle_commit_and_end(&(struct claimed){store, reached.record, stage, policy, trail},
                                     options, result);
    return gate_conclude_commit(trail, r, result);
}

int ux_transaction_abort(struct ux_workspace *workspace, const char *name, const char *rejecter)
{
    AUTO(reached_clear) struct reached reached = {.fd = -1};
    const int64_t start = g_get_monotonic_time();

    TRY(transaction_reach(workspace->store, name, true,
                          g_variant_new_parsed("{'op': <'abort'>, 'by': <%^ay>}", rejecter ?: ""),
                          &reached));
    if (reached.reply)
        return 0;
    STORE_LOCK(workspace->store);
    TRY(lifecycle_end(workspace->store, reached.record));

    OWNED(ux_trail) trail = trail_new(workspace->store, reached.record);
    gate_conclude_abort(trail, rejecter, start);
    return 0;
}

int ux_transaction_answer(struct ux_workspace *workspace, const char *name,
                          const struct ux_answer *answer, char **answered)
{
    AUTO(reached_clear) struct reached reached = {.fd = -1};

    TRY(transaction_reach(
        workspace->store, name, false,
        g_variant_new_parsed("{'op': <'answer'>, 'yes': <%b>, 'by': <%^ay>, 'destination': <%^ay>}",
                             answer->yes, answer->by, answer->destination ?: ""),
        &reached));
    if (!reached.reply || !g_variant_lookup(reached.reply, "destination", "^ay", answered))
        return ux_remedy(
            ux_refuse(-ENOENT, "no job is running in %s, so none is waiting for an answer", name),
            "`uxfs status %s` shows what it left", name);
    return 0;
}
