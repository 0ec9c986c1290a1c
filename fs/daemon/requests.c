/* Answering other commands while a transaction is served. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>

#include "audit/trail.h"
#include "commit/publish.h"
#include "daemon/control.h"
#include "daemon/server.h"

struct client {
    int fd;
    uint32_t held; /* a generation, or 0 */
};

static void client_clear(void *client)
{
    fd_close(&((struct client *)client)->fd);
}

GArray *requests_clients_new(void)
{
    GArray *clients = g_array_new(false, false, sizeof(struct client));

    g_array_set_clear_func(clients, client_clear);
    return clients;
}

static int seal(struct ux_server *server, uint32_t *ret)
{
    int r = view_seal(server->view, ret);
    return r < 0 ? store_fail(server->store, r, "the stage") : 0;
}

static void release(struct ux_server *server, struct client *client)
{
    view_lock(server->view);
    if (client->held)
        view_release(server->view, client->held);
    view_unlock(server->view);
    client->held = 0;
}

static int on_seal(struct ux_server *server, struct client *client, GVariant **reply)
{
    view_lock(server->view);
    int r = seal(server, &client->held);
    view_unlock(server->view);
    TRY(r);
    *reply = g_variant_new_parsed("{'stage': <%t>, 'generation': <%u>}", server->record->stage,
                                  client->held);
    return 0;
}

/* A commit of a mounted view, or with no OPTIONS an abort. */
struct turn {
    struct ux_server *server;
    const struct ux_commit_options *options;
    struct ux_commit_result *result;
    struct sequel next;
};

static int open_next_base(struct ux_server *server, struct base **ret)
{
    STORE_LOCK(server->store);
    TRY(lifecycle_freeze(server->store, server->record));
    TRY(record_put(server->store, server->record));
    return server_open_base(server, server->record, NULL, ret);
}

/* The next stage is on record, and the old one is garbage. The view may list remotes here. */
static int rebase(struct turn *turn)
{
    struct ux_server *server = turn->server;
    OWNED(stage) old = NULL;
    struct base *base;

    record_free(server->record);
    server->record = g_steal_pointer(&turn->next.record);
    trail_move_on(server->trail, server->store, server->record);
    TRY(open_next_base(server, &base));
    old = server->stage;
    server->stage = g_steal_pointer(&turn->next.stage);
    if (turn->result->has_rest)
        return TRY_AS(view_reload(server->view, base, server->stage, true),
                      "cannot read the stage");
    view_rebase(server->view, base, server->stage, turn->options != NULL);
    return 0;
}

static int move_on(struct turn *turn)
{
    const int r = rebase(turn);

    if (r == 0)
        return 0;
    view_fail(turn->server->view, r);
    return ux_remedy(ux_refuse(r, "%s, but the view cannot go on: %s",
                               turn->options ? "committed" : "aborted", ux_error()->message),
                     "unmount it, and mount it again");
}

/* Ends the stage, and puts the next on record. Holds both locks. */
static int end_stage(struct turn *turn)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct ux_server *server = turn->server;
    uint32_t generation = 0;

    sequel_clear(&turn->next);
    TRY(lifecycle_begin_sequel(server->store, server->record, &edit, &turn->next));
    if (!turn->options)
        return catalog_write(server->store, &edit);
    TRY(seal(server, &generation));

    const struct claimed claimed = server_claimed(server);
    int r = lifecycle_commit(&claimed, generation, turn->options, &edit, &turn->next, turn->result);
    view_release(server->view, generation);
    return r;
}

static int end_stage_somehow(void *context)
{
    struct turn *turn = context;
    const int r = end_stage(turn);

    if (r != -ENOSPC || turn->options)
        return r;
    /* What is being dropped may be what filled the disk. */
    stage_free_newer(turn->server->stage, 0);
    return end_stage(turn);
}

