/* Beginning or resuming a transaction, serving it, and the ways for a run to end. */
#include "daemon/server.h"

#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "audit/trail.h"
#include "daemon/control.h"

static int check_mountpoint(const struct store *store, const char *mountpoint)
{
    const char *hidden = ux_path_below(store->workspace, mountpoint) ? store->workspace
                         : ux_path_below(store->path, mountpoint)    ? store->path
                                                                     : NULL;
    g_autoptr(GHashTable) mounts = NULL;

    if (hidden)
        return ux_remedy(ux_refuse(-EINVAL, "a view on %s would hide %s", mountpoint, hidden),
                         "mount it on another directory, or use uxrun, which shows a job the view "
                         "at the workspace's own path");
    TRY(mounts_read(&mounts));
    const struct mount *mount = mounts_holding(mounts, mountpoint);
    if (mount && strcmp(mount->type, VIEW_FILESYSTEM) == 0)
        return ux_remedy(ux_refuse(-EBUSY, "a view is already mounted on %s", mount->path),
                         "unmount it with `uxfs unmount`, or name another mount point");
    return session_check_device();
}

static void replace(char **field, const char *value)
{
    g_free(*field);
    *field = g_strdup(value ?: "");
}

/* Writes the record that says the transaction is being served, and opens its stage. */
static int enrol(struct ux_server *server, const struct ux_server_options *options)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct record *record = server->record;
    struct store *store = server->store;
    struct stage_counters counters = {0};

    if (server->resumed) {
        TRY(lifecycle_open_verified(store, record, STAGE_LATEST, &server->stage));
        TRY_AS(stage_counters(server->stage, &counters), "cannot read the stage of %s",
               record->name);
        if (*record->boot) {
            TRY(lifecycle_end_run(store, record, server->stage));
            g_clear_pointer(&server->stage, stage_close); /* it was opened as that run had it */
            TRY(lifecycle_open_stage(store, record, &server->stage));
        }
    } else {
        TRY(lifecycle_new_stage(store, record, !server->mounted, &edit, &server->stage));
        TRY(lifecycle_freeze(store, record));
        /* After the snapshot, which has by then done most of it. */
        if (server->mounted)
            TRY(lifecycle_sync(store, record, server->stage));
    }
    server->start = MAX(counters.generation, record_newest_savepoint(record));
    server->earlier_errands = record->errands->len;
    server->was_interrupted = record->interrupted;
    record->interrupted = false;
    replace(&record->mountpoint, options->mountpoint);
    if (!server->mounted) {
        replace(&record->command, options->command);
        if (!*record->annex && counters.generation == 0)
            replace(&record->annex, options->annex);
        TRY(lifecycle_begin_run(record, server->start));
    }
    TRY(govern(server, options));
    server->listener =
        TRY_AS(control_listen(store, record->name), "cannot listen in %s", store->path);
    record_set(&edit, record);
    return catalog_write(store, &edit);
}

/* -EAGAIN if the transaction is claimed by someone who may be about to let go. */
static int try_claim(struct ux_server *server, const struct ux_server_options *options)
{
    struct store *store = server->store;
    g_autofree char *name = g_strdup(options->name);

    STORE_LOCK(store);
    if (!name)
        TRY(lifecycle_make_up_name(store, &name));
    g_clear_pointer(&server->record, record_free);
    TRY(record_get(store, name, &server->record));
    server->resumed = server->record != NULL;
    if (server->resumed && options->must_be_new)
        return ux_remedy(ux_refuse(-EEXIST, "transaction %s already exists", name),
                         "leave out --new to resume it, or drop it with `uxfs abort %s`", name);
    if (!server->resumed)
        server->record = record_new(name);
    server->claim = record_claim(store, name, true);
    if (server->claim == -EBUSY) {
        transaction_refuse_busy(server->record);
        return *server->record->boot || mount_is_present(store, server->record) ? -EBUSY : -EAGAIN;
    }
    TRY(server->claim);
    return enrol(server, options);
}

