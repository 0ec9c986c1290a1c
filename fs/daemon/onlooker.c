/*
 * Looking on at a job. The job's stage is copied whenever it has changed, and the view moves onto
 * the copy. Once it is mounted, nothing is asked of the job's server, and nothing held. Once
 * the transaction is gone, the view shows the workspace.
 */
#include <sys/timerfd.h>

#include "daemon/server.h"

enum {
    SHORTEST_PAUSE = G_USEC_PER_SEC / 4,
    PAUSE_PER_WORK = 4
};

/* What is looked at. Starts out zeroed, and stays so if there is no such transaction. */
struct sight {
    struct record *record;
    struct stage *stage;
    struct onlooker_mark mark;
};

static void sight_clear(struct sight *sight)
{
    stage_close(sight->stage);
    record_free(sight->record);
}

static int look(struct store *store, const char *name, struct sight *sight)
{
    STORE_LOCK(store);
    TRY(record_get(store, name, &sight->record));
    if (!sight->record)
        return 0;
    TRY(lifecycle_open_stage(store, sight->record, &sight->stage));
    sight->mark = (struct onlooker_mark){sight->record->stage, stage_version(sight->stage)};
    return 0;
}

/* Gives SERVER a record, a stage and a claim. */
static int copy(struct ux_server *server, const char *name, const char *mountpoint,
                const struct sight *sight)
{
    struct record *record = server->record = record_new(name);
    g_autofree char *snapshot = sight->record ? trial_snapshot_of(sight->record) : g_strdup("");

    g_free(record->mountpoint);
    record->mountpoint = g_strdup(mountpoint);
    record->pins = sight->mark.stage;
    record->sources =
        sight->record && sight->record->sources ? g_variant_ref(sight->record->sources) : NULL;
    {
        STORE_LOCK(server->store);
        TRY(trial_new_stage(server, snapshot));
    }
    return sight->stage ? TRY_AS(stage_copy(sight->stage, STAGE_LATEST, server->stage),
                                 "cannot copy the stage of %s", name)
                        : 0;
}

/* The caller closes SPARE, which then has what is no longer needed. */
static int move_on(struct ux_server *server, struct ux_server *spare)
{
    AUTO(sight_clear) struct sight sight = {0};
    struct base *base = NULL;

    TRY(look(server->store, server->record->name, &sight));
    if (sight.mark.stage == server->seen.stage && sight.mark.version == server->seen.version)
        return 0;
    TRY(copy(spare, server->record->name, server->record->mountpoint, &sight));
    if (sight.mark.stage != server->seen.stage)
        TRY(server_open_base(server, spare->record, NULL, &base));
    view_lock(server->view);
    view_rebase_begin(server->view);
    const int r = view_reload(server->view, base, spare->stage, true);
    view_unlock(server->view);

    const struct ux_server old = *server;
    server->record = spare->record;
    server->stage = spare->stage;
    server->claim = spare->claim;
    server->seen = r < 0 ? server->seen : sight.mark;
    *spare = old;
    session_notify(server->session);
    return r;
}

static void look_again_after(const struct ux_server *server, int64_t microseconds)
{
    const struct itimerspec when = {
        .it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * 1000}};
    timerfd_settime(server->timer, 0, &when, NULL);
}

/* A copy can fail if the job removes a file meanwhile. The next one will do. */
void onlooker_refresh(struct ux_server *server)
{
    const int64_t start = g_get_monotonic_time();
    struct ux_server spare = {.store = server->store, .claim = -1, .hold = -1};

    move_on(server, &spare);
    stage_close(spare.stage);
    record_free(spare.record);
    if (spare.claim >= 0)
        trial_end(&spare);
    look_again_after(server,
                     MAX(SHORTEST_PAUSE, PAUSE_PER_WORK * (g_get_monotonic_time() - start)));
}

int ux_server_look_on(struct ux_workspace *workspace, const struct ux_server_options *given,
                      struct ux_server **ret)
{
    g_autofree char *flags = g_strconcat(given->mount_options ?: "ro", ",ro,noexec", NULL);
    const struct ux_server_options options = {.mountpoint = given->mountpoint,
                                              .mount_options = flags};
    AUTO(sight_clear) struct sight sight = {0};
    OWNED(ux_server) server = NULL;

    TRY(transaction_sync(workspace, given->name));
    TRY(server_new(workspace, &options, &server));
    server->timer =
        TRY_AS(SYS(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)), "cannot make a timer");
    TRY(look(server->store, given->name, &sight));
    TRY(copy(server, given->name, options.mountpoint, &sight));
    server->seen = sight.mark;
    TRY(govern(server, &options));
    TRY(server_open_view(server, &options));
    look_again_after(server, SHORTEST_PAUSE);
    *ret = g_steal_pointer(&server);
    return 0;
}
