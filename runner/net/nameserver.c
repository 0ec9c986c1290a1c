/* The job's DNS server. It sends no query: an allowed name gets an address that stands for it. */
#include <resolv.h>
#include <string.h>

#include "net/dns.h"
#include "net/internal.h"

enum {
    REFUSED_NAMES_MAX = 10000,
    LENGTH_SIZE = 2 /* before each message of a stream */
};

static struct address address_at(const char *range, size_t index)
{
    struct address address = address_of(range);

    address.bytes[14] = index >> 8;
    address.bytes[15] = index & 0xff;
    return address;
}

const char *nameserver_name_at(const struct net *net, struct address address)
{
    size_t index = address.bytes[14] << 8 | address.bytes[15];

    if (index == 0 || index > net->names->len ||
        !address_equal(address, address_at(address_is_v4(address) ? NAMES_V4 : NAMES_V6, index)))
        return NULL;
    return net->names->pdata[index - 1];
}

/* The index of NAME, from 1, assigned on first use. Returns 0 if there are too many names. */
static size_t index_of(struct net *net, const char *name)
{
    size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(net->indexes, name));

    if (index || net->names->len == NAMES_MAX)
        return index;
    char *copy = g_strdup(name);

    g_ptr_array_add(net->names, copy);
    g_hash_table_insert(net->indexes, copy, GSIZE_TO_POINTER(net->names->len));
    return net->names->len;
}

static bool is_the_job(const char *name)
{
    return strcmp(name, LOCALHOST) == 0 || g_str_has_suffix(name, "." LOCALHOST) ||
           g_ascii_strcasecmp(name, g_get_host_name()) == 0;
}

static char **read_search_list(void)
{
    g_autoptr(GStrvBuilder) domains = g_strv_builder_new();
    struct __res_state state = {0};

    if (res_ninit(&state) == 0) {
        for (char **domain = state.dnsrch; *domain; domain++) {
            g_autofree char *lower = hostname_normalize(*domain, strlen(*domain));
            g_autofree char *suffix = g_strconcat(".", lower, NULL);
            g_strv_builder_add(domains, suffix);
        }
        res_nclose(&state);
    }
    return g_strv_builder_end(domains);
}

/*
 * Whether the job's resolver made NAME by adding a search domain to a name that was already judged.
 */
static bool is_search_guess(struct net *net, const char *name)
{
    net->search = net->search ?: read_search_list();
    for (char **suffix = net->search; *suffix; suffix++) {
        if (!g_str_has_suffix(name, *suffix))
            continue;
        g_autofree char *asked = g_strndup(name, strlen(name) - strlen(*suffix));
        if (is_the_job(asked) || destinations_allow_name(net->rules, asked, 0) ||
            g_hash_table_contains(net->refused_names, asked))
            return true;
    }
    return false;
}

/* A lookup that the job's resolver makes by itself is only blocked, and is no violation. */
static void refuse(struct net *net, struct ux_net_event *event)
{
    if (!*event->name || strchr(event->name, '?')) {
        event_refuse(net, event, (struct ux_ruling){UX_BLOCK, "it is no host's name"}, "");
    } else if (g_str_has_suffix(event->name, ".arpa") || is_search_guess(net, event->name)) {
        event_refuse(net, event, (struct ux_ruling){UX_BLOCK, NO_RULE_REASON}, NULL);
    } else {
        if (g_hash_table_size(net->refused_names) < REFUSED_NAMES_MAX)
            g_hash_table_add(net->refused_names, g_strdup(event->name));
        event_refuse_for(net, event, ADMISSION_NO_RULE, ADDRESS_PUBLIC);
    }
}

/* Turns MESSAGE into its reply, and returns the reply's size, or 0 if there is to be no reply. */
static size_t answer(struct net *net, uint8_t message[DNS_MESSAGE_MAX], size_t size)
{
    struct dns_question question;

    if (!dns_parse(message, size, &question))
        return 0;
    if (!question.end)
        return dns_reply(message, &question, DNS_MALFORMED, NULL);
    const char *name = question.name;
    bool v4 = question.type == DNS_A, wanted = v4 || (question.type == DNS_AAAA && net->has_v6);
    struct address address = address_of(v4 ? "127.0.0.1" : "::1");

    if (is_the_job(name))
        return dns_reply(message, &question, DNS_OK, wanted ? &address : NULL);
    struct ux_net_event *event = event_new(UX_EVENT_LOOKUP, name, 0);

    if (!*name || strchr(name, '?') || ux_refuses(event_ruling(net, event).verdict)) {
        refuse(net, event);
        return dns_reply(message, &question, DNS_NO_SUCH_NAME, NULL);
    }
    size_t index = index_of(net, name);
    if (index == 0) {
        event_fail(net, event, "the job has looked up too many names");
        return dns_reply(message, &question, DNS_FAILED, NULL);
    }
    event_record(net, event);
    address = address_at(v4 ? NAMES_V4 : NAMES_V6, index);
    return dns_reply(message, &question, DNS_OK, wanted ? &address : NULL);
}

void nameserver_on_datagram(struct listener *listener)
{
    uint8_t message[DNS_MESSAGE_MAX];
    union endpoint sender;
    socklen_t length = sizeof sender;
    ssize_t got = recvfrom(listener->io.fd, message, sizeof message, 0, &sender.any, &length);
    size_t size = got > 0 ? answer(listener->net, message, got) : 0;

    if (size > 0)
        sendto(listener->io.fd, message, size, 0, &sender.any, length);
}

/* A TCP connection to the name server. */
struct client {
    struct net *net;
    struct io_source io;
    size_t have;
    uint8_t bytes[LENGTH_SIZE + DNS_MESSAGE_MAX];
};

static size_t size_due(const struct client *client)
{
    return LENGTH_SIZE +
           (client->have < LENGTH_SIZE ? 0 : client->bytes[0] << 8 | client->bytes[1]);
}

/*
 * Returns false when the connection should be closed. Replies are so small that if one does not fit
 * in the socket's buffer, the client is not reading.
 */
static bool serve(struct client *client)
{
    ssize_t got =
        SYS(recv(client->io.fd, client->bytes + client->have, size_due(client) - client->have, 0));

    if (got <= 0)
        return got == -EAGAIN;
    client->have += got;
    if (client->have < size_due(client))
        return size_due(client) <= sizeof client->bytes;
    size_t size = answer(client->net, client->bytes + LENGTH_SIZE, client->have - LENGTH_SIZE);

    client->have = 0;
    client->bytes[0] = size >> 8;
    client->bytes[1] = size & 0xff;
    return size > 0 && send(client->io.fd, client->bytes, LENGTH_SIZE + size, 0) ==
                           (ssize_t)(LENGTH_SIZE + size);
}

static int on_stream(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct client *client = context;

    if (!serve(client))
        g_hash_table_remove(client->net->dns_clients, client);
    return 0;
}

void nameserver_add_client(struct net *net, int fd)
{
    struct client *client = NEW(client, .net = net, .io.fd = fd);

    g_hash_table_add(net->dns_clients, client);
    if (--net->spare_fds < 0 || io_source_set(net, &client->io, EPOLLIN, on_stream, client) < 0)
        g_hash_table_remove(net->dns_clients, client);
}

void nameserver_close_client(void *pointer)
{
    struct client *client = pointer;

    client->net->spare_fds++;
    io_source_close(&client->io);
    g_free(client);
}
