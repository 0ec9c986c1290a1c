/* Making the far side of a connection. */
#include <string.h>

#include "net/internal.h"

enum {
    PATIENCE_MICROSECONDS = 2 * G_USEC_PER_SEC, /* for each place but the last */
    ANSWER_MAX = 16384
};

static const struct place *current(const struct dial *dial)
{
    return &g_array_index(dial->places, struct place, dial->next - 1);
}

static void stop_timer(struct dial *dial)
{
    if (dial->timer)
        sd.event_source_disable_unref(g_steal_pointer(&dial->timer));
}

/* The callback may free DIAL. */
static void succeed(struct dial *dial)
{
    int fd = fd_take(&dial->wire.fd);

    wire_close(&dial->wire);
    dial->done(dial->context, fd, current(dial), NULL);
}

static void fail(struct dial *dial, const char *reason)
{
    g_autofree char *whole = g_strconcat(dial->greeting ? "through the proxy: " : "", reason, NULL);
    dial->done(dial->context, -1, NULL, whole);
}

/* A byte at a time, since what follows the proxy's answer is the server's. */
static void hear_proxy(struct dial *dial)
{
    GString *answer = dial->answer;
    char byte;

    while (!g_str_has_suffix(answer->str, "\n\r\n") && !g_str_has_suffix(answer->str, "\n\n")) {
        ssize_t got = SYS(recv(dial->wire.fd, &byte, 1, 0));

        if (got == -EAGAIN)
            return;
        if (got <= 0 || !byte || answer->len == ANSWER_MAX) {
            fail(dial, "it gave no answer in HTTP");
            return;
        }
        g_string_append_c(answer, byte);
    }
    g_string_truncate(answer, MIN(strcspn(answer->str, "\r\n"), 100));
    if (g_pattern_match_simple("HTTP/1.? 2??*", answer->str))
        succeed(dial);
    else
        fail(dial, answer->str);
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context);

static int greet_proxy(struct dial *dial)
{
    size_t size = strlen(dial->greeting);

    if ((size_t)TRY(SYS(send(dial->wire.fd, dial->greeting, size, 0))) != size)
        return -EMSGSIZE;
    TRY(wire_set(dial->net, &dial->wire, EPOLLIN, on_ready, dial));
    dial->answer = g_string_new(NULL);
    return 0;
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct dial *dial = context;
    int error = 0;

    stop_timer(dial);
    if (dial->answer) {
        hear_proxy(dial);
        return 0;
    }
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    dial->error = error ? -error : dial->greeting ? greet_proxy(dial) : 0;
    if (dial->error < 0)
        dial_begin(dial);
    else if (!dial->greeting)
        succeed(dial);
    return 0;
}

static int on_timeout(sd_event_source *source, uint64_t now, void *context)
{
    struct dial *dial = context;

    dial->error = -ETIMEDOUT;
    dial_begin(dial);
    return 0;
}

static int try_place(struct dial *dial, const struct place *place)
{
    union endpoint endpoint = address_endpoint_of(place->address, place->port);
    const struct net_job *job = &dial->net->job;
    int domain = endpoint.any.sa_family;
    int fd = dial->wire.fd =
        TRY(place->in_job ? job->make_socket(job->context, domain)
                          : SYS(socket(domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));

    if (place->in_job)
        TRY(SYS(setsockopt(fd, SOL_SOCKET, SO_MARK, &(int){RELAY_MARK}, sizeof(int))));
    int r = SYS(connect(fd, &endpoint.any, sizeof endpoint));

    TRY(r == -EINPROGRESS ? 0 : r);
    if (dial->next < dial->places->len)
        TRY(sd.event_add_time_relative(dial->net->loop, &dial->timer, CLOCK_MONOTONIC,
                                       PATIENCE_MICROSECONDS, 0, on_timeout, dial));
    return wire_set(dial->net, &dial->wire, EPOLLOUT, on_ready, dial);
}

/* Goes on with the next place. */
void dial_begin(struct dial *dial)
{
    while (dial->next < dial->places->len) {
        stop_timer(dial);
        wire_close(&dial->wire);
        dial->next++;
        int r = try_place(dial, current(dial));

        if (r >= 0)
            return;
        dial->error = dial->error ?: r; /* that one family has no route says the least */
    }
    fail(dial, g_strerror(-dial->error));
}

void dial_clear(struct dial *dial)
{
    stop_timer(dial);
    wire_close(&dial->wire);
    g_array_unref(dial->places);
    g_free(dial->greeting);
    if (dial->answer)
        g_string_free(dial->answer, true);
}
