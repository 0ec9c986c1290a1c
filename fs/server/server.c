/* Beginning or resuming a transaction, and serving it. */
#include "server/server.h"

#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "audit/writer.h"
#include "control/control.h"
#include "secrets/secret.h"
#include "txn/runs.h"
#include "txn/unstage.h"
#include "ux/mask.h"
#include "ux/text.h"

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
    const struct mount *mount = mounts_containing(mounts, mountpoint);
    if (mount && strcmp(mount->type, VIEW_FILESYSTEM) == 0)
        return ux_remedy(ux_refuse(-EBUSY, "a view is already mounted on %s", mount->path),
                         "unmount it with `uxfs unmount`, or name another mount point");
    return session_check_device();
}

static void describe_run(struct record *record, const struct ux_server_options *options)
{
    struct ux_requirements requirements = options->requirements;

    secrets_add_fingerprints(&record->secrets, options->secrets);
    mask_fingerprints(record->secrets);

    g_autofree char *command = ux_mask(options->command), *message = ux_mask(requirements.message);
    requirements.message = message;
    record_set_text(&record->command, command);
    record_add_run(record, &(struct run){record->command, record->run_start, STAGE_LATEST});
    record_set_list(&record->allowed, options->allowed);
    record_set_list(&record->variables, options->variables);
    record_set_list(&record->passed, options->passed);
    requirements.review |=
        record->requirements.review; /* also through a run that commits nothing */
    record_set_requirements(record, &requirements);
    record_widen(record, options->outside.extras, options->outside.given_up);
    record_add_to_list(&record->scratch, options->scratch);
}

static int open_stage(struct ux_server *server, struct catalog_edit *edit)
{
    struct txn *txn = server->txn;

    if (txn->record->state == TXN_NEW) {
        TRY(txn_begin_stage(txn, !server_has_mountpoint(server), edit));
        TRY(txn_freeze(txn));
        return server_has_mountpoint(server) ? txn_sync(txn)
                                             : 0; /* the snapshot has by then done most of it */
    }
    TRY(txn_open_stage(txn));
    TRY(txn_verify(txn, STAGE_LATEST));
    if (txn->record->state == TXN_RUNNING) /* its last run could not be recovered before */
        TRY(txn_enter(txn, TXN_INTERRUPTED, NULL));
    txn->record->began_lazy = false;
    TRY(txn_newest_generation(txn, &server->start.generation));
    return runs_close(txn, server->start.generation);
}

/* Opens the stage, and writes the record that says the transaction is being served. */
static int enrol(struct ux_server *server, const struct ux_server_options *options)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct txn *txn = server->txn;
    struct record *record = txn->record;

    TRY(open_stage(server, &edit));
    server->before = record_copy(record);
    server->start.host_actions = record->host_actions->len;
    record->run_start = server->start.generation;
    /* A run that fails goes back to there. */
    if (!server_has_mountpoint(server) || txn_has_readers(txn))
        txn_pin(txn, server->start.generation);
    record_set_text(&record->mountpoint, options->mountpoint);
    if (!server_has_mountpoint(server))
        describe_run(record, options);
    server_adopt_gitdir(server);
    TRY(server_attach_policy(server, options));
    server->listener = TRY_AS(control_listen(server->store, record->name), "cannot listen in %s",
                              server->store->path);
    return txn_enter(txn, server_has_mountpoint(server) ? TXN_MOUNTED : TXN_RUNNING, &edit);
}

