/* A connection through the relay: two flows, and the event that records them. */
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "net/internal.h"

enum {
    FDS_EACH = 2,
    FDS_FOR_PIPES = 64,
    PATH_RECORDED_MAX = 1024
};

/*
 * Passes a broken flow on as a reset, so that it does not look like a clean end. A reset discards
 * unsent bytes, so it is used only if there are none.
 */
static void forward_reset(const struct flow *flow, struct io_source *to)
{
    int unsent = 0;

    if ((flow->broken || !flow->ended) && ioctl(to->fd, SIOCOUTQNSD, &unsent) == 0 && unsent == 0)
        setsockopt(to->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = true},
                   sizeof(struct linger));
}

static struct ux_net_event *take_event(struct connection *connection)
{
    struct ux_net_event *event = g_steal_pointer(&connection->event);

    event->sent = connection->sent.total;
    event->received = connection->received.total;
    resolver_cancel(connection->net, event->name, connection);
    return event;
}

void connection_close(void *pointer)
{
    struct connection *connection = pointer;
    struct net *net = connection->net;

    if (connection->is_paused)
        event_refuse(net, take_event(connection),
                     (struct ux_ruling){UX_BLOCK, "the job ended before an answer came"}, NULL);
    if (connection->event)
        event_record(net, take_event(connection));
    forward_reset(&connection->sent, &connection->remote);
    forward_reset(&connection->received, &connection->job);
    flow_clear(net, &connection->sent);
    flow_clear(net, &connection->received);
    io_source_close(&connection->job);
    io_source_close(&connection->remote);
    inspector_clear(&connection->inspector);
    dial_clear(&connection->dial);
    net->spare_fds += FDS_EACH;
    g_free(connection);
}

static void end(struct connection *connection)
{
    g_hash_table_remove(connection->net->connections, connection);
}

void connection_fail(struct connection *connection, const char *reason)
{
    if (connection->inward)
        connection->event->failure = g_strdup(reason); /* the job's server is not up yet */
    else
        event_fail(connection->net, take_event(connection), reason);
    end(connection);
}

void connection_decline(struct connection *connection)
{
    event_refuse(connection->net, take_event(connection),
                 (struct ux_ruling){UX_BLOCK, "it was not approved"}, "");
    end(connection);
}

void connection_refuse(struct connection *connection, enum admission admission,
                       enum address_kind kind)
{
    event_refuse_for(connection->net, take_event(connection), admission, kind);
    end(connection);
}

static uint32_t events_for(const struct flow *from_it, const struct flow *to_it)
{
    return (!from_it->ended && from_it->buffered == 0 ? EPOLLIN : 0) |
           (to_it->buffered > 0 ? EPOLLOUT : 0);
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context);

void connection_relay(struct connection *connection)
{
    const struct flow *sent = &connection->sent, *received = &connection->received;
    if ((sent->ended && received->ended) || sent->source_failed || received->source_failed ||
        io_source_set(connection->net, &connection->job, events_for(sent, received), on_ready,
                      connection) < 0 ||
        io_source_set(connection->net, &connection->remote, events_for(received, sent), on_ready,
                      connection) < 0)
        end(connection);
}

static bool is_due(const struct flow *flow, bool at_source, uint32_t events)
{
    if (flow->ended || at_source != (flow->buffered == 0))
        return false;
    return events & (EPOLLERR | EPOLLHUP | (at_source ? EPOLLIN : EPOLLOUT));
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct connection *connection = context;
    struct net *net = connection->net;
    int job = connection->job.fd, remote = connection->remote.fd;
    uint64_t before = connection->sent.total;

    if (is_due(&connection->sent, fd == job, events))
        flow_pump(net, &connection->sent, job, remote);
    net->progress += connection->sent.total - before;
    if (connection->inspector.refusal) {
        event_refuse(net, take_event(connection),
                     destinations_refusal(net->all_rules, connection->inspector.refusal),
                     "a connection may only ask for the host that it was made to");
        end(connection);
        return 0;
    }
    if (is_due(&connection->received, fd == remote, events))
        flow_pump(net, &connection->received, remote, job);
    connection_relay(connection);
    return 0;
}

static void tune(int fd)
{
    /* The original sender has done any batching. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_OOBINLINE, &(int){true}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){true}, sizeof(int));
}

static void on_dialled(void *context, int fd, const struct dial_target *target, const char *failure)
{
    struct connection *connection = context;
    struct ux_net_event *event = connection->event;

    if (fd < 0) {
        connection_fail(connection, failure);
        return;
    }
    (connection->inward ? &connection->job : &connection->remote)->fd = fd;
    tune(fd);
    if (!event->address && !connection->dial.proxy_request)
        event->address = address_format(target->address);
    if (target->in_job && !connection->inward)
        connection->sent.inspector = NULL; /* the job is talking to its own server */
    event_note(connection->net, event, (struct ux_ruling){UX_ALLOW});
    connection_relay(connection);
}

static void on_request(void *context, const char *method, const char *path)
{
    struct connection *connection = context;
    struct ux_net_event *whole = connection->event,
                        *request = event_new(UX_EVENT_REQUEST, whole->name, whole->port);

    request->address = g_strdup(whole->address);
    request->method = g_strndup(method, MIN(strlen(method), PATH_RECORDED_MAX));
    request->path = g_strndup(path, MIN(strlen(path), PATH_RECORDED_MAX));
    if (!whole->method) {
        whole->method = g_strdup(request->method);
        whole->path = g_strdup(request->path);
    }
    event_record(connection->net, request);
}

struct connection *connection_begin(struct net *net, int fd, struct ux_net_event *event)
{
    const bool inward = event->kind == UX_EVENT_PUBLISH;
    struct connection *connection = g_new(struct connection, 1);

    *connection = (struct connection){
        .net = net,
        .event = event,
        .job.fd = inward ? -1 : fd,
        .remote.fd = inward ? fd : -1,
        .inspector = {.name = event->name, .on_request = on_request, .context = connection},
        .dial = {.net = net,
                 .targets = ux_array_of(struct dial_target),
                 .done = on_dialled,
                 .context = connection,
                 .io = IO_SOURCE_NONE},
        .inward = inward,
    };
    tune(fd);
    g_hash_table_add(net->connections, connection);
    net->spare_fds -= FDS_EACH;
    if (net->spare_fds >= FDS_FOR_PIPES)
        return connection;
    connection_fail(connection, "the job has too many connections for `ulimit -Hn`");
    return NULL;
}
