/* Private to runner/net. Between net_start() and net_stop(), all of it is the relay thread's. */
#pragma once

#include "net/firewall.h"
#include "net/inspect.h"
#include "net/net.h"
#include "systemd/systemd.h"
#include "ux/error.h"

/* A descriptor in the loop. Starts out as WIRE_NONE. */
struct wire {
    int fd;
    sd_event_source *source;
    uint32_t events;
};

#define WIRE_NONE ((struct wire){.fd = -1})

struct listener {
    struct net *net;
    struct wire wire;
    void (*ready)(struct listener *listener);
    unsigned port; /* the job's, if it is published */
};

struct proxy {
    GArray *addresses; /* NULL if there is no proxy */
    unsigned port;
    char *credentials; /* in base64, or NULL */
    char **exceptions;
};

struct net {
    GPtrArray *allowed;           /* the options' rules */
    GPtrArray *all_rules, *rules; /* with the policy's; and those of them that allow or ask */
    struct ux_audit_writer *audit;
    int questions, asker; /* the two ends of a socket. The first is a listener's */
    GHashTable *answers;  /* by destination */
    GPtrArray *listeners;
    struct proxy proxy;
    char *agent; /* the path of the user's ssh agent, or NULL */
    struct net_job job;
    bool has_v6;

    GThread *thread;
    sd_event *loop;
    int stop;
    bool stopping;
    int64_t patience;

    GPtrArray *names;    /* each at the index that its addresses end with */
    GHashTable *indexes; /* name -> that index */
    char **search;       /* the domains that the job's resolver appends to names */
    struct resolver *resolver;
    GHashTable *connections, *askers; /* sets of those that are open */
    GArray *pipes;                    /* empty ones, to be used again */
    long spare_fds;
    uint64_t progress; /* bytes of the job's that were passed on */

    GPtrArray *events;
    uint64_t lost;
    GHashTable *refused_names; /* the set of names whose lookup was refused */
    GHashTable *told;          /* the set of what the user has been told of */
    GPtrArray *quiet;          /* lines that are told only if the job fails */
    GPtrArray *untold;         /* lines that wait for the job to end */
};

/* relay.c */
void relay_listen(struct net *net, int fd, void (*ready)(struct listener *), unsigned port);
int wire_set(struct net *net, struct wire *wire, uint32_t events, sd_event_io_handler_t handler,
             void *context);
void wire_close(struct wire *wire);

/* events.c. An event is taken. The user is told of a refusal unless its REMEDY is NULL. */
struct ux_net_event *event_new(enum ux_event_kind kind, const char *name, unsigned port);
void event_free(void *pointer);
void event_tell_rest(struct net *net);
void event_record(struct net *net, struct ux_net_event *event);
void event_note(struct net *net, struct ux_net_event *event); /* in the trail only. It is lent */
void event_refuse(struct net *net, struct ux_net_event *event, struct ux_ruling ruling,
                  const char *remedy);
struct ux_ruling event_ruling(const struct net *net, const struct ux_net_event *event);
void event_judged(struct net *net, struct ux_net_event *event, enum verdict verdict,
                  enum address_kind kind);
void event_fail(struct net *net, struct ux_net_event *event, const char *reason);
char *event_destination(const struct ux_net_event *event); /* as --allow-net takes it */

/* lookup.c: the job's DNS server */
void lookup_datagram(struct listener *listener);
void lookup_stream(struct net *net, int fd); /* takes it */
void lookup_close(void *pointer);
const char *lookup_name_at(const struct net *net, struct address address); /* or NULL */

/* packets.c: what the firewall rejected */
int packets_subscribe(int fd);
void packets_read(struct listener *listener);

/* resolver.c: the host's resolver. ADDRESSES are of struct address, and are lent. */
typedef void resolver_done(void *context, GArray *addresses, const char *failure);
int resolver_ask(struct net *net, const char *name, resolver_done *done, void *context);
void resolver_cancel(struct net *net, const char *name, void *context);
void resolver_close(struct net *net);
GArray *resolver_wait(const char *name, const char **failure);

/* proxy.c */
int proxy_read(struct proxy *proxy);
void proxy_clear(struct proxy *proxy);
bool proxy_serves(const struct proxy *proxy, const char *host, unsigned port);
char *proxy_request(const struct proxy *proxy, const char *destination);

/* dial.c: connects to the first of several places that answers. */
struct place {
    struct address address;
    unsigned port;
    bool in_job;
};

struct dial {
    struct net *net;
    GArray *places;
    char *greeting; /* for a proxy, which must agree; or NULL */
    /* FD is taken. If it is negative, FAILURE says why. */
    void (*done)(void *context, int fd, const struct place *place, const char *failure);
    void *context;

    unsigned next;
    int error;
    struct wire wire;
    sd_event_source *timer;
    GString *answer;
};

void dial_begin(struct dial *dial);
void dial_clear(struct dial *dial);

/* flow.c: one direction of a connection. Starts out zeroed. */
struct flow {
    struct inspector *inspector; /* may be NULL */
    uint64_t cleared;            /* bytes that it has let pass, and that are not yet read */
    int pipe[2];                 /* only while `held` is not 0 */
    size_t held;
    uint64_t total;
    bool ended, broken;
    bool source_failed; /* it broke on reading, so its source takes nothing more either */
};

/* Moves what it can. It breaks if the inspector refuses. */
void flow_pump(struct net *net, struct flow *flow, int from, int to);
void flow_clear(struct net *net, struct flow *flow);
void flow_close_pipes(struct net *net);

/* connection.c. After a failure or a refusal, it is gone. */
struct connection {
    struct net *net;
    struct ux_net_event *event; /* until it is recorded */
    struct wire job, far;
    struct flow sent, received;
    struct inspector inspector;
    struct dial dial;
    bool inward;           /* the far side began it */
    struct address wanted; /* by the job */
    bool is_paused;        /* until the user answers */
};

struct connection *connection_begin(struct net *net, int fd, struct ux_net_event *event,
                                    bool inward);
void connection_relay(struct connection *connection); /* once it has both sockets */
void connection_fail(struct connection *connection, const char *reason);
void connection_refuse(struct connection *connection, enum verdict verdict, enum address_kind kind);
void connection_decline(struct connection *connection); /* the user did not approve it */
bool connection_owes(const void *connection); /* the job's last bytes are still on their way */
void connection_close(void *pointer);

/* ask.c. Unless it passes, the connection is paused, or gone. */
bool ask_passes(struct connection *connection);
void ask_hear(struct listener *listener);

/* route.c. The first judges a connection of the job's, from the start; the others accept one. */
void route(struct connection *connection);
void route_from_job(struct listener *listener);
void route_to_agent(struct listener *listener);
void route_to_job(struct listener *listener);