/* A view with sources may be waiting for a remote, so its lock then comes before the store's. */
static int turn_over(struct turn *turn)
{
    struct ux_server *server = turn->server;
    const bool has_sources = server->record->sources != NULL;
    g_autofree char *path = record_stage_path(server->store, server->record->stage);
    AUTO_FD old =
        TRY_AS(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", path);

    /* The view needs it until it has moved on, and a stage that is locked is not swept. */
    TRY_AS(SYS(flock(old, LOCK_SH)), "cannot lock %s", path);
    if (!has_sources)
        TRY(store_lock(server->store));
    view_lock(server->view);
    view_rebase_begin(server->view);

    int r = has_sources ? publish_run(server->store, end_stage_somehow, turn, turn->result)
                        : end_stage_somehow(turn);
    if (r == 0 && !ux_commit_was_stopped(turn->result))
        r = move_on(turn);
    view_unlock(server->view);
    store_unlock(server->store);
    return r;
}

static int turn_over_and_sweep(struct ux_server *server, const struct ux_commit_options *options,
                               struct ux_commit_result *result)
{
    struct turn turn = {server, options, result};
    const int r = turn_over(&turn);
    const struct ux_error cause = *ux_error();

    sequel_clear(&turn.next);
    STORE_LOCK(server->store);
    sweep_stages(server->store);
    *ux_error() = cause;
    if (result->revision)
        gc_run_by_itself(server->store);
    return r;
}

static int on_end(struct ux_server *server, GVariant *request, bool commit, GVariant **reply)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    const struct ux_commit_options options = control_decode_commit(request);
    G_GNUC_UNUSED g_autofree const char **ours = (const char **)options.ours,
                                        **theirs = (const char **)options.theirs,
                                        **paths = (const char **)options.paths;
    G_GNUC_UNUSED g_autoptr(GPtrArray) errands = options.order.errands;
    const int64_t start = g_get_monotonic_time();

    if (!server->mounted)
        return ux_remedy(transaction_refuse_busy(server->record), "wait for that job to end");
    server_flush_mappings(server);
    int r = turn_over_and_sweep(server, commit ? &options : NULL, &result);
    session_notify(server->session);
    if (commit)
        gate_conclude_commit(server->trail, r, &result);
    else if (r == 0)
        gate_conclude_abort(server->trail, control_text(request, "by"), start);
    TRY(r);
    *reply = control_encode_result(&result);
    return 0;
}

void ux_server_take_answers(struct ux_server *server, ux_answer_taker *take, void *context)
{
    server->take_answer = take;
    server->taker = context;
}

static int on_answer(struct ux_server *server, GVariant *request, GVariant **reply)
{
    g_autofree char *answered = NULL;
    gboolean yes = false;

    g_variant_lookup(request, "yes", "b", &yes);
    if (server->take_answer)
        TRY(server->take_answer(server->taker,
                                &(struct ux_answer){yes, control_text(request, "by"),
                                                    control_text(request, "destination")},
                                &answered));
    *reply = answered ? g_variant_new_parsed("{'destination': <%^ay>}", answered) : NULL;
    return 0;
}

/* An error ends the connection. */
static int answer(struct ux_server *server, struct client *client)
{
    g_autoptr(GVariant) request = NULL;
    GVariant *reply = NULL;
    const char *op = "";
    int r;

    release(server, client);
    TRY(control_receive(client->fd, &request));
    g_variant_lookup(request, "op", "&s", &op);
    if (strcmp(op, "seal") == 0)
        r = on_seal(server, client, &reply);
    else if (strcmp(op, "commit") == 0 || strcmp(op, "abort") == 0)
        r = on_end(server, request, strcmp(op, "commit") == 0, &reply);
    else if (strcmp(op, "answer") == 0)
        r = on_answer(server, request, &reply);
    else if (strcmp(op, "savepoint") == 0)
        r = savepoint_serve_mark(server, control_text(request, "label") ?: "");
    else if (strcmp(op, "rewind") == 0)
        r = savepoint_serve_rewind(server, control_text(request, "label") ?: "");
    else
        r = ux_remedy(ux_refuse(-EOPNOTSUPP, "this transaction's server does not know '%s'", op),
                      "it is an older version: unmount the view, and mount it again");
    r = control_send(client->fd, r < 0 ? control_encode_error() : reply ?: g_variant_new_parsed("@a{sv} {}"));
    if (r < 0)
        release(server, client);
    return r;
}

static void watch(GArray *watched, int fd)
{
    struct pollfd entry = {.fd = fd, .events = POLLIN};
    g_array_append_val(watched, entry);
}

int ux_server_wait(struct ux_server *server, struct pollfd *fds, size_t count, int milliseconds)
{
    for (bool over = false; !over;) {
        g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
        GArray *clients = server->clients;

        g_array_append_vals(watched, fds, count);
        watch(watched, server->mounted ? session_ended_fd(server->session) : -1);
        watch(watched, server->listener);
        watch(watched, server->timer);
        for (unsigned i = 0; i < clients->len; i++)
            watch(watched, g_array_index(clients, struct client, i).fd);

        struct pollfd *ready = &g_array_index(watched, struct pollfd, 0);
        over = TRY_AS(SYS(TEMP_FAILURE_RETRY(poll(ready, watched->len, milliseconds))),
                      "cannot wait") == 0;
        memcpy(fds, ready, count * sizeof *fds);
        for (size_t i = 0; i <= count; i++)
            over |= ready[i].revents != 0;
        if (ready[count + 2].revents)
            onlooker_refresh(server);
        for (unsigned i = clients->len; i-- > 0;)
            if (ready[count + 3 + i].revents &&
                answer(server, &g_array_index(clients, struct client, i)) < 0)
                g_array_remove_index(clients, i);

        struct client new = {.fd =
                                 ready[count + 1].revents ? control_accept(server->listener) : -1};
        if (new.fd >= 0)
            g_array_append_val(clients, new);
    }
    return 0;
}
