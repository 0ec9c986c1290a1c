/* Setting up a job's network, on the host and in its namespace. */
#include <linux/netlink.h>
#include <sys/stat.h>

#include "net/internal.h"
#include "net/netlink.h"

const int net_sockets[NET_SOCKETS][3] = {
    [NET_ROUTES] = {AF_NETLINK, SOCK_RAW, NETLINK_ROUTE},
    [NET_FIREWALL] = {AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER},
    [NET_TCP_V4] = {AF_INET, SOCK_STREAM | SOCK_NONBLOCK},
    [NET_TCP_V6] = {AF_INET6, SOCK_STREAM | SOCK_NONBLOCK},
    [NET_UDP_V4] = {AF_INET, SOCK_DGRAM | SOCK_NONBLOCK},
    [NET_UDP_V6] = {AF_INET6, SOCK_DGRAM | SOCK_NONBLOCK},
};

static int find_agent(struct net *net)
{
    const char *path = g_getenv("SSH_AUTH_SOCK");
    struct stat status;

    if (!path || stat(path, &status) < 0 || !S_ISSOCK(status.st_mode))
        return ux_remedy(
            ux_refuse(-ENOENT, "there is no ssh agent to forward: SSH_AUTH_SOCK is %s",
                      path && *path ? "not a socket" : "not set"),
            "start one with `eval $(ssh-agent)`; sudo needs --preserve-env=SSH_AUTH_SOCK");
    net->agent = g_strdup(path);
    return 0;
}

static void listener_free(struct listener *listener)
{
    io_source_close(&listener->io);
    g_free(listener);
}

int net_open(const struct ux_net_options *options, struct net **ret)
{
    OWNED(net) net = g_new(struct net, 1);

    *net = (struct net){
        .listeners = ux_list_of(listener_free),
        .stop = -1,
        .questions = -1,
        .prompter = -1,
        .orders = -1,
        .widened = g_ptr_array_new(),
        .closed_ports = ux_array_of(unsigned),
        .answers = ux_table_new(NULL),
        .names = ux_list_new(),
        .indexes = g_hash_table_new(g_str_hash, g_str_equal),
        .connections = g_hash_table_new_full(NULL, NULL, connection_close, NULL),
        .dns_clients = g_hash_table_new_full(NULL, NULL, nameserver_close_client, NULL),
        .events = ux_list_of(event_free),
        .refused_names = ux_table_new(NULL),
        .shown = ux_table_new(NULL),
        .quiet = ux_list_new(),
        .deferred = ux_list_new(),
    };
    TRY(destinations_parse(options->allowed, &net->allowed));
    if (options->ssh_agent)
        TRY(find_agent(net));
    for (char *const *port = options->published; port && *port; port++)
        TRY(ports_publish(net, *port));
    *ret = g_steal_pointer(&net);
    return 0;
}

static int open_questions(struct net *net)
{
    int pair[2];

    TRY_AS(SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)),
           "cannot start the relay");
    net->questions = pair[0];
    net->prompter = pair[1];
    relay_listen(net, net->questions, route_receive_answer, 0);
    return 0;
}

int net_attach_policy(struct net *net, GPtrArray *rules, struct ux_audit *audit)
{
    net->audit = audit;
    net->all_rules = g_ptr_array_new();
    g_ptr_array_extend(net->all_rules, net->allowed, NULL, NULL);
    g_ptr_array_extend(net->all_rules, rules, NULL, NULL);
    net->rules = destinations_permitting(net->all_rules);
    EACH (const struct net_rule, rule, net->rules)
        if (rule->ruling.verdict == UX_ASK && net->prompter < 0)
            TRY(open_questions(net));
    if (net->rules->len > 0)
        TRY(proxy_read(&net->proxy));
    if (net->rules->len > 0 || net->listeners->len > 0 || net->agent)
        TRY(systemd_load());
    return orders_open(net);
}

int net_questions(const struct net *net)
{
    return net->prompter;
}

static int confine(struct net *net, int sockets[NET_SOCKETS])
{
    net->has_v6 =
        TRY(netlink_route_to_lo(TRY(sockets[NET_ROUTES]), address_of(OWN_V4), address_of(OWN_V6)));
    TRY(firewall_install(TRY(sockets[NET_FIREWALL]), net->rules));
    TRY(packets_subscribe(sockets[NET_FIREWALL]));
    net->firewall = sockets[NET_FIREWALL];
    relay_listen(net, fd_take(&sockets[NET_FIREWALL]), packets_read, 0);
    TRY(ports_open(net, fd_take(&sockets[NET_TCP_V4]), "127.0.0.1", RELAY_PORT, route_from_job, 0));
    TRY(ports_open(net, fd_take(&sockets[NET_UDP_V4]), "127.0.0.1", RELAY_PORT,
                   nameserver_on_datagram, 0));
    if (!net->has_v6)
        return 0;
    TRY(ports_open(net, fd_take(&sockets[NET_TCP_V6]), "::1", RELAY_PORT, route_from_job, 0));
    return ports_open(net, fd_take(&sockets[NET_UDP_V6]), "::1", RELAY_PORT, nameserver_on_datagram,
                      0);
}

int net_confine(struct net *net, int sockets[NET_SOCKETS])
{
    int r = confine(net, sockets);

    for (size_t i = 0; i < NET_SOCKETS; i++)
        fd_close(&sockets[i]);
    if (r < 0)
        return ux_remedy(ux_fail(r, "cannot set up the job's firewall"), "as root, run " MODPROBE);
    return 0;
}

void net_close(struct net *net)
{
    net_stop(net, 0);
    g_ptr_array_unref(net->listeners);
    g_hash_table_unref(net->connections);
    g_hash_table_unref(net->dns_clients);
    g_hash_table_unref(net->indexes);
    g_hash_table_unref(net->refused_names);
    g_hash_table_unref(net->shown);
    g_ptr_array_unref(net->quiet);
    g_ptr_array_unref(net->deferred);
    g_ptr_array_unref(net->names);
    g_clear_pointer(&net->events, g_ptr_array_unref);
    g_clear_pointer(&net->rules, g_ptr_array_unref);
    g_clear_pointer(&net->all_rules, g_ptr_array_unref);
    g_clear_pointer(&net->allowed, g_ptr_array_unref);
    g_hash_table_unref(net->answers);
    fd_close(&net->prompter);
    fd_close(&net->orders);
    g_ptr_array_unref(net->widened);
    g_array_unref(net->closed_ports);
    proxy_clear(&net->proxy);
    g_strfreev(net->search);
    g_free(net->agent);
    g_free(net);
}
