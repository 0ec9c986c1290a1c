/*
 * A follower shows a running job's transaction on a mount point. It copies the job's stage whenever
 * that has changed, and moves its view onto the copy. Once mounted, it asks nothing of the job's
 * server and pins nothing. When the transaction is gone, the view shows the workspace.
 */
#include "control/reach.h"
#include "server/server.h"

enum {
    SHORTEST_PAUSE = G_USEC_PER_SEC / 4,
    PAUSE_PER_WORK = 4
};

/*
 * Opens the transaction NAME with its stage. If there is none, *RET stays NULL and POSITION is
 * zero.
 */
static int open_job(struct store *store, const char *name, struct txn **ret,
                    struct follower_position *position)
{
    struct record *record;

    *position = (struct follower_position){0};
    STORE_LOCK(store);
    TRY(record_get(store, name, &record));
    if (!record)
        return 0;
    *ret = txn_new(store, record);
    TRY(txn_open_stage(*ret));
    *position =
        (struct follower_position){record->stage, record->base, stage_version((*ret)->stage)};
    return 0;
}

/*
 * Moves the view onto a new copy if the job has changed its stage. *SPARE gets the copy that is no
 * longer needed, for the caller to release.
 */
static int rotate(struct ux_server *server, struct txn **spare)
{
    const struct record *record = server->txn->record;
    OWNED(txn) job = NULL;
    struct follower_position position;
    struct base *base = NULL;

    TRY(open_job(server->store, record->name, &job, &position));
    const bool has_same_base =
        position.stage == server->seen.stage && position.base == server->seen.base;
    if (has_same_base && position.version == server->seen.version)
        return 0;
    TRY(server_copy_stage(server->store, record->name, record->mountpoint, job, spare));
    if (!has_same_base)
        TRY(server_open_base(*spare, NULL, &base));
    view_lock(server->view);
    view_pause(server->view);
    const int r = view_reload(server->view, base, (*spare)->stage, true);
    view_unlock(server->view);

    txn_rotate(server->txn, *spare);
    server->seen = r < 0 ? server->seen : position;
    session_notify(server->session);
    return r;
}

/*
 * On the worker. Returns the microseconds until the next refresh. A copy can fail if the job
 * removes a file meanwhile, and then the next refresh makes up for it.
 */
static int refresh(void *context)
{
    struct ux_server *server = context;
    const int64_t start = g_get_monotonic_time();
    OWNED(txn) spare = NULL;

    rotate(server, &spare);
    if (spare && store_lock(server->store) == 0) {
        txn_release_stage(spare);
        store_unlock(server->store);
    }
    return (int)CLAMP(PAUSE_PER_WORK * (g_get_monotonic_time() - start), SHORTEST_PAUSE, G_MAXINT);
}

static void schedule_refresh(void *context, int microseconds)
{
    struct ux_server *server = context;
    ux_loop_wake_at(&server->refresh, g_get_monotonic_time() + microseconds);
}

static void on_refresh_due(void *server)
{
    ux_loop_submit(ux_server_loop(server), refresh, schedule_refresh, server);
}

int ux_server_follow(struct ux_workspace *workspace, const struct ux_server_options *given,
                     struct ux_server **ret)
{
    g_autofree char *flags = g_strconcat(given->mount_options ?: "ro", ",ro,noexec", NULL);
    const struct ux_server_options options = {.mountpoint = given->mountpoint,
                                              .mount_options = flags};
    OWNED(txn) job = NULL;
    OWNED(ux_server) server = NULL;

    TRY(reach_sync(workspace->store, given->name));
    TRY(server_new(workspace, SERVER_FOLLOWING, &options, &server));
    server->refresh = (struct ux_loop_source){server->loop, on_refresh_due, server};
    TRY(open_job(server->store, given->name, &job, &server->seen));
    TRY(server_copy_stage(server->store, given->name, options.mountpoint, job, &server->txn));
    TRY(server_attach_policy(server, &options));
    TRY(server_open_view(server, &options));
    schedule_refresh(server, SHORTEST_PAUSE);
    *ret = g_steal_pointer(&server);
    return 0;
}
