/*
 * Changing a job's network while it runs. Only the relay's thread may touch the state, so another
 * thread sends it the address of an order, and waits until it has been carried out.
 */

#include <poll.h>
#include <sys/socket.h>

#include "net/firewall.h"
#include "net/internal.h"

enum {
    LOGGED_MAX = 4096 /* so that a job which floods its firewall cannot hold up an order */
};

struct order {
    int (*run)(struct net *net, struct order *order);
    const char *text;
    GArray *ports;
    GPtrArray *destinations;
    int result;
    struct ux_error error;
    _Atomic bool is_done;
};

static void read_log(struct net *net)
{
    EACH (struct listener, listener, net->listeners)
        for (int i = 0; listener->ready == packets_read && i < LOGGED_MAX &&
                        poll(&(struct pollfd){listener->io.fd, POLLIN}, 1, 0) > 0;
             i++)
            packets_read(listener);
}

static void carry_out(struct listener *listener)
{
    struct order *order;

    if (recv(listener->io.fd, &order, sizeof(struct order *), MSG_DONTWAIT) <= 0)
        return;
    read_log(listener->net);
    order->result = order->run(listener->net, order);
    order->error = *ux_error();
    order->is_done = true;
    send(listener->io.fd, "", 1, MSG_NOSIGNAL);
}

int orders_open(struct net *net)
{
    int pair[2];

    TRY_AS(SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)),
           "cannot start the relay");
    net->orders = pair[0];
    relay_listen(net, pair[1], carry_out, 0);
    return 0;
}

static int give(struct net *net, struct order *order)
{
    if (send(net->orders, &order, sizeof(struct order *), MSG_NOSIGNAL) < 0 ||
        TEMP_FAILURE_RETRY(recv(net->orders, &(char){0}, 1, 0)) <= 0 || !order->is_done)
        return ux_remedy(ux_refuse(-ENETDOWN, "the job has no network any more"),
                         "end it with `uxfs stop`, and start it again");
    if (order->result < 0)
        *ux_error() = order->error;
    return order->result;
}

static void add_rules(struct net *net, GPtrArray *added)
{
    EACH (struct net_rule, rule, added) {
        struct net_rule *copy = destinations_copy(rule);

        g_ptr_array_add(net->allowed, copy);
        g_ptr_array_add(net->widened, copy);
        g_ptr_array_add(net->rules, copy);
        g_ptr_array_insert(net->all_rules, 0, copy);
    }
}

/* The job has had its /etc/hosts since it began, and so may know the name's real addresses. */
int net_parse_allowance(const char *text, GPtrArray **ret)
{
    g_autoptr(GPtrArray) addresses = ux_list_new();

    TRY(destinations_parse((char *[]){(char *)text, NULL}, ret));
    const struct net_rule *rule = (*ret)->pdata[0];
    if (rule->kind == RULE_NAME && strcmp(rule->name, LOCALHOST) != 0)
        hosts_find(rule->name, addresses);
    EACH (const char, address, addresses) {
        g_autofree char *destination =
            rule->port ? hostname_with_port(address, rule->port) : g_strdup(address);

        if (!destinations_check(destination, UX_ALLOW))
            destinations_add(*ret, destination, rule->ruling);
    }
    return 0;
}

static int allow(struct net *net, struct order *order)
{
    g_autoptr(GPtrArray) added = NULL, all = g_ptr_array_new();

    TRY(net_parse_allowance(order->text, &added));
    if (net->rules->len == 0)
        TRY(proxy_read(&net->proxy));
    g_ptr_array_extend(all, net->rules, NULL, NULL);
    g_ptr_array_extend(all, added, NULL, NULL);
    TRY_AS(firewall_replace(net->firewall, all), "cannot change the job's firewall");
    add_rules(net, added);
    return 0;
}

int net_allow(struct net *net, const char *destination)
{
    return give(net, &(struct order){allow, destination});
}

static int publish(struct net *net, struct order *order)
{
    TRY(ports_publish(net, order->text));
    return TRY_AS(relay_watch_listeners(net), "cannot publish port %s", order->text);
}

int net_publish(struct net *net, const char *port)
{
    return give(net, &(struct order){publish, port});
}

static int is_allowed(struct net *net, struct order *order)
{
    const enum ux_verdict verdict = destinations_explain(net->all_rules, order->text).verdict;
    g_autoptr(GPtrArray) widened = g_ptr_array_new(), last = destinations_new();

    destinations_add_default(last, "*", (struct ux_ruling){UX_DENY, NO_RULE_REASON});
    g_ptr_array_extend(widened, net->widened, NULL, NULL);
    g_ptr_array_extend(widened, last, NULL, NULL);
    return verdict == UX_ALLOW ||
           (verdict == UX_ASK && destinations_explain(widened, order->text).verdict == UX_ALLOW);
}

int net_is_allowed(struct net *net, const char *destination)
{
    return give(net, &(struct order){is_allowed, destination});
}

static int list_closed_ports(struct net *net, struct order *order)
{
    order->ports = ux_array_of(unsigned);
    EACH_OF (const unsigned, port, net->closed_ports)
        if (!destinations_allow_name(net->rules, LOCALHOST, *port))
            g_array_append_val(order->ports, *port);
    return 0;
}

static int list_allowed(struct net *net, struct order *order)
{
    order->destinations = ux_list_new();
    EACH (const struct net_rule, rule, net->rules)
        if (rule->ruling.verdict == UX_ALLOW)
            g_ptr_array_add(order->destinations, destinations_format(rule));
    return 0;
}

int net_list_allowed(struct net *net, GPtrArray **ret)
{
    struct order order = {list_allowed};

    TRY(give(net, &order));
    *ret = order.destinations;
    return 0;
}

int net_list_closed_ports(struct net *net, GArray **ret)
{
    struct order order = {list_closed_ports};

    TRY(give(net, &order));
    *ret = order.ports;
    return 0;
}
