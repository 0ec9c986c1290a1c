/* Requests to the kernel over a netlink socket, which may be in the job's namespace. */
#pragma once

#include <libmnl/libmnl.h>

#include "ux/address.h"

enum {
    NETLINK_BUFFER = 8192
};

struct netlink_request {
    struct nlmsghdr header;
    char room[240]; /* for the body and the attributes */
};

/* Starts a request with a BODY of SIZE bytes. The caller may then add attributes. */
struct netlink_request netlink_begin(unsigned type, unsigned flags, const void *body, size_t size);

/* Sends SIZE bytes of requests, which the kernel carries out at once. Returns the first error. */
int netlink_ask(int fd, const void *requests, size_t size);

/* Brings up lo, and routes every destination to it. Returns 1 if IPv6 works too, or else 0. */
int netlink_route_to_lo(int fd, struct address own_v4, struct address own_v6);

/* Whether this host delivers ADDRESS to itself. True if that cannot be told. */
bool netlink_is_own(struct address address);
