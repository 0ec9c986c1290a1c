/* Splices bytes from one socket to another. A flow has a pipe only while bytes are in transit. */
#include <fcntl.h>
#include <string.h>

#include "net/internal.h"

enum {
    PIPE_BYTES = 1 << 20,
    PEEK_BYTES = 16384
};

static int take_pipe(struct net *net, int ends[2])
{
    if (net->pipe_count > 0) {
        memcpy(ends, net->pipes[--net->pipe_count], sizeof(int[2]));
        return 0;
    }
    TRY(net->spare_fds < 2 ? -EMFILE : SYS(pipe2(ends, O_CLOEXEC | O_NONBLOCK)));
    net->spare_fds -= 2;
    /* A user's pipes share an allowance, so only the first few are large. */
    if (g_hash_table_size(net->connections) <= PIPES_POOLED)
        fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    return 0;
}

static void drop_pipe(struct net *net, const int ends[2], bool empty)
{
    if (empty && net->pipe_count < PIPES_POOLED) {
        memcpy(net->pipes[net->pipe_count++], ends, sizeof(int[2]));
        return;
    }
    close(ends[0]);
    close(ends[1]);
    net->spare_fds += 2;
}

void flow_close_pipes(struct net *net)
{
    while (net->pipe_count > 0)
        drop_pipe(net, net->pipes[--net->pipe_count], false);
}

void flow_clear(struct net *net, struct flow *flow)
{
    if (flow->buffered > 0)
        drop_pipe(net, flow->pipe, false);
    flow->buffered = 0;
}

/* Has the inspector peek at what has come. Returns how many bytes may be read, or 0 at the end. */
static ssize_t inspect_some(struct flow *flow, int from)
{
    uint8_t peeked[PEEK_BYTES];

    if (flow->cleared == 0)
        flow->cleared = flow->inspector ? inspector_skip(flow->inspector) : INSPECT_ALL;
    if (flow->cleared == 0) {
        flow->cleared = TRY(SYS(recv(from, peeked, sizeof peeked, MSG_PEEK)));
        if (!inspector_feed(flow->inspector, peeked, flow->cleared))
            return -EACCES;
    }
    return (ssize_t)MIN(flow->cleared, PIPE_BYTES);
}

/* splice() never gets past a byte of urgent data, so that byte is copied as an ordinary one. */
static ssize_t fill_pipe(int from, int pipe, size_t most)
{
    ssize_t got = SYS(splice(from, NULL, pipe, NULL, most, SPLICE_F_NONBLOCK));
    char byte;

    if ((got != 0 && got != -EAGAIN) || sockatmark(from) != 1)
        return got;
    return TRY(SYS(recv(from, &byte, 1, 0))) ? SYS(write(pipe, &byte, 1)) : 0;
}

static ssize_t fill(struct net *net, struct flow *flow, int from)
{
    ssize_t most = inspect_some(flow, from);

    if (most <= 0)
        return most;
    TRY(take_pipe(net, flow->pipe));
    ssize_t got = fill_pipe(from, flow->pipe[1], most);

    if (got <= 0) {
        drop_pipe(net, flow->pipe, true);
        return got;
    }
    flow->buffered = got;
    flow->cleared -= got;
    return got;
}

static ssize_t drain(struct net *net, struct flow *flow, int to)
{
    ssize_t put =
        TRY(SYS(splice(flow->pipe[0], NULL, to, NULL, flow->buffered, SPLICE_F_NONBLOCK)));

    flow->buffered -= put;
    flow->total += put;
    if (flow->buffered == 0)
        drop_pipe(net, flow->pipe, true);
    return put;
}

void flow_pump(struct net *net, struct flow *flow, int from, int to)
{
    ssize_t r = flow->buffered > 0 ? 1 : fill(net, flow, from);

    flow->source_failed = r < 0 && r != -EAGAIN;
    if (r > 0)
        r = drain(net, flow, to);
    if (r > 0 || r == -EAGAIN)
        return;
    flow_clear(net, flow);
    flow->ended = true;
    flow->broken = r < 0;
    if (r == 0)
        shutdown(to, SHUT_WR);
}