int server_open_base(struct ux_server *server, const struct record *record,
                     const struct ux_server_options *job, struct base **ret)
{
    const char *const own[] = {record->mountpoint, NULL};
    struct base_options options = {.masked = own};

    if (job)
        options = (struct base_options){
            .masked = job->masked, .exposed = job->exposed, .alias = job->alias};
    return lifecycle_open_base(server->store, record, &options, ret);
}

static int serve(struct ux_server *server, struct session_options options)
{
    options.view = server->view;
    TRY(session_open(&options, &server->session));
    view_start(server->view);
    trail_start(server->trail);
    return 0;
}

int server_open_view(struct ux_server *server, const struct ux_server_options *options)
{
    g_autofree char *source = mount_source(server->record->name, server->store->workspace);
    struct view_options view = {.stage = server->stage,
                                .durable = server->mounted,
                                .held = server->mounted ? record_newest_savepoint(server->record)
                                                        : server->start,
                                .most_staged = options->most_staged,
                                .follows = server->timer >= 0,
                                .policy = server->policy,
                                .trail = server->trail};

    TRY(server_open_base(server, server->record, server->mounted ? NULL : options, &view.base));
    int r = view_open(&view, &server->view);
    if (r < 0)
        return store_fail(server->store, r, "the stage");
    TRY(govern_begin(server, options));
    if (!server->mounted)
        return 0;
    return serve(server, (struct session_options){.root = STAGE_WORKSPACE,
                                                  .mountpoint = options->mountpoint,
                                                  .disowns = server->timer >= 0,
                                                  .source = source,
                                                  .mount_options = options->mount_options});
}

int server_new(struct ux_workspace *workspace, const struct ux_server_options *options,
               struct ux_server **ret)
{
    if (options->name)
        TRY(record_check_name(options->name));
    if (options->mountpoint)
        TRY(check_mountpoint(workspace->store, options->mountpoint));
    *ret = g_new(struct ux_server, 1);
    **ret = (struct ux_server){
        .store = workspace->store,
        .claim = -1,
        .listener = -1,
        .hold = -1,
        .timer = -1,
        .clients = requests_clients_new(),
        .mounted = options->mountpoint != NULL,
    };
    return 0;
}

int ux_server_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                   struct ux_server **ret)
{
    OWNED(ux_server) server = NULL;
    int r, tries = 0;

    TRY(server_new(workspace, options, &server));
    do
        r = options->is_trial
                ? trial_begin(server, workspace, options->name) ?: govern(server, options)
                : try_claim(server, options);
    while (r == -EAGAIN && transaction_pause(&tries));
    TRY(r);

    r = server_open_view(server, options);
    if (r < 0) {
        struct ux_error cause = *ux_error();
        ux_server_drop_run(server);
        *ux_error() = cause;
        return r;
    }
    *ret = g_steal_pointer(&server);
    return 0;
}

const char *ux_server_name(const struct ux_server *server)
{
    return server->record->name;
}

uint64_t ux_server_requests(const struct ux_server *server)
{
    return server->session ? session_requests(server->session) : server->requests;
}

const char *ux_server_annex(const struct ux_server *server)
{
    return *server->record->annex ? server->record->annex : NULL;
}

bool ux_server_met_limit(const struct ux_server *server)
{
    return server->met_limit;
}

bool ux_server_is_resumed(const struct ux_server *server)
{
    return server->resumed;
}

bool ux_server_has_staged(struct ux_server *server, const char *path)
{
    view_lock(server->view);
    bool staged = view_has_staged(server->view, path);
    view_unlock(server->view);
    return staged;
}

int ux_server_attach(struct ux_server *server, int fd, bool single_id)
{
    bool whole_host = strcmp(server->store->workspace, "/") == 0;

    return serve(server, (struct session_options){.root = whole_host ? STAGE_WORKSPACE : STAGE_HOST,
                                                  .single_id = single_id,
                                                  .fd = fd});
}

void server_flush_mappings(struct ux_server *server)
{
    view_lock(server->view);
    view_notice_files(server->view);
    view_unlock(server->view);
    session_notify(server->session);
}

void ux_server_catch_up(struct ux_server *server)
{
    session_catch_up(server->session);
}

