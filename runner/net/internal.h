/*
 * The state of a job's network, and the calls between its files. From net_start() until net_stop(),
 * only the relay's thread uses any of this, so there is no lock.
 */
#pragma once

#include "net/firewall.h"
#include "net/inspector.h"
#include "net/net.h"
#include "systemd/systemd.h"
#include "ux/error.h"

/* A descriptor, and its registration in the event loop. Starts out as IO_SOURCE_NONE. */
struct io_source {
    int fd;
    sd_event_source *source;
    uint32_t events;
};

#define IO_SOURCE_NONE ((struct io_source){.fd = -1})

/* A socket that the relay watches for the whole run, and calls `ready` for when it is readable. */
struct listener {
    struct net *net;
    struct io_source io;
    void (*ready)(struct listener *listener);
    unsigned port; /* for a published port, the port in the job that it leads to; otherwise 0 */
};

/* The user's HTTP proxy. */
struct proxy {
    GArray *addresses; /* NULL if there is no proxy */
    unsigned port;
    char *credentials; /* in base64, or NULL */
    char **exceptions; /* the entries of NO_PROXY */
};

#define PIPES_POOLED 8

struct net {
    GPtrArray *allowed;   /* the rules of --allow-net */
    GPtrArray *all_rules; /* those rules, and then the policy's */
    GPtrArray *rules;     /* the subset of all_rules that allow or ask */
    struct ux_audit *audit;
    int questions, prompter; /* a socket pair: the relay's end (a listener owns it), the user's */
    GHashTable *answers;     /* destination -> enum answer */
    GPtrArray *widened;      /* the rules of net_allow(), which `allowed` owns */
    int orders;              /* the other threads' end of a socket pair, or -1; see orders.c */
    int firewall;            /* the socket of the firewall and of its log, which a listener owns */
    GArray *closed_ports;    /* see net_list_closed_ports(), the latest last */
    GPtrArray *listeners;
    struct proxy proxy;
    char *agent; /* the path of the user's ssh agent, or NULL */
    struct net_job job;
    bool has_v6;

    GThread *thread;
    sd_event *loop;
    int stop; /* an eventfd that tells the thread to finish */
    bool stopping;
    _Atomic int64_t patience; /* as given to net_stop() */

    GPtrArray *names;    /* the allowed names that the job has looked up */
    GHashTable *indexes; /* name -> its position there, from 1, with which its addresses end */
    char **search;       /* the domains that the job's resolver appends to names */
    struct resolver *resolver;
    GHashTable *connections, *dns_clients; /* sets, which close a member when it is removed */
    int pipes[PIPES_POOLED][2];            /* empty pipes, for reuse */
    unsigned pipe_count;
    long spare_fds;    /* how many more descriptors the relay may open */
    uint64_t progress; /* how many of the job's bytes have been passed on */

    GPtrArray *events;
    uint64_t lost;             /* how many events could not be recorded */
    GHashTable *refused_names; /* the set of names whose lookup was refused */
    GHashTable *shown;         /* the set of refusals and failures that have had a notice */
    GPtrArray *quiet;          /* notices that are shown only if the job fails */
    GPtrArray *deferred;       /* notices that wait while the job draws on the terminal */
};

/* relay.c: adds a listener, which takes FD. */
void relay_listen(struct net *net, int fd, void (*ready)(struct listener *), unsigned port);

/* ports.c: listens on the host for a port as --publish takes it. Errors are described. */
int ports_publish(struct net *net, const char *text);

/* Takes FD, which may be an error. */
int ports_open(struct net *net, int fd, const char *address, unsigned port,
               void (*ready)(struct listener *), unsigned job_port);

/* relay.c: has the running loop watch the listeners that were added since it began. */
int relay_watch_listeners(struct net *net);

/* orders.c: opens `orders`, before the relay's thread starts. */
int orders_open(struct net *net);

/* hosts.c: adds to ADDRESSES those that /etc/hosts has for NAME, as text. */
void hosts_find(const char *name, GPtrArray *addresses);

/* io_source.c: sets the EVENTS for which the loop calls HANDLER. */
int io_source_set(struct net *net, struct io_source *io, uint32_t events,
                  sd_event_io_handler_t handler, void *context);
void io_source_close(struct io_source *io);

/* hostname.c. The results are for g_free(). */
char *hostname_normalize(const char *name, size_t size); /* lower case, with no final dot */
char *hostname_with_port(const char *host, unsigned port);

/* event.c */
struct ux_net_event *event_new(enum ux_event_kind kind, const char *name, unsigned port);
void event_free(void *pointer);
char *event_destination(const struct ux_net_event *event); /* in the form that --allow-net takes */
struct ux_ruling event_ruling(const struct net *net, const struct ux_net_event *event);
void event_show_deferred(struct net *net);

/* Adds EVENT to the audit log while it is still in progress. The caller still owns it. */
void event_note(struct net *net, struct ux_net_event *event, struct ux_ruling ruling);

