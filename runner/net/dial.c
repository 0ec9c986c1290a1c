/* Makes the outgoing half of a connection, directly or through the user's proxy. */
#include <string.h>

#include "net/internal.h"

enum {
    PATIENCE_MICROSECONDS = 2 * G_USEC_PER_SEC, /* for each target but the last */
    ANSWER_MAX = 16384
};

static const struct dial_target *current(const struct dial *dial)
{
    return &g_array_index(dial->targets, struct dial_target, dial->next - 1);
}

static void stop_timer(struct dial *dial)
{
    g_clear_pointer(&dial->timer, systemd_api.event_source_disable_unref);
}

/* The callback may free DIAL. */
static void succeed(struct dial *dial)
{
    int fd = fd_take(&dial->io.fd);

    io_source_close(&dial->io);
    dial->done(dial->context, fd, current(dial), NULL);
}

static void fail(struct dial *dial, const char *reason)
{
    g_autofree char *whole =
        g_strconcat(dial->proxy_request ? "through the proxy: " : "", reason, NULL);
    dial->done(dial->context, -1, NULL, whole);
}

/* Reads a byte at a time, since whatever follows the proxy's response belongs to the job. */
static void read_proxy_answer(struct dial *dial)
{
    GString *answer = dial->answer;
    char byte;

    while (!g_str_has_suffix(answer->str, "\n\r\n") && !g_str_has_suffix(answer->str, "\n\n")) {
        ssize_t got = SYS(recv(dial->io.fd, &byte, 1, 0));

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

static int send_proxy_request(struct dial *dial)
{
    size_t size = strlen(dial->proxy_request);

    if ((size_t)TRY(SYS(send(dial->io.fd, dial->proxy_request, size, 0))) != size)
        return -EMSGSIZE;
    TRY(io_source_set(dial->net, &dial->io, EPOLLIN, on_ready, dial));
    dial->answer = g_string_new(NULL);
    return 0;
}

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct dial *dial = context;
    int error = 0;

    stop_timer(dial);
    if (dial->answer) {
        read_proxy_answer(dial);
        return 0;
    }
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    dial->error = error ? -error : dial->proxy_request ? send_proxy_request(dial) : 0;
    if (dial->error < 0)
        dial_begin(dial);
    else if (!dial->proxy_request)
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

static int try_target(struct dial *dial, const struct dial_target *target)
{
    union endpoint endpoint = address_endpoint_of(target->address, target->port);
    const struct net_job *job = &dial->net->job;
    int domain = endpoint.any.sa_family;
    int fd = dial->io.fd =
        TRY(target->in_job ? job->make_socket(job->context, domain)
                           : SYS(socket(domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));

    if (target->in_job)
        TRY(SYS(setsockopt(fd, SOL_SOCKET, SO_MARK, &(int){RELAY_MARK}, sizeof(int))));
    int r = SYS(connect(fd, &endpoint.any, sizeof endpoint));

    TRY(r == -EINPROGRESS ? 0 : r);
    if (dial->next < dial->targets->len)
        TRY(systemd_api.event_add_time_relative(dial->net->loop, &dial->timer, CLOCK_MONOTONIC,
                                                PATIENCE_MICROSECONDS, 0, on_timeout, dial));
    return io_source_set(dial->net, &dial->io, EPOLLOUT, on_ready, dial);
}

/* Tries the remaining targets. It is called again whenever an attempt fails. */
void dial_begin(struct dial *dial)
{
    while (dial->next < dial->targets->len) {
        stop_timer(dial);
        io_source_close(&dial->io);
        dial->next++;
        int r = try_target(dial, current(dial));

        if (r >= 0)
            return;
        /* An immediate failure is usually a family with no route, so an earlier error wins. */
        dial->error = dial->error ?: r;
    }
    fail(dial, g_strerror(-dial->error));
}

void dial_clear(struct dial *dial)
{
    stop_timer(dial);
    io_source_close(&dial->io);
    g_array_unref(dial->targets);
    g_free(dial->proxy_request);
    if (dial->answer)
        g_string_free(dial->answer, true);
}
