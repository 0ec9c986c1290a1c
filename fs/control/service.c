/*
 * The server's end of JSON-RPC. The loop only accepts connections and notices that they are
 * readable. The worker receives, parses and answers each request, and closes the connection, since
 * a client can make any of those slow: even discarding a descriptor that it passed may wait.
 */
#include <string.h>

#include "ux/error.h"
#include "ux/rpc.h"
#include "ux/scope.h"

/* JSON-RPC's own error codes. */
enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    SERVER_ERROR = -32000,
};

enum {
    ACCEPT_RETRY_MICROSECONDS = 100000
};

struct ux_rpc_service {
    struct ux_rpc_options options, override;
    int listener;
    struct ux_loop_source source;
    GPtrArray *connections;
};

struct connection {
    struct ux_rpc_call call; /* first, so that a call's address is its connection's */
    struct ux_rpc_service *service;
    int fd;
    struct ux_loop_source source; /* not watching while a request is being answered */
    int error_code; /* JSON-RPC's code for a failure at the step that has been reached */
};

static json_t *encode_error(const struct connection *connection, int code)
{
    json_t *data =
        json_pack("{s:s, s:i}", "name",
                  ux_error()->code == code ? ux_error_word() : ux_error_name(code), "errno", -code);
    json_t *error =
        json_pack("{s:i, s:o}", "code", code == UX_USAGE ? INVALID_PARAMS : connection->error_code,
                  "data", data);

    ux_json_set_bytes(error, "message", ux_error()->message);
    ux_json_set_bytes(data, "remedy", ux_error()->remedy);
    return error;
}

static int send_reply(const struct connection *connection, int code)
{
    json_t *id = json_object_get(connection->call.request.json, "id");
    g_autoptr(json_t) reply =
        json_pack("{s:s, s:O?, s:o}", "jsonrpc", "2.0", "id", id, code < 0 ? "error" : "result",
                  code < 0 ? encode_error(connection, code) : json_incref(connection->call.result));
    const bool is_notification =
        !id && connection->error_code != PARSE_ERROR && connection->error_code != INVALID_REQUEST;

    return is_notification ? 0 : ux_rpc_send(connection->fd, reply, NULL, 0);
}

/* Never waits. A client whose socket is full of replies that it has not read is cut off. */
static void finish_call(struct connection *connection, int code)
{
    int r = send_reply(connection, code);

    if (r < 0 && code >= 0)
        r = send_reply(connection, ux_fail(r, "that was done, but its result cannot be sent"));
    if (r < 0)
        shutdown(connection->fd, SHUT_RDWR);
    ux_rpc_message_clear(&connection->call.request);
    json_object_clear(connection->call.result);
    connection->call.resume = NULL;
}

void ux_rpc_reply(struct ux_rpc_call *call, int code)
{
    struct connection *connection = (struct connection *)call;

    finish_call(connection, code);
    ux_loop_watch(&connection->source, connection->fd, POLLIN);
}

/* Also gives CALL the context of the method. */
static const struct ux_rpc_method *find_method(const struct ux_rpc_options *options,
                                               const char *name, struct ux_rpc_call *call)
{
    call->context = options->context;
    for (const struct ux_rpc_method *method = options->methods; method && method->name; method++)
        if (strcmp(method->name, name) == 0)
            return method;
    return NULL;
}

static int dispatch(struct connection *connection)
{
    const struct ux_rpc_service *service = connection->service;
    struct ux_rpc_call *call = &connection->call;
    const char *protocol, *name;
    json_int_t version;

    connection->error_code = INVALID_REQUEST;
    if (json_unpack(call->request.json, "{s:s, s:s, s:o}", "jsonrpc", &protocol, "method", &name,
                    "params", &call->params) < 0 ||
        strcmp(protocol, "2.0") != 0 || json_unpack(call->params, "{s:I}", "version", &version) < 0)
        return ux_refuse(-EPROTO, "the message is not a JSON-RPC 2.0 request with a version");
    if (version != UX_RPC_VERSION)
        return ux_remedy(ux_refuse(-EPROTONOSUPPORT,
                                   "the server speaks version %d of the protocol, not %lld",
                                   UX_RPC_VERSION, version),
                         UX_RPC_OTHER_RELEASE);
    connection->error_code = METHOD_NOT_FOUND;
    const struct ux_rpc_method *method =
        find_method(&service->override, name, call) ?: find_method(&service->options, name, call);
    if (!method)
        return ux_remedy(ux_refuse(-EOPNOTSUPP, "the server does not know '%.80s'", name),
                         UX_RPC_OTHER_RELEASE);
    connection->error_code = SERVER_ERROR;
    return method->run(call);
}