/* Takes a finished EVENT, for the audit log and for the run's result. */
void event_record(struct net *net, struct ux_net_event *event);

/* Takes EVENT, and records it as refused. The user gets a notice unless REMEDY is NULL. */
void event_refuse(struct net *net, struct ux_net_event *event, struct ux_ruling ruling,
                  const char *remedy);

/* As event_refuse(), with the ruling and the remedy that fit ADMISSION and an address of KIND. */
void event_refuse_for(struct net *net, struct ux_net_event *event, enum admission admission,
                      enum address_kind kind);

/* Takes EVENT, and records that it was allowed but did not work. */
void event_fail(struct net *net, struct ux_net_event *event, const char *reason);

/* nameserver.c */
void nameserver_on_datagram(struct listener *listener);
void nameserver_add_client(struct net *net, int fd); /* takes FD, a TCP connection to port 53 */
void nameserver_close_client(void *pointer);

/* The name for which the job was given ADDRESS, or NULL if ADDRESS stands for no name. */
const char *nameserver_name_at(const struct net *net, struct address address);

/* packets.c: receives the firewall's reports of the packets that it rejected. */
int packets_subscribe(int fd);
void packets_read(struct listener *listener);

/* resolver.c. ADDRESSES has struct address, and is borrowed. FAILURE is NULL on success. */
typedef void resolver_done(void *context, GArray *addresses, const char *failure);

/* Resolves NAME on the host. Unless this fails, it calls DONE, perhaps before it returns. */
int resolver_ask(struct net *net, const char *name, resolver_done *done, void *context);
void resolver_cancel(struct net *net, const char *name, void *context);
void resolver_close(struct net *net);

/* Resolves NAME on the calling thread. The caller owns the array, which is empty on failure. */
GArray *resolver_wait(const char *name, const char **failure);

/* proxy.c */
int proxy_read(struct proxy *proxy); /* from the environment. Errors are described */
void proxy_clear(struct proxy *proxy);
bool proxy_serves(const struct proxy *proxy, const char *host, unsigned port);
char *proxy_request(const struct proxy *proxy, const char *destination); /* a CONNECT request */

/* dial.c: tries several targets in turn, until one accepts the connection. */
struct dial_target {
    struct address address;
    unsigned port;
    bool in_job; /* the address is in the job's network namespace, and not the host's */
};

struct dial {
    struct net *net;
    GArray *targets;
    char *proxy_request; /* if the targets are a proxy's, the request that it must grant; or NULL */
    /* Takes FD, and may free the dial. If FD is negative, FAILURE says why. */
    void (*done)(void *context, int fd, const struct dial_target *target, const char *failure);
    void *context;

    unsigned next;
    int error;
    struct io_source io;
    sd_event_source *timer;
    GString *answer; /* as much of the proxy's response as has come */
};

void dial_begin(struct dial *dial);
void dial_clear(struct dial *dial);

/* flow.c: one direction of a connection. Starts out zeroed. */
struct flow {
    struct inspector *inspector; /* may be NULL */
    uint64_t cleared; /* bytes that the inspector has passed, and that are not yet read */
    int pipe[2];      /* valid only while `buffered` is not 0 */
    size_t buffered;  /* bytes in the pipe */
    uint64_t total;
    bool ended, broken;
    bool source_failed; /* a read failed, so that socket cannot be written to either */
};

/* Moves as many bytes as it can without waiting. A refusal by the inspector breaks the flow. */
void flow_pump(struct net *net, struct flow *flow, int from, int to);
void flow_clear(struct net *net, struct flow *flow);
void flow_close_pipes(struct net *net);

/* connection.c */
struct connection {
    struct net *net;
    struct ux_net_event *event; /* NULL once it has been recorded */
    struct io_source job, remote;
    struct flow sent, received; /* by the job */
    struct inspector inspector;
    struct dial dial;
    bool inward;           /* it came in through a published port */
    struct address wanted; /* the address that the job connected to */
    bool is_paused;        /* it waits for the user's answer */
};

/* Takes FD, an accepted socket, and EVENT. Returns NULL if the relay is out of descriptors. */
struct connection *connection_begin(struct net *net, int fd, struct ux_net_event *event);

/* Starts or goes on relaying between the two sockets. Frees the connection if it has ended. */
void connection_relay(struct connection *connection);

/* These three record why the connection ends, and free it. */
void connection_fail(struct connection *connection, const char *reason);
void connection_refuse(struct connection *connection, enum admission admission,
                       enum address_kind kind);
void connection_decline(struct connection *connection); /* the user did not approve it */

void connection_close(void *pointer); /* the destructor for net->connections */

/* route.c: the `ready` functions of listeners. */
void route_from_job(struct listener *listener);
void route_to_agent(struct listener *listener);
void route_to_job(struct listener *listener);
void route_receive_answer(struct listener *listener);
