/* Accepting a connection, judging it, and choosing where it goes. */
#include <netinet/in.h>
/* After the C library's header, which it would otherwise clash with. */
#include <linux/netfilter_ipv4.h>
#include <string.h>
#include <sys/un.h>

#include "net/dns.h"
#include "net/internal.h"
#include "net/netlink.h"

enum answer {
    UNASKED,
    AWAITED,
    NO,
    YES,
};

enum {
    QUESTIONS_MAX = 100
};

/* Asks the user about a destination once. The answer stands for the rest of the run. */
static enum answer ask(struct net *net, const char *destination)
{
    enum answer answer = GPOINTER_TO_INT(g_hash_table_lookup(net->answers, destination));

    if (answer != UNASKED || g_hash_table_size(net->answers) == QUESTIONS_MAX)
        return answer ?: NO;
    answer =
        send(net->questions, destination, strlen(destination), MSG_DONTWAIT) < 0 ? NO : AWAITED;
    g_hash_table_insert(net->answers, g_strdup(destination), GINT_TO_POINTER(answer));
    return answer;
}

/* Unless this returns true, the connection is now paused or closed. */
static bool is_approved(struct connection *connection)
{
    g_autofree char *destination = event_destination(connection->event);
    const struct ux_net_event *event = connection->event;
    GPtrArray *widened = connection->net->widened;
    const bool is_widened =
        event->name ? destinations_allow_name(widened, event->name, event->port)
                    : destinations_admit(widened, NULL, connection->wanted, ADDRESS_PUBLIC,
                                         event->port) == ADMISSION_ALLOWED;
    const enum answer answer = is_widened ? YES : ask(connection->net, destination);

    connection->is_paused = answer == AWAITED;
    if (answer == NO)
        connection_decline(connection);
    return answer == YES;
}

static void add_target(struct connection *connection, struct address address, unsigned port,
                       bool in_job)
{
    struct dial_target target = {address, port, in_job};
    g_array_append_val(connection->dial.targets, target);
}

static void use_proxy(struct connection *connection)
{
    const struct proxy *proxy = &connection->net->proxy;
    g_autofree char *destination = event_destination(connection->event);

    g_array_set_size(connection->dial.targets, 0);
    for (unsigned i = 0; i < proxy->addresses->len; i++)
        add_target(connection, g_array_index(proxy->addresses, struct address, i), proxy->port,
                   false);
    connection->dial.proxy_request = proxy_request(proxy, destination);
}

/*
 * Only addresses that were allowed are dialled. A proxy picks its own, so then all must be allowed.
 */
static void on_resolved(void *context, GArray *addresses, const char *failure)
{
    struct connection *connection = context;
    struct ux_net_event *event = connection->event;
    struct net *net = connection->net;
    unsigned passed = 0;
    bool proxied = connection->dial.targets->len == 0 &&
                   proxy_serves(&net->proxy, event->name ?: event->address, event->port);

    for (unsigned i = 0; i < addresses->len; i++) {
        struct address address = g_array_index(addresses, struct address, i);
        enum address_kind kind = address_kind(address, netlink_is_own);
        enum admission admission =
            destinations_admit(net->rules, event->name, address, kind, event->port);

        enum ux_verdict ruled =
            destinations_ruling(net->all_rules, event->name, &address, event->port).verdict;
        if (ux_refuses(ruled) && admission == ADMISSION_ALLOWED)
            admission = ADMISSION_NO_RULE;
        if (admission == ADMISSION_ALLOWED && ruled == UX_ASK && !is_approved(connection))
            return;
        if (admission == ADMISSION_ALLOWED) {
            add_target(connection, address, event->port, false);
            passed++;
        } else if (proxied || (passed == 0 && i == addresses->len - 1)) {
            event->address = event->address ?: address_format(address);
            connection_refuse(connection, admission, kind);
            return;
        }
    }
    if (proxied)
        use_proxy(connection);
    if (failure && !proxied)
        connection_fail(connection, failure);
    else
        dial_begin(&connection->dial);
}

static int find_destination(int fd, union endpoint *ret)
{
    socklen_t size = sizeof *ret;

    TRY(SYS(getsockname(fd, &ret->any, &size)));
    /* The option has the same number for IPv6. */
    return SYS(getsockopt(fd, ret->any.sa_family == AF_INET ? SOL_IP : SOL_IPV6, SO_ORIGINAL_DST,
                          ret, &size));
}

