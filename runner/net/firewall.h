/*
 * The nftables ruleset of a job's namespace. The namespace has no interface but lo, so no packet
 * leaves it whatever the ruleset says. The ruleset redirects DNS, and TCP that may be allowed, to
 * the supervisor's sockets. It logs and rejects all else, so that the job fails at once and the
 * attempt is recorded. Errors are left for the caller to describe.
 */
#pragma once

#include "ux/destinations.h"

/* The job's own addresses, and the ranges that stand for names. None is used on the internet. */
#define OWN_V4 "198.19.255.254"
#define OWN_V6 "fd75:7872:756e::1:1"
#define NAMES_V4 "198.19.0.0/17"
#define NAMES_V6 "fd75:7872:756e::/113"

#define MODPROBE                                                                                   \
    "`modprobe -a nf_tables nft_chain_nat nft_redir nft_log nft_reject_inet nfnetlink_log`"

enum {
    NAMES_MAX = (1 << 15) - 1,
    RELAY_PORT = 61953, /* on the job's loopback, above the ports that the kernel hands out */
    RELAY_MARK = 1,     /* on the supervisor's own connections into the job */
    LOG_GROUP = 1,
};

/* FD is a NETLINK_NETFILTER socket in the job's namespace. RULES are those that allow or ask. */
int firewall_install(int fd, GPtrArray *rules);

/* Changes which connections reach the relay. Those that exist go on. The error is not described. */
int firewall_replace(int fd, GPtrArray *rules);
