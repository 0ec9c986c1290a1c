/*
 * Committing, aborting, rewinding and updating a transaction while it is served. The view is
 * paused, the stage gets a generation, and the view follows that.
 */

#include "publish/publish.h"
#include "server/server.h"
#include "txn/approval.h"
#include "txn/commit.h"

struct editor {
    struct ux_server *server;
    enum view_edit_kind kind;
    int (*run)(struct editor *editor, uint32_t generation); /* returns whether the base is left */
    struct ux_commit_result *result;

    const struct ux_commit_options *options;
    const struct ux_postcommit_plan *after_commit;
    const struct savepoint *savepoint;
    const char *cause;

    struct txn_edit edit;
    bool is_unsealed; /* the view has changes that could not be written, and that are to go */
    bool renews;
};

static bool is_outside(void *view, uint64_t node)
{
    return view_is_outside(view, node);
}

static uint64_t find_directory(void *view, const char *path)
{
    return view_find_directory(view, path);
}

/* The caller holds the store's lock and the view's. */
static int seal_and_run(void *context)
{
    struct editor *editor = context;
    struct ux_server *server = editor->server;
    uint32_t generation = 0;

    int r = server_seal(server, &generation);
    editor->is_unsealed =
        r < 0 && editor->kind == VIEW_REWOUND && (r == -ENOSPC || !editor->savepoint);
    if (r < 0 && !editor->is_unsealed)
        return r;

    txn_edit_clear(&editor->edit);
    editor->edit = (struct txn_edit){server->mode == SERVER_JOB ? TXN_USER_JOB : TXN_USER_MOUNT,
                                     view_next_id(server->view),
                                     is_outside,
                                     find_directory,
                                     server->view,
                                     server->start.generation};
    r = editor->run(editor, generation);
    editor->renews = r > 0;
    if (generation)
        txn_unpin(server->txn, generation);
    return MIN(r, 0);
}

static int follow(struct editor *editor)
{
    AUTO(txn_renewal_clear) struct txn_renewal renewal = {0};
    struct ux_server *server = editor->server;
    struct stage_batch *rows = editor->edit.rows;

    if (editor->renews)
        TRY(txn_renew_base(server->txn, &renewal));
    store_unlock(server->store); /* the view may list remotes */

    int r = 0;
    if (!rows || editor->is_unsealed) {
        r = view_reload(server->view, NULL, server->txn->stage, false);
        txn_edit_clear(&editor->edit);
        rows = editor->edit.rows = stage_batch_new();
    }
    r = r
            ?: view_follow(server->view,
                           &(struct view_edit){editor->kind, rows,
                                               editor->renews ? &renewal.base : NULL,
                                               editor->edit.rewritten, editor->edit.is_restaged});
    return r < 0 ? store_fail(server->store, r, "the stage") : 0;
}

static int fail_view(struct ux_server *server, int code, const char *done)
{
    g_autofree char *cause = g_strdup(ux_error()->message);

    view_fail(server->view, code);
    server->has_failed = true;
    return ux_remedy(ux_refuse(code, "%s%s", done, cause), "%s", server_restart_remedy(server));
}

/* A view with sources may be waiting for a remote, so its lock then comes before the store's. */
static int edit_paused(struct editor *editor)
{
    struct ux_server *server = editor->server;
    const bool has_sources = server->txn->record->sources != NULL;

    if (!has_sources)
        TRY(store_lock(server->store));
    view_lock(server->view);
    view_pause(server->view);

    int r = editor->kind == VIEW_REWOUND ? 0 : view_copy_moved_out(server->view);
    if (r == 0 && editor->kind != VIEW_REWOUND)
        r = view_copy_open_databases(server->view);
    if (r < 0)
        ux_fail(r, "cannot copy the files that the job is to go on using");
    else if (!has_sources)
        r = seal_and_run(editor);
    else
        r = (editor->kind == VIEW_COMMITTED ? publish_run : publish_dry_run)(
            server->store, seal_and_run, editor, editor->result);

    if (r < 0 && editor->edit.is_uncertain)
        r = fail_view(server, r, "");
    else if (r == 0 && !ux_commit_was_stopped(editor->result) && (r = follow(editor)) < 0)
        r = fail_view(server, r,
                      editor->kind == VIEW_COMMITTED
                          ? "committed, but the view cannot go on: "
                          : "that was done, but the view cannot go on: ");
    view_unlock(server->view);
    store_unlock(server->store);
    return r;
}

