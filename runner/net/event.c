/* Records what a job tried on the network, and tells the user of each refusal once. */

#include <termios.h>

#include "net/internal.h"

/* The job decides how many events there are, so both are bounded. */
enum {
    EVENTS_MAX = 10000,
    SHOWN_MAX = 100
};

struct ux_net_event *event_new(enum ux_event_kind kind, const char *name, unsigned port)
{
    return NEW(ux_net_event, .time = g_get_real_time(), .kind = kind, .name = g_strdup(name),
               .port = port);
}

void event_free(void *pointer)
{
    struct ux_net_event *event = pointer;

    g_free(event->name);
    g_free(event->address);
    g_free(event->refusal);
    g_free(event->failure);
    g_free(event->method);
    g_free(event->path);
    g_free(event);
}

void event_note(struct net *net, struct ux_net_event *event, struct ux_ruling ruling)
{
    g_autofree char *destination = event_destination(event);
    g_autofree char *request = event->kind == UX_EVENT_REQUEST
                                   ? g_strdup_printf("%s %s", event->method, event->path)
                                   : NULL;
    const char *address = event->name ? event->address : NULL;
    const char *detail = request ?: event->failure;
    const bool is_continuation = event->is_noted && !ux_refuses(ruling.verdict);

    ux_audit_note(net->audit, &(struct ux_event){event->kind, destination, detail ?: address,
                                                 ruling, event->sent, event->received,
                                                 is_continuation, .is_quiet = true});
    event->is_noted = true;
}

/* Refusals have a higher limit, so that allowed traffic cannot crowd them out. */
void event_record(struct net *net, struct ux_net_event *event)
{
    if (!event->refusal)
        event_note(net, event, (struct ux_ruling){UX_ALLOW});
    if (net->events->len < (event->refusal ? 2 * EVENTS_MAX : EVENTS_MAX)) {
        g_ptr_array_add(net->events, event);
    } else {
        net->lost++;
        event_free(event);
    }
}

char *event_destination(const struct ux_net_event *event)
{
    const char *host = event->name ?: event->address ?: "";

    return event->port ? hostname_with_port(host, event->port) : g_strdup(host);
}

/* Whether this is the first notice of WHAT for DESTINATION, and the limit is not yet reached. */
static bool should_show(struct net *net, const char *what, const char *destination)
{
    g_autofree char *key = g_strconcat(what, " ", destination, NULL);

    if (g_hash_table_size(net->shown) > SHOWN_MAX ||
        !g_hash_table_add(net->shown, g_steal_pointer(&key)))
        return false;
    if (g_hash_table_size(net->shown) > SHOWN_MAX)
        ux_notify("no more of the network is shown; --result lists it");
    return g_hash_table_size(net->shown) <= SHOWN_MAX;
}

void event_show_deferred(struct net *net)
{
    EACH (const char, line, net->deferred)
        ux_notify("%s", line);
    g_ptr_array_set_size(net->deferred, 0);
}

void net_show_quiet_refusals(const struct net *net)
{
    EACH (const char, line, net->quiet)
        ux_notify("%s", line);
}

/* The job is drawing its own screen while the terminal is in raw mode. */
static void show_unless_drawing(struct net *net)
{
    struct termios modes;

    if (tcgetattr(net->job.terminal, &modes) < 0 || modes.c_lflag & ICANON)
        event_show_deferred(net);
}

/* Takes LINE. Only the notice of a violation may spoil the job's screen. */
static void show_refusal(struct net *net, struct ux_ruling ruling, char *line)
{
    g_ptr_array_add(ruling.manner == UX_QUIETLY ? net->quiet : net->deferred, line);
    if (ruling.verdict == UX_BLOCK)
        show_unless_drawing(net);
    else
        event_show_deferred(net);
}

void event_refuse(struct net *net, struct ux_net_event *event, struct ux_ruling ruling,
                  const char *remedy)
{
    g_autofree char *destination = event_destination(event);

    event->refusal = g_strdup(ruling.reason);
    if (remedy && should_show(net, ux_event_names[event->kind], destination))
        show_refusal(net, ruling,
                     g_strdup_printf("refused %s: %s%s%s", destination, ruling.reason,
                                     *remedy ? "; " : "", remedy));
    event_note(net, event, ruling);
    event_record(net, event);
}

struct ux_ruling event_ruling(const struct net *net, const struct ux_net_event *event)
{
    struct address address;
    bool has_address = event->address && address_parse(event->address, &address);

    return destinations_ruling(net->all_rules, event->name, has_address ? &address : NULL,
                               event->port);
}

void event_refuse_for(struct net *net, struct ux_net_event *event, enum admission admission,
                      enum address_kind kind)
{
    static const char *const kinds[] = {
        [ADDRESS_PUBLIC] = "a public",         [ADDRESS_OWN] = "this host's own",
        [ADDRESS_PRIVATE] = "a private",       [ADDRESS_LOOPBACK] = "a loopback",
        [ADDRESS_LINK_LOCAL] = "a link-local", [ADDRESS_METADATA] = "a cloud's metadata",
    };
    g_autofree char *destination = event_destination(event);
    g_autofree char *quoted =
        *destination == '[' ? g_shell_quote(destination) : g_strdup(destination);
    g_autofree char *remedy = g_strconcat("--allow-net ", quoted, " would allow it", NULL);
    g_autofree char *reason =
        admission == ADMISSION_NO_RULE
            ? g_strdup(NO_RULE_REASON)
            : g_strdup_printf("%s is %s address", event->address, kinds[kind]);
    struct ux_ruling ruling = event_ruling(net, event);

    if (ux_refuses(ruling.verdict) && ruling.cause != UX_CAUSE_DEFAULT)
        event_refuse(net, event, ruling, ruling.manner == UX_QUIETLY ? remedy : "");
    else
        event_refuse(net, event, destinations_refusal(net->all_rules, reason),
                     admission == ADMISSION_FORBIDDEN ? "nothing allows that" : remedy);
}

/* The user is told the reason, because the job sees only a reset. */
void event_fail(struct net *net, struct ux_net_event *event, const char *reason)
{
    g_autofree char *destination = event_destination(event);

    event->failure = g_strdup(reason);
    if (should_show(net, "failure", destination)) {
        g_ptr_array_add(net->deferred, g_strdup_printf("cannot reach %s: %s", destination, reason));
        show_unless_drawing(net);
    }
    event_record(net, event);
}

static int compare_times(const void *a, const void *b)
{
    int64_t first = (*(struct ux_net_event *const *)a)->time,
            second = (*(struct ux_net_event *const *)b)->time;
    return (first > second) - (first < second);
}

GPtrArray *net_take_events(struct net *net, uint64_t *lost)
{
    *lost = net->lost;
    g_ptr_array_sort(net->events, compare_times);
    return g_steal_pointer(&net->events);
}
