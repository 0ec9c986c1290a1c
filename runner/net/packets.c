/* The packets that the firewall rejected, as NFLOG reports them. */
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "net/internal.h"
#include "net/netlink.h"

enum {
    COPIED = 128,
    PORT_AT = 2,
    TCP_FLAGS_AT = 13,
    TCP_SYN = 0x02,
    TCP_RST = 0x04,
    CLOSED_PORTS_MAX = 8,
};

int packets_subscribe(int fd)
{
    const struct nfgenmsg group = {.res_id = htons(LOG_GROUP)};
    const struct nfulnl_msg_config_mode mode = {htonl(COPIED), NFULNL_COPY_PACKET};
    struct netlink_request request =
        netlink_begin(NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_CONFIG, 0, &group, sizeof group);

    mnl_attr_put_u8(&request.header, NFULA_CFG_CMD, NFULNL_CFG_CMD_BIND);
    mnl_attr_put(&request.header, NFULA_CFG_MODE, sizeof mode, &mode);
    return netlink_ask(fd, &request, request.header.nlmsg_len);
}

static void note_closed_port(struct net *net, unsigned port)
{
    GArray *ports = net->closed_ports;

    for (unsigned i = ports->len; i-- > 0;)
        if (g_array_index(ports, unsigned, i) == port || (i == 0 && ports->len == CLOSED_PORTS_MAX))
            g_array_remove_index(ports, i);
    g_array_append_val(ports, port);
}

static void report(struct net *net, struct address address, unsigned protocol, const uint8_t *rest,
                   size_t size)
{
    bool tcp = protocol == IPPROTO_TCP, udp = protocol == IPPROTO_UDP;
    unsigned port =
        (tcp || udp) && size >= PORT_AT + 2 ? rest[PORT_AT] << 8 | rest[PORT_AT + 1] : 0;

    /* The job did not cause these: the kernel announcing lo, or the end of a connection. */
    if (address_range_contains(address_range_of("ff02::/16"), address) && !udp)
        return;
    if (tcp && size > TCP_FLAGS_AT && rest[TCP_FLAGS_AT] & TCP_RST && address_is_loopback(address))
        note_closed_port(net, rest[0] << 8 | rest[1]);
    if (tcp && (size <= TCP_FLAGS_AT || !(rest[TCP_FLAGS_AT] & TCP_SYN)))
        return;
    struct ux_net_event *event =
        event_new(tcp ? UX_EVENT_CONNECT : UX_EVENT_PACKET, nameserver_name_at(net, address), port);
    enum address_kind kind = event->name ? ADDRESS_PUBLIC : address_kind(address, netlink_is_own);

    event->address = event->name ? NULL : address_format(address);

    const struct ux_ruling ruling = event_ruling(net, event);
    enum admission admission = kind >= ADDRESS_LINK_LOCAL ? ADMISSION_FORBIDDEN : ADMISSION_NO_RULE;
    const char *reason = udp ? "it is UDP, and only TCP is carried" : "only TCP is carried";

    if (tcp)
        event_refuse_for(net, event, admission, kind);
    else /* QUIC to an allowed host is no violation */
        event_refuse(net, event,
                     (struct ux_ruling){MAX(ruling.verdict, UX_BLOCK), reason, ruling.manner}, "");
}

static int on_attribute(const struct nlattr *attribute, void *net)
{
    const uint8_t *packet = mnl_attr_get_payload(attribute);
    size_t size = mnl_attr_get_payload_len(attribute);

    if (mnl_attr_get_type(attribute) != NFULA_PAYLOAD || size < sizeof(struct ip))
        return MNL_CB_OK;
    size_t header = packet[0] >> 4 == 4 ? (size_t)(packet[0] & 0xf) * 4 : sizeof(struct ip6_hdr);

    if (header > size)
        return MNL_CB_OK;
    if (packet[0] >> 4 == 4)
        report(net, address_from_bytes(packet + offsetof(struct ip, ip_dst), 4),
               packet[offsetof(struct ip, ip_p)], packet + header, size - header);
    else
        report(net, address_from_bytes(packet + offsetof(struct ip6_hdr, ip6_dst), 16),
               packet[offsetof(struct ip6_hdr, ip6_nxt)], packet + header, size - header);
    return MNL_CB_OK;
}

static int on_message(const struct nlmsghdr *message, void *net)
{
    return mnl_attr_parse(message, sizeof(struct nfgenmsg), on_attribute, net);
}

void packets_read(struct listener *listener)
{
    _Alignas(struct nlmsghdr) char buffer[NETLINK_BUFFER];
    ssize_t got = SYS(recv(listener->io.fd, buffer, sizeof buffer, MSG_DONTWAIT));

    if (got > 0)
        mnl_cb_run(buffer, got, 0, 0, on_message, listener->net);
    if (got != -ENOBUFS)
        return;
    listener->net->lost++; /* the kernel does not say how many it dropped */
    ux_audit_note_lost(listener->net->audit, 1);
}