/* -EAGAIN if the transaction is claimed by someone who may be about to let go. */
static int try_claim(struct ux_server *server, const struct ux_server_options *options)
{
    struct store *store = server->store;
    g_autofree char *name = g_strdup(options->name);
    struct record *record;

    STORE_LOCK(store);
    if (!name)
        TRY(txn_make_up_name(store, &name));
    TRY(record_get(store, name, &record));
    txn_free(server->txn);
    server->txn = txn_new(store, record ?: record_new(name));
    if (record && options->must_be_new)
        return ux_remedy(ux_refuse(-EEXIST, "transaction %s already exists", name),
                         "leave out --new to resume it, or drop it with `uxfs abort %s`", name);

    const int r = txn_claim(server->txn, true);
    if (r != -EBUSY)
        return r ?: enrol(server, options);
    record = server->txn->record;
    reach_refuse_busy(record);
    return record->state == TXN_RUNNING || txn_is_mounted(store, record) ? -EBUSY : -EAGAIN;
}

/* Has the trash give way if the disk is too full to begin. */
static int claim_with_room(struct ux_server *server, const struct ux_server_options *options)
{
    const int r = try_claim(server, options);

    if (r != -ENOSPC)
        return r;
    g_clear_pointer(&server->txn, txn_free);
    g_clear_pointer(&server->before, record_free);
    fd_close(&server->listener);
    {
        STORE_LOCK(server->store);
        trash_make_room(server->store, NULL, 0, 0);
    }
    return try_claim(server, options);
}

int server_open_base(const struct txn *txn, const struct ux_server_options *job, struct base **ret)
{
    const char *const own[] = {txn->record->mountpoint, NULL};
    g_autoptr(GPtrArray) masked = g_ptr_array_new_null_terminated(1, NULL, true),
                         exposed = g_ptr_array_new_null_terminated(1, NULL, true);

    if (!job)
        return txn_open_base(txn, &(struct base_options){.masked = own}, ret);
    for (const char *const *path = job->exposed; *path; path++)
        g_ptr_array_add(exposed, (void *)*path);
    for (const char *const *path = job->masked; *path; path++) {
        GPtrArray *shown = ux_policy_shown_in(txn->policy, *path);

        if (!g_ptr_array_find_with_equal_func(shown, *path, g_str_equal, NULL))
            g_ptr_array_add(masked, (void *)*path);
        g_ptr_array_extend_and_steal(exposed, shown);
    }
    return txn_open_base(txn,
                         &(struct base_options){.masked = (const char *const *)masked->pdata,
                                                .exposed = (const char *const *)exposed->pdata,
                                                .alias = job->alias},
                         ret);
}

int server_seal(struct ux_server *server, uint32_t *ret)
{
    const int r = view_seal(server->view, ret);

    if (r < 0)
        return store_fail(server->store, r, "the stage");
    txn_pin(server->txn, *ret);
    return 0;
}

static int serve(struct ux_server *server, struct session_options options)
{
    options.view = server->view;
    TRY(session_open(&options, &server->session));
    view_start(server->view);
    if (server_has_mountpoint(server))
        store_note_view(server->store, options.mountpoint);
    audit_start_thread(server->txn->audit);
    return 0;
}

int server_open_view(struct ux_server *server, const struct ux_server_options *options)
{
    g_autofree char *source = txn_mount_source(server->txn->record->name, server->store->workspace);
    g_autofree char *git = NULL;

    if (server_has_mountpoint(server))
        TRY(server_prepare_gitdir(server, options->mountpoint, &git));
    struct view_options view = {
        .stage = server->txn->stage,
        .safety = server_is_copy(server)          ? VIEW_DISPOSABLE
                  : server_has_mountpoint(server) ? VIEW_SYNCED
                                                  : VIEW_CHECKPOINTS,
        .mountpoint = options->mountpoint,
        .git_directory = git,
        .most_staged = options->most_staged,
        .begun = server->txn->record->begun,
        .follows = server->mode == SERVER_FOLLOWING,
        .policy = server->txn->policy,
        .audit = server->txn->audit,
        .make_room = server->mode != SERVER_FOLLOWING ? trash_make_room_for_view : NULL,
        .context = server->txn};

    TRY(server_open_base(server->txn, server_has_mountpoint(server) ? NULL : options, &view.base));
    if (server->mode == SERVER_PAST)
        base_show_tree(view.base, server->past);
    int r = view_open(&view, &server->view);
    if (r < 0)
        return store_fail(server->store, r, "the stage");
    TRY(server_begin_audit(server, options));
    if (!server_has_mountpoint(server))
        return 0;
    return serve(server, (struct session_options){.root = STAGE_WORKSPACE,
                                                  .mountpoint = options->mountpoint,
                                                  .disowns = server->mode == SERVER_FOLLOWING,
                                                  .source = source,
                                                  .mount_options = options->mount_options});
}

