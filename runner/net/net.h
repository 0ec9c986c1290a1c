/*
 * A job's network: the supervisor's name server and TCP relay, which share one thread.
 *
 * Each allowed name gets an address that stands for it. When the job connects to that address, the
 * relay resolves the name itself, judges the result, and splices the two connections. So no query
 * leaves for a name that is not allowed, and the job needs no proxy setting.
 *
 * The order of calls is net_open(), net_attach_policy(), net_confine(), net_start(), net_stop() and
 * net_close(), all from one thread. Errors are described.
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

/* Checks OPTIONS, and binds the host's ports that are to be published. */
int net_open(const struct ux_net_options *options, struct net **ret);

/*
 * Adds a policy's RULES to those of the options, and reads the user's proxy settings. RULES and
 * AUDIT are borrowed until net_stop().
 */
int net_attach_policy(struct net *net, GPtrArray *rules, struct ux_audit *audit);

/*
 * Returns a socket that NET owns, or -1 if no rule asks. Each message from it is a destination to
 * ask the user about. Send each answer as `y` or `n` followed by that destination.
 */
enum {
    NET_QUESTION_MAX = 300
};
int net_questions(const struct net *net);

/*
 * The text of the host's /etc/hosts without the names that the relay must resolve, for g_free().
 * NULL if there are no such names in it.
 */
char *net_hosts(const struct net *net);

/*
 * Sets up the job's namespace. Takes SOCKETS, where one that could not be made is a negative errno.
 */
int net_confine(struct net *net, int sockets[NET_SOCKETS]);

struct net_job {
    int agent; /* a socket that listens in the job for the ssh agent, or -1. Taken */
    int (*make_socket)(void *context, int domain); /* for TCP, in the job's namespace */
    void *context;
    int terminal; /* the job's terminal, to tell when it draws a full screen; or -1. Taken */
};

/* Starts the relay's thread. It tells the user of each refusal once, through ux_notify(). */
int net_start(struct net *net, const struct net_job *job);

/*
 * orders.c. While the relay runs, one thread at a time may call these. Each waits for the relay,
 * which first records what the job has tried so far.
 */

/* Adds a rule like that of --allow-net. No question is asked about what it covers. */
int net_allow(struct net *net, const char *destination);

/* The rules that net_allow() adds for TEXT, for the caller to release. Any thread may call it. */
int net_parse_allowance(const char *text, GPtrArray **ret);

/* Publishes a port as --publish does. */
int net_publish(struct net *net, const char *port);

/*
 * Gives the ports of its own loopback on which the job lately found nothing, and which do not lead
 * to the host's. The caller frees the array of unsigned.
 */
int net_list_closed_ports(struct net *net, GArray **ret);

/* Gives the destinations that a rule allows, as they are written in one. The caller frees them. */
int net_list_allowed(struct net *net, GPtrArray **ret);

/* Returns whether the options, the policy or net_allow() let the job reach DESTINATION unasked. */
int net_is_allowed(struct net *net, const char *destination);

/*
 * Stops the thread, once the job has ended. What the job sent is still delivered, unless that
 * stalls for PATIENCE microseconds.
 */
void net_stop(struct net *net, int64_t patience);

/* After net_stop(), if the job has failed: tells the user of the refusals that were quiet. */
void net_show_quiet_refusals(const struct net *net);

/*
 * After net_stop(): hands over the array of struct ux_net_event, sorted by time. *LOST is how many
 * more events there were.
 */
GPtrArray *net_take_events(struct net *net, uint64_t *lost);

void net_close(struct net *net);
DEFINE_OWNED(net, net_close)
