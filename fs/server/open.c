/* Beginning or resuming a transaction, and starting to serve it. */
#include <string.h>

#include "audit/writer.h"
#include "control/reach.h"
#include "secrets/secret.h"
#include "server/server.h"
#include "sys/mounts.h"
#include "txn/mounts.h"
#include "txn/runs.h"
#include "txn/trash.h"
#include "txn/unstage.h"
#include "ux/mask.h"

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
    /* --review outlasts a run that commits nothing. */
    requirements.review |= record->requirements.review;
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
        /* This comes last, since taking the snapshot has done most of the syncing. */
        return server_has_mountpoint(server) ? txn_sync(txn) : 0;
    }
    TRY(txn_open_stage(txn));
    TRY(txn_verify(txn, STAGE_LATEST));
    if (txn->record->state == TXN_RUNNING) /* an earlier recovery of its last run failed */
        TRY(txn_set_state(txn, TXN_INTERRUPTED, NULL));
    txn->record->began_lazy = false;
    TRY(txn_newest_generation(txn, &server->start.generation));
    return runs_close(txn, server->start.generation);
}

/* Opens the stage, and writes the record that says the transaction is being served. */
static int begin_run(struct ux_server *server, const struct ux_server_options *options)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct txn *txn = server->txn;
    struct record *record = txn->record;

    TRY(open_stage(server, &edit));
    server->before = record_copy(record);
    server->start.host_actions = record->host_actions->len;
    record->run_start = server->start.generation;
    /* A job that fails is rewound to this generation, and a reader may be using it. */
    if (!server_has_mountpoint(server) || txn_has_readers(txn))
        txn_pin(txn, server->start.generation);
    record_set_text(&record->mountpoint, options->mountpoint);
    if (!server_has_mountpoint(server))
        describe_run(record, options);
    server_adopt_gitdir(server);
    TRY(server_attach_policy(server, options));
    TRY(server_listen(server));
    return txn_set_state(txn, server_has_mountpoint(server) ? TXN_MOUNTED : TXN_RUNNING, &edit);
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
        return r ?: begin_run(server, options);
    record = server->txn->record;
    reach_refuse_busy(record);
    return record->state == TXN_RUNNING || txn_is_mounted(store, record) ? -EBUSY : -EAGAIN;
}

/* If the disk is too full to begin, empties some of the trash and tries again. */
static int claim_with_room(struct ux_server *server, const struct ux_server_options *options)
{
    const int r = try_claim(server, options);

    if (r != -ENOSPC)
        return r;
    g_clear_pointer(&server->control, ux_rpc_close);
    g_clear_pointer(&server->txn, txn_free);
    g_clear_pointer(&server->before, record_free);
    {
        STORE_LOCK(server->store);
        trash_make_room(server->store, NULL, 0, 0);
    }
    return try_claim(server, options);
}

static void on_unmounted(void *loop)
{
    ux_loop_exit(loop, 0);
}

static int serve(struct ux_server *server, struct session_options options)
{
    options.view = server->view;
    TRY(session_open(&options, &server->session));
    view_start(server->view);
    if (server_has_mountpoint(server)) {
        store_note_view(server->store, options.mountpoint);
        ux_loop_watch(&server->unmounted, session_ended_fd(server->session), POLLIN);
    }
    audit_start_thread(server->txn->audit);
    return 0;
}

/* On the view's writer, after each batch. */
static void make_room(void *context, uint64_t wanted)
{
    struct txn *txn = context;

    if (txn->has_garbage)
        txn_prune(txn, true);
    trash_make_room_for_view(txn, wanted);
}

int server_open_view(struct ux_server *server, const struct ux_server_options *options)
{
    g_autofree char *source = txn_mount_source(server->txn->record->name, server->store->workspace);
    g_autofree char *git = NULL;

    if (server_has_mountpoint(server))
        TRY(server_prepare_gitdir(server, options->mountpoint, &git));
    struct view_options view = {.stage = server->txn->stage,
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
                                .make_room = server->mode != SERVER_FOLLOWING ? make_room : NULL,
                                .context = server->txn};

    TRY(server_open_base(server->txn, server_has_mountpoint(server) ? NULL : options, &view.base));
    if (server->mode == SERVER_PAST)
        base_show_tree(view.base, server->past);
    server->base = view.base;
    int r = view_open(&view, &server->view);
    if (r < 0)
        return store_fail(server->store, r, "the stage");
    TRY(server_begin_audit(server, options));
    if (!server_has_mountpoint(server))
        return 0;
    return serve(server,
                 (struct session_options){.root = STAGE_WORKSPACE,
                                          .mountpoint = options->mountpoint,
                                          .shows_foreign_owner = server->mode == SERVER_FOLLOWING,
                                          .source = source,
                                          .mount_options = options->mount_options});
}

int server_new(struct ux_workspace *workspace, enum server_mode mode,
               const struct ux_server_options *options, struct ux_server **ret)
{
    struct ux_loop *loop;

    if (options->name)
        TRY(record_check_name(options->name));
    if (options->mountpoint)
        TRY(server_check_mountpoint(workspace->store, options->mountpoint));
    TRY(ux_loop_new(&loop));
    *ret = NEW(ux_server, mode, workspace->store, .loop = loop,
               .unmounted = {loop, on_unmounted, loop});
    return 0;
}

int ux_server_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                   struct ux_server **ret)
{
    const enum server_mode job_mode = options->trial ? SERVER_TRIAL : SERVER_JOB;
    OWNED(ux_server) server = NULL;
    int r, tries = 0;

    TRY(server_new(workspace, options->mountpoint ? SERVER_MOUNT : job_mode, options, &server));
    do
        r = server->mode == SERVER_TRIAL
                ? trial_begin(server, workspace, options) ?: server_attach_policy(server, options)
                : claim_with_room(server, options);
    while (r == -EAGAIN && reach_pause(&tries));
    TRY(r);

    if (ux_server_is_resumed(server) && server->before->state == TXN_INTERRUPTED)
        ux_warn_if(unstage_git_locks(server->txn));
    r = server_open_view(server, options);
    if (r < 0) {
        PRESERVE_ERROR();
        ux_server_drop_run(server, NULL, &(uint64_t){0});
        return r;
    }
    *ret = g_steal_pointer(&server);
    return 0;
}

int ux_server_attach(struct ux_server *server, int fd, bool single_id)
{
    bool whole_host = strcmp(server->store->workspace, "/") == 0;

    return serve(server, (struct session_options){.root = whole_host ? STAGE_WORKSPACE : STAGE_HOST,
                                                  .single_id = single_id,
                                                  .fd = fd});
}