/* Others may read the transaction from here on, but not take it. */
static int share_claim(struct ux_server *server)
{
    STORE_LOCK(server->store);
    return TRY_AS(SYS(flock(server->claim, LOCK_SH)), "cannot lock %s", server->record->name);
}

int ux_server_stop(struct ux_server *server)
{
    uint32_t generation;

    fd_close(&server->listener);
    if (server->session) {
        if (server->mounted && mount_is_present(server->store, server->record))
            server_flush_mappings(server);
        session_stop(server->session);
        server->requests = session_requests(server->session);
    }
    /* The session is closed last, since the seal answers any fsync that is waiting. */
    view_lock(server->view);
    int r = view_seal(server->view, &generation);
    server->has_work = view_has_staged(server->view, server->store->workspace) ||
                       view_has_staged(server->view, server->record->annex);
    server->met_limit = view_met_limit(server->view);
    view_unlock(server->view);
    g_clear_pointer(&server->view, view_close);
    g_clear_pointer(&server->session, session_close);
    if (r < 0)
        return store_fail(server->store, r, "the stage");
    if (server->mounted)
        return 0;
    TRY(server->is_unrecorded ? 0 : share_claim(server));
    return trail_flush(server->trail, false);
}

static int read_stage(struct ux_server *server, bool scratch, struct reading **ret)
{
    *ret = reading_new(server->stage);
    return reading_load(*ret, server->store, server->record, STAGE_LATEST, scratch);
}

int ux_server_changes(struct ux_server *server, struct ux_changes **ret)
{
    OWNED(reading) reading = NULL;

    TRY(read_stage(server, false, &reading));
    return reading_changes(&reading, ret);
}

int ux_server_scratch_places(struct ux_server *server, GPtrArray **ret)
{
    OWNED(reading) reading = NULL;

    TRY(read_stage(server, true, &reading));
    *ret = changes_places(reading->image, (const char *const *)server->record->kept);
    return 0;
}

int ux_server_keep(struct ux_server *server, bool interrupted)
{
    struct record *record = server->record;

    if (server->is_unrecorded)
        return trial_end(server);
    if (server->mounted)
        ux_trail_conclude(server->trail, "unmounted", NULL);
    if (*record->boot)
        TRY(lifecycle_end_run(server->store, record, server->stage));
    record->interrupted = interrupted;
    *record->mountpoint = '\0';
    STORE_LOCK(server->store);
    TRY(record_put(server->store, record));
    /* Under the lock, so that whoever sees the record change finds the claim gone too. */
    if (server->mounted)
        fd_close(&server->claim);
    else if (!interrupted)
        gc_run_by_itself(server->store);
    return 0;
}

int ux_server_commit(struct ux_server *server, const struct ux_commit_options *options,
                     struct ux_commit_result *result)
{
    /* A commit that a crash cuts short leaves its stage, so the stage must be durable first. */
    if (server->has_work)
        TRY(ux_server_keep(server, true));
    const struct claimed claimed = server_claimed(server);
    return lifecycle_commit_and_end(&claimed, options, result);
}

int ux_server_drop_run(struct ux_server *server)
{
    if (server->is_unrecorded)
        return trial_end(server);
    if (!server->resumed) {
        STORE_LOCK(server->store);
        return lifecycle_end(server->store, server->record);
    }
    record_forget_savepoints(server->record, server->start);
    record_forget_errands(server->record, server->earlier_errands);
    int r = stage_rewind(server->stage, server->start);
    return r < 0 ? store_fail(server->store, r, "the stage")
                 : ux_server_keep(server, server->was_interrupted);
}

void ux_server_close(struct ux_server *server)
{
    if (!server)
        return;
    if (server->session)
        session_stop(server->session);
    view_close(server->view);
    session_close(server->session);
    ux_trail_close(server->trail);
    ux_policy_close(server->policy);
    stage_close(server->stage);
    reading_free(server->original);
    g_array_unref(server->clients);
    fd_close(&server->listener);
    fd_close(&server->hold);
    fd_close(&server->timer);
    fd_close(&server->claim);
    record_free(server->record);
    g_free(server);
}
