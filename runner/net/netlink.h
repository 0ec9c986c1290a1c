/* Asking the kernel over a netlink socket, which may be one of the job's. */
#pragma once

#include <libmnl/libmnl.h>

#include "ux/address.h"

enum {
    NETLINK_BUFFER = 8192
};

struct netlink_request {
    _Alignas(struct nlmsghdr) char bytes[256];
};

/* Starts a request. Returns the SIZE bytes after its header, for the caller to fill in. */
void *netlink_begin(struct netlink_request *request, unsigned type, unsigned flags, size_t size);

/* Sends SIZE bytes of requests, which the kernel carries out at once. Returns the first error. */
int netlink_ask(int fd, const void *requests, size_t size);

/* Brings up lo, and has it take packets for anywhere. Returns whether it does for IPv6 too. */
int netlink_route_to_lo(int fd, struct address own_v4, struct address own_v6);

/* Whether this host delivers ADDRESS to itself. True if that cannot be told. */
bool netlink_is_own(struct address address);
