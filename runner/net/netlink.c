#include "net/netlink.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>

#include "ux/error.h"
#include "ux/scope.h"

enum {
    LOOPBACK_INDEX = 1
};

static int first_error(const void *replies, int size)
{
    for (const struct nlmsghdr *each = replies; mnl_nlmsg_ok(each, size);
         each = mnl_nlmsg_next(each, &size))
        if (each->nlmsg_type == NLMSG_ERROR)
            TRY(((const struct nlmsgerr *)mnl_nlmsg_get_payload(each))->error);
    return 0;
}

int netlink_ask(int fd, const void *requests, size_t size)
{
    _Alignas(struct nlmsghdr) char replies[NETLINK_BUFFER];

    TRY(SYS(send(fd, requests, size, 0)));
    ssize_t got = SYS(recv(fd, replies, sizeof replies, MSG_DONTWAIT));
    return got == -EAGAIN ? 0 : first_error(replies, (int)TRY(got));
}

struct netlink_request netlink_begin(unsigned type, unsigned flags, const void *body, size_t size)
{
    struct netlink_request request = {{NLMSG_HDRLEN, type, NLM_F_REQUEST | flags}};

    memcpy(mnl_nlmsg_put_extra_header(&request.header, size), body, size);
    return request;
}

static void put_address(struct netlink_request *request, unsigned type, struct address address)
{
    size_t size = address_is_v4(address) ? 4 : 16;
    mnl_attr_put(&request->header, type, size, address.bytes + sizeof address.bytes - size);
}

static int route_from(int fd, struct address own)
{
    bool v4 = address_is_v4(own);
    const struct ifaddrmsg local = {.ifa_family = v4 ? AF_INET : AF_INET6,
                                    .ifa_prefixlen = v4 ? 32 : 128,
                                    .ifa_flags = v4 ? 0 : IFA_F_NODAD,
                                    .ifa_index = LOOPBACK_INDEX};
    /* IPv6 takes any other route through lo to mean unreachable. */
    const struct rtmsg route = {.rtm_family = v4 ? AF_INET : AF_INET6,
                                .rtm_table = RT_TABLE_MAIN,
                                .rtm_protocol = RTPROT_STATIC,
                                .rtm_scope = v4 ? RT_SCOPE_LINK : RT_SCOPE_HOST,
                                .rtm_type = v4 ? RTN_UNICAST : RTN_LOCAL};
    struct netlink_request request = netlink_begin(RTM_NEWADDR, NLM_F_CREATE, &local, sizeof local);

    put_address(&request, IFA_LOCAL, own);
    TRY(netlink_ask(fd, &request, request.header.nlmsg_len));
    request = netlink_begin(RTM_NEWROUTE, NLM_F_CREATE, &route, sizeof route);
    mnl_attr_put_u32(&request.header, RTA_OIF, LOOPBACK_INDEX);
    put_address(&request, RTA_PREFSRC, own);
    return netlink_ask(fd, &request, request.header.nlmsg_len);
}

int netlink_route_to_lo(int fd, struct address own_v4, struct address own_v6)
{
    struct ifinfomsg up = {.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    struct netlink_request request = netlink_begin(RTM_NEWLINK, 0, &up, sizeof up);

    TRY(netlink_ask(fd, &request, request.header.nlmsg_len));
    TRY(route_from(fd, own_v4));
    return route_from(fd, own_v6) == 0; /* a kernel may have no IPv6, or have it turned off */
}

bool netlink_is_own(struct address address)
{
    AUTO_FD fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    _Alignas(struct nlmsghdr) char reply[NETLINK_BUFFER];
    const struct nlmsghdr *header = (struct nlmsghdr *)reply;
    bool v4 = address_is_v4(address);
    struct rtmsg route = {.rtm_family = v4 ? AF_INET : AF_INET6, .rtm_dst_len = v4 ? 32 : 128};
    struct netlink_request request = netlink_begin(RTM_GETROUTE, 0, &route, sizeof route);

    put_address(&request, RTA_DST, address);
    if (fd < 0 || send(fd, &request, request.header.nlmsg_len, 0) < 0 ||
        !mnl_nlmsg_ok(header, (int)recv(fd, reply, sizeof reply, 0)))
        return true;
    if (header->nlmsg_type != RTM_NEWROUTE)
        return false; /* the host has no route there at all */
    unsigned type = ((const struct rtmsg *)mnl_nlmsg_get_payload(header))->rtm_type;
    return type == RTN_LOCAL || type == RTN_ANYCAST;
}
