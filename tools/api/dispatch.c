/* Giving each request a thread, and its reply. */
#include <string.h>
#include <sys/eventfd.h>

#include "api/internal.h"

enum {
    /* Each request may have six descriptors open, and a process usually gets 1,024. */
    COMMANDS_MAX = 128,
    OTHERS_MAX = 32,
    PENDING_MAX = 4096,
};

struct pending {
    json_t *request;
    int cancel; /* -1 until it runs */
    bool is_cancelled;
};

struct dispatcher {
    const struct api_protocol *protocol;
    const char *workspace;
    GThreadPool *commands, *others; /* apart, so that commands cannot hold up a `stop` */
    int idle; /* an eventfd that is written whenever the last request has ended */

    GMutex lock;
    GPtrArray *pending;
};

static void reply(const struct api_call *call, int code)
{
    if (!call->id)
        return;
    if (code >= 0)
        wire_send(json_pack("{s:O, s:O}", "id", call->id, "result", call->result));
    else
        wire_send_error(call->id,
                        call->fault
                            ?: code == UX_USAGE ? API_INVALID_PARAMS
                                                : API_FAILED,
                        json_incref(call->detail));
}

static int begin(struct dispatcher *dispatcher, struct pending *pending)
{
    LOCKED(&dispatcher->lock);

    if (pending->is_cancelled)
        return ux_error_as("cancelled",
                           ux_refuse(-ECANCELED, "the request was cancelled before it began"));
    pending->cancel = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot begin the request");
    return 0;
}

static bool wants_reply(struct dispatcher *dispatcher, const struct pending *pending)
{
    LOCKED(&dispatcher->lock);

    return !pending->is_cancelled || dispatcher->protocol->answers_cancelled;
}

static void end(struct dispatcher *dispatcher, struct pending *pending)
{
    LOCKED(&dispatcher->lock);

    g_ptr_array_remove(dispatcher->pending, pending);
    if (dispatcher->pending->len == 0)
        eventfd_write(dispatcher->idle, 1);
    fd_close(&pending->cancel);
    json_decref(pending->request);
    g_free(pending);
}

static void run(void *item, void *context)
{
    struct dispatcher *dispatcher = context;
    struct pending *pending = item;
    json_t *given = json_object_get(pending->request, "params");
    g_autoptr(json_t) params = json_is_object(given) ? json_incref(given) : json_object(),
                      result = json_object();
    int r = begin(dispatcher, pending);
    struct api_call call = {dispatcher->workspace,
                            json_object_get(pending->request, "id"),
                            ux_json_text(pending->request, "method"),
                            params,
                            pending->cancel,
                            result};

    if (r == 0 && given && !json_is_null(given) && !json_is_object(given))
        r = ux_remedy(ux_refuse(UX_USAGE, "`params` is not an object"),
                      "give the parameters by name");
    r = r ?: dispatcher->protocol->answer(&call);
    if (wants_reply(dispatcher, pending))
        reply(&call, r);
    json_decref(call.detail);
    end(dispatcher, pending);
}

/* Cancels the request that has ID, or all with NULL. Returns whether there was any. */
static bool cancel(struct dispatcher *dispatcher, const json_t *id)
{
    bool is_found = false;
    LOCKED(&dispatcher->lock);

    EACH (struct pending, pending, dispatcher->pending) {
        if (id && !json_equal(id, json_object_get(pending->request, "id")))
            continue;
        is_found = pending->is_cancelled = true;
        if (pending->cancel >= 0)
            eventfd_write(pending->cancel, 1);
    }
    return is_found;
}

/* MCP has the name of its tool among the parameters. */
static bool runs_command(const json_t *request)
{
    return strcmp(ux_json_text(request, "method"), "exec") == 0 ||
           strcmp(ux_json_text(json_object_get(request, "params"), "name"), "exec") == 0;
}

static int enqueue(struct dispatcher *dispatcher, json_t *request)
{
    LOCKED(&dispatcher->lock);

    if (dispatcher->pending->len >= PENDING_MAX)
        return ux_remedy(ux_refuse(-EBUSY, "%d requests are waiting already", PENDING_MAX),
                         "wait for their replies");

    struct pending *pending = NEW(pending, json_incref(request), -1);
    g_ptr_array_add(dispatcher->pending, pending);
    g_thread_pool_push(runs_command(request) ? dispatcher->commands : dispatcher->others, pending,
                       NULL);
    return 0;
}

static int check_request(const json_t *request, const json_t *id)
{
    if (json_is_array(request))
        return ux_remedy(ux_refuse(UX_USAGE, "batches are not accepted"),
                         "send each request on a line of its own");
    if (strcmp(ux_json_text(request, "jsonrpc"), "2.0") != 0 ||
        !json_is_string(json_object_get(request, "method")) || id != json_object_get(request, "id"))
        return ux_remedy(
            ux_refuse(UX_USAGE, "that is not a request of JSON-RPC 2.0"),
            "write it as {\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"...\", \"params\": {}}");
    return 0;
}

/* A request is cancelled from this thread, since all the others may be busy. */
static void take(void *context, json_t *request)
{
    struct dispatcher *dispatcher = context;
    const struct api_protocol *protocol = dispatcher->protocol;
    json_t *given = json_object_get(request, "id"),
           *id =
               json_is_string(given) || json_is_number(given) || json_is_null(given) ? given : NULL;
    const json_t *cancelled =
        json_object_get(json_object_get(request, "params"), protocol->cancelled);

    if (check_request(request, id) < 0) {
        wire_send_error(id, API_INVALID_REQUEST, NULL);
    } else if (cancelled && strcmp(ux_json_text(request, "method"), protocol->cancel) == 0) {
        g_autoptr(json_t) result = json_pack("{s:b}", "found", cancel(dispatcher, cancelled));

        reply(&(struct api_call){.id = id, .result = result}, 0);
    } else if (enqueue(dispatcher, request) < 0) {
        reply(&(struct api_call){.id = id}, -EBUSY);
    }
}

static bool is_idle(struct dispatcher *dispatcher)
{
    LOCKED(&dispatcher->lock);

    return dispatcher->pending->len == 0;
}

int dispatch_run(const struct api_protocol *protocol, const char *workspace)
{
    AUTO_FD idle = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start the server");
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    struct dispatcher dispatcher = {protocol, workspace, .idle = idle, .pending = pending};

    dispatcher.commands = g_thread_pool_new_full(run, &dispatcher, NULL, COMMANDS_MAX, false, NULL);
    dispatcher.others = g_thread_pool_new_full(run, &dispatcher, NULL, OTHERS_MAX, false, NULL);
    wire_receive_all(take, &dispatcher);
    while (!is_idle(&dispatcher) && wire_await(idle))
        eventfd_read(idle, &(eventfd_t){0});
    cancel(&dispatcher, NULL);
    g_thread_pool_free(dispatcher.commands, false, true);
    g_thread_pool_free(dispatcher.others, false, true);
    g_mutex_clear(&dispatcher.lock);
    return 0;
}
