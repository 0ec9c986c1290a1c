/* Answering other commands while a transaction is served. */
#include <poll.h>
#include <string.h>

#include "control/control.h"
#include "server/server.h"

struct client {
    int fd;
    uint32_t pinned; /* a generation, or 0 */
};

static void client_clear(void *client)
{
    fd_close(&((struct client *)client)->fd);
}

GArray *server_requests_clients_new(void)
{
    GArray *clients = g_array_new(false, false, sizeof(struct client));

    g_array_set_clear_func(clients, client_clear);
    return clients;
}

static void release(struct ux_server *server, struct client *client)
{
    if (client->pinned)
        txn_unpin(server->txn, client->pinned);
    client->pinned = 0;
}

/* A reader has locked the stage, so what it reads stays though its pin goes. */
void server_requests_close_clients(struct ux_server *server)
{
    for (unsigned i = 0; i < server->clients->len; i++)
        release(server, &g_array_index(server->clients, struct client, i));
    g_array_set_size(server->clients, 0);
}

static int on_seal(struct ux_server *server, struct client *client, GVariant **reply)
{
    view_lock(server->view);
    int r = server_seal(server, &client->pinned);
    view_unlock(server->view);
    TRY(r);
    *reply = g_variant_new_parsed("{'stage': <%t>, 'generation': <%u>}", server->txn->record->stage,
                                  client->pinned);
    return 0;
}

static int on_rewind(struct ux_server *server, GVariant *request, GVariant **reply)
{
    uint64_t dropped = 0;

    TRY(savepoint_serve_rewind(server, control_text(request, "label") ?: "", &dropped));
    *reply = g_variant_new_parsed("{'dropped': <%t>}", dropped);
    return 0;
}

/*
 * A view with no policy of its own needs one only to commit. Opening that looks at paths which may
 * lead into the view, so it is done before the view is locked.
 */
static int open_built_in_policy(struct txn *txn)
{
    if (txn->record->policy_source)
        return 0;
    g_clear_pointer(&txn->policy, ux_policy_close);
    return approval_open_policy(txn->store, txn->record, &txn->policy);
}

static int on_end(struct ux_server *server, GVariant *request, bool commit, GVariant **reply)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    struct ux_settled checked;
    struct ux_postcommit_plan after_commit = {0};
    const struct ux_commit_options options =
        control_decode_commit(request, &checked, &after_commit);
    G_GNUC_UNUSED g_autofree const char **ours = (const char **)options.ours,
                                        **theirs = (const char **)options.theirs,
                                        **paths = (const char **)options.paths;
    G_GNUC_UNUSED g_autoptr(GPtrArray) host_actions = after_commit.host_actions;
    const int64_t start = g_get_monotonic_time();

    if (!server_has_mountpoint(server))
        return ux_remedy(reach_refuse_busy(server->txn->record), "wait for that job to end");
    if (commit)
        TRY(open_built_in_policy(server->txn));
    server_flush_mappings(server);
    int r = rotation_run(server, commit ? &options : NULL, &after_commit,
                         control_text(request, "cause"), &result);
    session_notify(server->session);
    if (commit)
        approval_conclude_commit(server->txn->audit, r, &result);
    else if (r == 0)
        approval_conclude_abort(server->txn->audit, control_text(request, "by"), start);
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
    /* A command that found this process stopped has told its user that nothing was done. */
    if (poll(&(struct pollfd){client->fd, POLLRDHUP}, 1, 0) > 0)
        return -ECONNRESET;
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
        r = on_rewind(server, request, &reply);
    else if (strcmp(op, "widen") == 0)
        r = reach_refuse_busy(server->txn->record);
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
    const int64_t end = g_get_monotonic_time() / 1000 + milliseconds;

    for (bool over = false; !over;) {
        g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
        GArray *clients = server->clients;

        g_array_append_vals(watched, fds, count);
        watch(watched, server_has_mountpoint(server) ? session_ended_fd(server->session) : -1);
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
            follower_refresh(server);
        for (unsigned i = clients->len; i-- > 0;)
            if (ready[count + 3 + i].revents &&
                answer(server, &g_array_index(clients, struct client, i)) < 0)
                g_array_remove_index(clients, i);

        struct client new = {.fd =
                                 ready[count + 1].revents ? control_accept(server->listener) : -1};
        if (new.fd >= 0)
            g_array_append_val(clients, new);
        if (milliseconds >= 0) {
            milliseconds = (int)MAX(end - g_get_monotonic_time() / 1000, 0);
            over |= milliseconds == 0;
        }
    }
    return 0;
}
