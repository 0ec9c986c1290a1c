/*
 * A job's network: the supervisor's DNS and TCP relay, on a thread of their own.
 *
 * Each allowed name gets an address that stands for it. When the job connects there, the relay
 * resolves the name itself, judges the result, and splices. So no query leaves for a name that is
 * not allowed, and the job needs no proxy setting. Errors are described.
 */
#pragma once

#include <glib.h>

#include "ux/audit.h"
#include "ux/net.h"
#include "ux/scope.h"

struct net;

/* The sockets that must be made in the job's namespace: for each, the arguments of socket(2). */
enum net_socket {
    NET_ROUTES,
    NET_FIREWALL,
    NET_TCP_V4,
    NET_TCP_V6,
    NET_UDP_V4,
    NET_UDP_V6,
    NET_SOCKETS
};
extern const int net_sockets[NET_SOCKETS][3];

/* Checks OPTIONS and the user's proxy settings, and takes the ports to be published. */
int net_open(const struct ux_net_options *options, struct net **ret);

/* Adds a policy's RULES to those of the options. They and TRAIL are borrowed until net_stop(). */
int net_govern(struct net *net, GPtrArray *rules, struct ux_audit_writer *audit);

/*
 * A socket, or -1 if no rule asks. Each message from it is a destination to ask the user about;
 * each answer is `y` or `n`, then that destination.
 */
enum {
    NET_QUESTION_MAX = 300
};
int net_questions(const struct net *net);

/* The host's /etc/hosts without the names that the relay must resolve, or NULL if it has none. */
char *net_hosts(const struct net *net);

/* Sets up the job's namespace. Takes SOCKETS, of which one that could not be made is negative. */
int net_confine(struct net *net, int sockets[NET_SOCKETS]);

struct net_job {
    int agent; /* listens in the job for the ssh agent, or is -1. Taken */
    int (*make_socket)(void *context, int domain); /* for TCP, in the job's namespace */
    void *context;
    int terminal; /* the job's, to tell when it draws a full screen; or -1. Taken */
};

/* What the user should know of a refusal goes to ux_notify(), once. */
int net_start(struct net *net, const struct net_job *job);

/* Once the job has ended. Delivers what it sent, unless that stalls for PATIENCE microseconds. */
void net_stop(struct net *net, int64_t patience);

/* After net_stop(), if the job has failed: tells of the refusals that were kept quiet. */
void net_tell_quiet(const struct net *net);

/* After net_stop(): an array of struct ux_net_event, and how many more there were. */
GPtrArray *net_take_events(struct net *net, uint64_t *lost);

void net_close(struct net *net);
DEFINE_OWNED(net, net_close)