static int release_bases(struct ux_server *server)
{
    STORE_LOCK(server->store);

    txn_release_bases(server->txn);
    return 0;
}

static int edit(struct editor editor)
{
    struct ux_server *server = editor.server;

    server_flush_mappings(server);
    const int r = edit_paused(&editor);
    txn_edit_clear(&editor.edit);

    /* The rows that it replaced were pinned. After a rewind, the trash still has those. */
    server->txn->has_garbage |= editor.kind != VIEW_REWOUND;
    if (r == 0 && editor.renews)
        ux_warn_if(release_bases(server));
    server_settle_caches(server);
    return r;
}

static void set_start(struct ux_server *server, uint32_t generation, uint32_t host_actions)
{
    txn_pin(server->txn, generation);
    txn_unpin(server->txn, server->start.generation);
    server->start = (struct savepoint){.generation = generation, .host_actions = host_actions};
    server->txn->has_garbage = true;
}

static int run_commit(struct editor *editor, uint32_t generation)
{
    struct ux_server *server = editor->server;

    TRY(txn_commit_generation(server->txn, generation, editor->options, editor->after_commit,
                              &editor->edit, editor->result));
    if (server->mode == SERVER_JOB && editor->edit.start != server->start.generation)
        set_start(server, editor->edit.start, server->start.host_actions);
    return !ux_commit_was_stopped(editor->result);
}

int server_commit(struct ux_server *server, const struct ux_commit_options *options,
                  const struct ux_postcommit_plan *after_commit, struct ux_commit_result *result)
{
    TRY(edit((struct editor){server, VIEW_COMMITTED, run_commit, result, options, after_commit}));
    if (!ux_commit_was_stopped(result) && !result->has_rest)
        server->start.host_actions = 0;
    return 0;
}

static int run_update(struct editor *editor, uint32_t generation)
{
    TRY(txn_update(editor->server->txn, generation, editor->options, &editor->edit,
                   editor->result));
    return !editor->result->conflicts;
}

int server_update(struct ux_server *server, const struct ux_commit_options *options,
                  struct ux_commit_result *result)
{
    return edit((struct editor){server, VIEW_UPDATED, run_update, result, options});
}

static int run_rewind(struct editor *editor, uint32_t unused)
{
    struct ux_server *server = editor->server;
    const struct savepoint *to = editor->savepoint;
    uint64_t *dropped = &editor->result->dropped;
    const int r = TRY(to ? txn_rewind_to_savepoint(server->txn, to, &editor->edit, dropped)
                         : txn_empty(server->txn, editor->cause, &editor->edit, dropped));

    /* If the job fails later, its run must not be rewound to work that has been given up. */
    if (server->mode == SERVER_JOB && (to ? to->generation : 0) < server->start.generation)
        set_start(server, to ? to->generation : 0, to ? to->host_actions : 0);
    return r;
}

static int go_back(struct ux_server *server, const struct savepoint *to, const char *cause,
                   uint64_t *dropped)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};

    TRY(edit((struct editor){server, VIEW_REWOUND, run_rewind, &result, .savepoint = to,
                             .cause = cause}));
    *dropped = result.dropped;
    return 0;
}

int server_rewind(struct ux_server *server, const char *label, uint64_t *dropped)
{
    const struct savepoint *savepoint;

    TRY(txn_find_savepoint(server->txn->record, label, &savepoint));
    return go_back(server, savepoint, NULL, dropped);
}

int server_abort(struct ux_server *server, const char *cause, uint64_t *dropped)
{
    return go_back(server, NULL, cause, dropped);
}