static int accept_from(const struct listener *listener)
{
    return SYS(accept4(listener->io.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

static const char *name_at(struct net *net, struct address address, unsigned port)
{
    bool usual = address_equal(address, address_of("127.0.0.1")) ||
                 address_equal(address, address_of("::1"));

    if (usual &&
        destinations_admit(net->rules, NULL, address, ADDRESS_LOOPBACK, port) !=
            ADMISSION_ALLOWED &&
        destinations_allow_name(net->rules, LOCALHOST, port))
        return LOCALHOST;
    return nameserver_name_at(net, address);
}

/* Judges a connection that the job made. A paused one starts here again after each answer. */
static void route(struct connection *connection)
{
    struct address address = connection->wanted;
    g_autoptr(GArray) addresses = ux_array_of(struct address);
    struct ux_net_event *event = connection->event;

    enum ux_verdict ruled = event->name ? event_ruling(connection->net, event).verdict : UX_ALLOW;

    connection->sent.inspector = &connection->inspector;
    connection->is_paused = false;
    g_array_set_size(connection->dial.targets, 0);
    if (ruled == UX_ASK && !is_approved(connection))
        return; /* before the name is resolved, so that no query leaves */
    if (ux_refuses(ruled)) {
        connection_refuse(connection, ADMISSION_NO_RULE, ADDRESS_PUBLIC);
    } else if (event->name && !address_is_loopback(address)) {
        int r = resolver_ask(connection->net, event->name, on_resolved, connection);
        if (r < 0)
            connection_fail(connection, g_strerror(-r));
    } else {
        /* On loopback, the job's own server is tried before the host's. */
        if (address_is_loopback(address))
            add_target(connection, address, event->port, true);
        g_array_append_val(addresses, address);
        address = address_of(address_is_v4(address) ? "::1" : "127.0.0.1");
        if (event->name)
            g_array_append_val(addresses, address);
        on_resolved(connection, addresses, NULL);
    }
}

void route_receive_answer(struct listener *listener)
{
    char message[NET_QUESTION_MAX + 2] = "";

    if (recv(listener->io.fd, message, sizeof message - 1, MSG_DONTWAIT) <= 0)
        return;
    g_hash_table_insert(listener->net->answers, g_strdup(message + 1),
                        GINT_TO_POINTER(*message == 'y' ? YES : NO));
    EACH_VALUE (struct connection, connection, listener->net->connections)
        if (g_hash_table_contains(listener->net->connections, connection) && connection->is_paused)
            route(connection);
}

void route_from_job(struct listener *listener)
{
    AUTO_FD fd = accept_from(listener);
    struct net *net = listener->net;
    union endpoint destination = {0};

    if (fd < 0 || find_destination(fd, &destination) < 0)
        return;
    struct address address = address_endpoint_address(&destination);
    unsigned port = address_endpoint_port(&destination);

    if (port == DNS_PORT)
        nameserver_add_client(net, fd_take(&fd));
    if (port == DNS_PORT || (port == RELAY_PORT && address_is_loopback(address)))
        return;
    struct ux_net_event *event = event_new(UX_EVENT_CONNECT, name_at(net, address, port), port);

    event->address = event->name ? NULL : address_format(address);
    struct connection *connection = connection_begin(net, fd_take(&fd), event);
    if (!connection)
        return;
    connection->wanted = address;
    route(connection);
}

static struct connection *accept_as(struct listener *listener, enum ux_event_kind kind,
                                    const char *name)
{
    const int fd = accept_from(listener);
    return fd < 0 ? NULL
                  : connection_begin(listener->net, fd, event_new(kind, name, listener->port));
}

void route_to_job(struct listener *listener)
{
    struct connection *connection = accept_as(listener, UX_EVENT_PUBLISH, LOCALHOST);

    if (!connection)
        return;
    add_target(connection, address_of("127.0.0.1"), listener->port, true);
    add_target(connection, address_of("::1"), listener->port, true);
    dial_begin(&connection->dial);
}

/*
 * The ssh agent is relayed, and not bind-mounted, because it serves only its own user, and a job
 * that root starts runs as another.
 */
void route_to_agent(struct listener *listener)
{
    struct sockaddr_un agent = {.sun_family = AF_UNIX};
    struct connection *connection = accept_as(listener, UX_EVENT_AGENT, "ssh-agent");

    if (!connection)
        return;
    g_strlcpy(agent.sun_path, listener->net->agent, sizeof agent.sun_path);
    connection->remote.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->remote.fd < 0 ||
        connect(connection->remote.fd, (struct sockaddr *)&agent, sizeof agent) < 0)
        connection_fail(connection, g_strerror(errno));
    else
        connection_relay(connection);
}
