/* The record of what a job tried, and telling the user of each refusal once. */
#include <string.h>

#include "net/internal.h"

/* A job decides how many there are. */
enum {
    EVENTS_MAX = 10000,
    TOLD_MAX = 100
};

struct ux_net_event *event_new(const char *kind, const char *name, unsigned port)
{
    struct ux_net_event event = {
        .time = g_get_real_time(), .kind = kind, .name = g_strdup(name), .port = port};
    return g_memdup2(&event, sizeof event);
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

/* Refusals have as much room again, so that allowed traffic cannot crowd them out. */
void event_record(struct net *net, struct ux_net_event *event)
{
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

    if (!event->port)
        return g_strdup(host);
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, event->port);
}

/* Takes KEY. Returns whether it is news, and there is room for it. */
static bool is_news(struct net *net, char *key)
{
    g_autofree char *held = key;

    if (g_hash_table_size(net->told) > TOLD_MAX ||
        !g_hash_table_add(net->told, g_steal_pointer(&held)))
        return false;
    if (g_hash_table_size(net->told) > TOLD_MAX)
        g_message("no more of the network is shown; --result lists it");
    return g_hash_table_size(net->told) <= TOLD_MAX;
}

bool event_was_refused(const struct net *net, const char *name)
{
    g_autofree char *key = g_strconcat("lookup ", name, NULL);
    return g_hash_table_contains(net->told, key);
}

void event_refuse(struct net *net, struct ux_net_event *event, const char *reason,
                  const char *remedy)
{
    g_autofree char *destination = event_destination(event);

    event->refusal = g_strdup(reason);
    if (is_news(net, g_strconcat(event->kind, " ", destination, NULL)))
        g_message("refused %s: %s%s%s", destination, reason, remedy ? "; " : "", remedy ?: "");
    event_record(net, event);
}

void event_judged(struct net *net, struct ux_net_event *event, enum verdict verdict,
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
        verdict == VERDICT_NO_RULE
            ? g_strdup("no rule has it")
            : g_strdup_printf("%s is %s address", event->address, kinds[kind]);

    event_refuse(net, event, reason, verdict == VERDICT_FORBIDDEN ? "nothing allows that" : remedy);
}

/* The job sees no more than a reset. */
void event_fail(struct net *net, struct ux_net_event *event, const char *reason)
{
    g_autofree char *destination = event_destination(event);

    event->failure = g_strdup(reason);
    if (is_news(net, g_strconcat("failure ", destination, NULL)))
        g_message("cannot reach %s: %s", destination, reason);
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