static void release(struct ux_rpc_call *call)
{
    if (call->reserved)
        call->release(call);
    g_clear_pointer(&call->reserved, g_free);
}

/* On the worker. Returns whether the connection has ended. */
static int serve(void *context)
{
    struct connection *connection = context;
    struct ux_rpc_call *call = &connection->call;
    int r = ux_rpc_receive(connection->fd, connection->service->options.is_hostile, &call->request);

    if (r == -EAGAIN)
        return false;
    release(call);
    /* A client that gave up waiting has told its user that nothing was done. */
    if (r == -ECONNRESET || poll(&(struct pollfd){connection->fd}, 1, 0) > 0) {
        ux_rpc_message_clear(&call->request);
        fd_close(&connection->fd);
        return true;
    }
    connection->error_code = PARSE_ERROR;
    if (r == 0)
        r = dispatch(connection);
    if (r < 0 || !call->resume)
        finish_call(connection, r);
    return false;
}

static void on_served(void *context, int has_ended)
{
    struct connection *connection = context;
    struct ux_rpc_service *service = connection->service;

    if (has_ended) {
        g_ptr_array_remove_fast(service->connections, connection);
        ux_loop_watch(&service->source, service->listener, POLLIN);
    } else if (connection->call.resume) {
        connection->call.resume(&connection->call);
    } else {
        ux_loop_watch(&connection->source, connection->fd, POLLIN);
    }
}

static void on_readable(void *context)
{
    struct connection *connection = context;

    ux_loop_remove(&connection->source);
    ux_loop_submit(connection->source.loop, serve, on_served, connection);
}

/* With no descriptor to spare the listener stays readable, so it is left alone for a moment. */
static void on_connecting(void *context)
{
    struct ux_rpc_service *service = context;
    const int fd = SYS(accept4(service->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));

    ux_loop_remove(&service->source);
    if (fd < 0 && fd != -EAGAIN)
        ux_loop_wake_at(&service->source, g_get_monotonic_time() + ACCEPT_RETRY_MICROSECONDS);
    else if (fd < 0 || !service->options.is_hostile)
        ux_loop_watch(&service->source, service->listener, POLLIN);
    if (fd < 0)
        return;

    struct connection *connection = NEW(connection, .service = service, .fd = fd);
    connection->call = (struct ux_rpc_call){service->options.context, .result = json_object()};
    connection->source = (struct ux_loop_source){service->source.loop, on_readable, connection};
    g_ptr_array_add(service->connections, connection);
    ux_loop_watch(&connection->source, fd, POLLIN);
}

static void connection_free(struct connection *connection)
{
    release(&connection->call);
    ux_rpc_message_clear(&connection->call.request);
    json_decref(connection->call.result);
    ux_loop_remove(&connection->source);
    fd_close(&connection->fd);
    g_free(connection);
}

struct ux_rpc_service *ux_rpc_serve(struct ux_loop *loop, int listener,
                                    struct ux_rpc_options options)
{
    struct ux_rpc_service *service = g_new(struct ux_rpc_service, 1);

    *service = (struct ux_rpc_service){options, .listener = listener,
                                       .source = {loop, on_connecting, service}};
    service->connections = ux_list_of(connection_free);
    ux_loop_watch(&service->source, listener, POLLIN);
    return service;
}

void ux_rpc_override(struct ux_rpc_service *service, const struct ux_rpc_method *methods,
                     void *context)
{
    service->override = (struct ux_rpc_options){methods, context};
}

void ux_rpc_stop_listening(struct ux_rpc_service *service)
{
    ux_loop_remove(&service->source);
    fd_close(&service->listener);
}

void ux_rpc_close(struct ux_rpc_service *service)
{
    ux_rpc_stop_listening(service);
    g_ptr_array_unref(service->connections);
    g_free(service);
}