int server_new(struct ux_workspace *workspace, enum server_mode mode,
               const struct ux_server_options *options, struct ux_server **ret)
{
    if (options->name)
        TRY(record_check_name(options->name));
    if (options->mountpoint)
        TRY(check_mountpoint(workspace->store, options->mountpoint));
    *ret = g_new(struct ux_server, 1);
    **ret = (struct ux_server){
        .store = workspace->store,
        .listener = -1,
        .timer = -1,
        .clients = server_requests_clients_new(),
        .mode = mode,
    };
    return 0;
}

int ux_server_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                   struct ux_server **ret)
{
    OWNED(ux_server) server = NULL;
    int r, tries = 0;

    TRY(server_new(workspace,
                   options->mountpoint ? SERVER_MOUNT
                   : options->trial    ? SERVER_TRIAL
                                       : SERVER_JOB,
                   options, &server));
    do
        r = server->mode == SERVER_TRIAL
                ? trial_begin(server, workspace, options) ?: server_attach_policy(server, options)
                : claim_with_room(server, options);
    while (r == -EAGAIN && reach_pause(&tries));
    TRY(r);

    if (ux_server_is_resumed(server) && server->before->state == TXN_INTERRUPTED &&
        unstage_git_locks(server->txn) < 0)
        ux_warn("%s", ux_error()->message);
    r = server_open_view(server, options);
    if (r < 0) {
        struct ux_error cause = *ux_error();
        ux_server_drop_run(server, NULL, &(uint64_t){0});
        *ux_error() = cause;
        return r;
    }
    *ret = g_steal_pointer(&server);
    return 0;
}

const char *ux_server_name(const struct ux_server *server)
{
    return server->txn->record->name;
}

uint64_t ux_server_requests(const struct ux_server *server)
{
    return server->session ? session_requests(server->session) : server->requests;
}

char *const *ux_server_extras(const struct ux_server *server)
{
    return server->txn->record->extras;
}

bool ux_server_met_limit(const struct ux_server *server)
{
    return server->met_limit;
}

bool ux_server_is_resumed(const struct ux_server *server)
{
    return !server_is_copy(server) && server->before->state != TXN_NEW;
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

void ux_server_checkpoint(struct ux_server *server)
{
    uint32_t unpinned;

    view_lock(server->view);
    view_seal(server->view, &unpinned);
    view_unlock(server->view);
}

void ux_server_catch_up(struct ux_server *server)
{
    session_catch_up(server->session);
}

/* Others may read the transaction from here on, but not take it. */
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

    /* Whatever is staged in one is below the host's top, though its job made it. */
    return any || (*record->extras && view_has_staged(server->view, "/"));
}

int ux_server_save(struct ux_server *server)
{
    fd_close(&server->listener);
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
    server_requests_close_clients(server);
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

void ux_server_close(struct ux_server *server)
{
    if (!server)
        return;
    if (server->session)
        session_stop(server->session);
    view_close(server->view);
    session_close(server->session);
    txn_free(server->txn);
    txn_free(server->stranded);
    reading_free(server->original);
    record_free(server->before);
    ux_missed_clear(&server->missed);
    g_array_unref(server->clients);
    fd_close(&server->listener);
    if (server->past)
        server->past->free(server->past);
    fd_close(&server->timer);
    g_free(server);
}
