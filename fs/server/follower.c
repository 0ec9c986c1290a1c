/*
 * Looking on at a job. The job's stage is copied whenever it has changed, and the view moves onto
 * the copy. Once it is mounted, nothing is asked of the job's server, and nothing held. Once
 * the transaction is gone, the view shows the workspace.
 */
#include <sys/timerfd.h>

#include "server/server.h"

enum {
    SHORTEST_PAUSE = G_USEC_PER_SEC / 4,
    PAUSE_PER_WORK = 4
};

/* *RET has its stage open. It is NULL, and MARK is zero, if there is no such transaction. */
static int look(struct store *store, const char *name, struct txn **ret,
                struct follower_position *mark)
{
    struct record *record;

    *mark = (struct follower_position){0};
    STORE_LOCK(store);
    TRY(record_get(store, name, &record));
    if (!record)
        return 0;
    *ret = txn_new(store, record);
    TRY(txn_open_stage(*ret));
    *mark = (struct follower_position){record->stage, stage_version((*ret)->stage)};
    return 0;
}

/* JOB may be NULL. The copy has none of its policy. */
static int copy(struct store *store, const char *name, const char *mountpoint,
                const struct txn *job, struct txn **ret)
{
    struct record *record = record_new(name);

    record_set_text(&record->mountpoint, mountpoint);
    if (job) {
        record->base = job->record->base;
        record_set_text(&record->snapshot, job->record->snapshot);
        record_set_text(&record->gitdir, job->record->gitdir);
        record_set_list(&record->extras, job->record->extras);
        record->sources = job->record->sources ? g_variant_ref(job->record->sources) : NULL;
    }
    {
        STORE_LOCK(store);
        TRY(txn_begin_copy(store, record, true, ret));
    }
    return job ? TRY_AS(stage_copy(job->stage, STAGE_LATEST, (*ret)->stage),
                        "cannot copy the stage of %s", name)
               : 0;
}

/* The caller releases *SPARE, which then has what is no longer needed. */
static int move_on(struct ux_server *server, struct txn **spare)
{
    const struct record *record = server->txn->record;
    OWNED(txn) job = NULL;
    struct follower_position mark;
    struct base *base = NULL;

    TRY(look(server->store, record->name, &job, &mark));
    if (mark.stage == server->seen.stage && mark.version == server->seen.version)
        return 0;
    TRY(copy(server->store, record->name, record->mountpoint, job, spare));
    if (mark.stage != server->seen.stage)
        TRY(server_open_base(*spare, NULL, &base));
    view_lock(server->view);
    view_rebase_begin(server->view);
    const int r = view_reload(server->view, base, (*spare)->stage, true);
    view_unlock(server->view);

    txn_rotate(server->txn, *spare);
    server->seen = r < 0 ? server->seen : mark;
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
void follower_refresh(struct ux_server *server)
{
    const int64_t start = g_get_monotonic_time();
    OWNED(txn) spare = NULL;

    move_on(server, &spare);
    if (spare && store_lock(server->store) == 0) {
        txn_release_stage(spare);
        store_unlock(server->store);
    }
    look_again_after(server,
                     MAX(SHORTEST_PAUSE, PAUSE_PER_WORK * (g_get_monotonic_time() - start)));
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
    server->timer =
        TRY_AS(SYS(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)), "cannot make a timer");
    TRY(look(server->store, given->name, &job, &server->seen));
    TRY(copy(server->store, given->name, options.mountpoint, job, &server->txn));
    TRY(server_attach_policy(server, &options));
    TRY(server_open_view(server, &options));
    look_again_after(server, SHORTEST_PAUSE);
    *ret = g_steal_pointer(&server);
    return 0;
}
