/* The relay's thread and its event loop. */
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "net/internal.h"

enum {
    FDS_FOR_VIEW = 400, /* left free however many connections the job makes */
    FDS_MAX = 1 << 16,
    DRAIN_MICROSECONDS = 100000 /* for the last refusals to be recorded */
};

static int on_ready(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct listener *listener = context;

    listener->ready(listener);
    return 0;
}

int relay_watch_listeners(struct net *net)
{
    EACH (struct listener, listener, net->listeners)
        TRY(io_source_set(net, &listener->io, EPOLLIN, on_ready, listener));
    return 0;
}

static int on_stop(sd_event_source *source, int fd, uint32_t events, void *context)
{
    ((struct net *)context)->stopping = true;
    return systemd_api.event_source_set_enabled(source, SD_EVENT_OFF);
}

/*
 * Whether a listener is readable. With WAIT, this blocks until one is, or until the order to stop.
 * Without it, the job has ended, so published ports do not count.
 */
static bool has_traffic(struct net *net, bool wait)
{
    g_autofree struct pollfd *fds = g_new(struct pollfd, net->listeners->len + 1);
    unsigned count = 0;

    EACH (const struct listener, listener, net->listeners)
        if (wait || listener->ready != route_to_job)
            fds[count++] = (struct pollfd){.fd = listener->io.fd, .events = POLLIN};
    fds[count] = (struct pollfd){.fd = net->stop, .events = POLLIN};
    int ready = TEMP_FAILURE_RETRY(poll(fds, count + 1, wait ? -1 : 0));

    return ready > (fds[count].revents != 0);
}

/* Whether the last bytes that the job sent on a connection are still on their way. */
static gboolean is_sending(void *key, void *value, void *unused)
{
    const struct connection *connection = key;
    return !connection->sent.ended && !connection->is_paused;
}

/* Runs the loop after the job has ended, until nothing is left to deliver or that stalls. */
static int finish(struct net *net)
{
    const int64_t asked = net->patience, patience = MAX(asked, DRAIN_MICROSECONDS);
    int64_t since = g_get_monotonic_time();

    for (int64_t left = patience; left > 0; left = since + patience - g_get_monotonic_time()) {
        uint64_t before = net->progress;

        if (!has_traffic(net, false) &&
            !(asked && g_hash_table_find(net->connections, is_sending, NULL)))
            break;
        TRY(systemd_api.event_run(net->loop, left));
        if (net->progress != before && asked)
            since = g_get_monotonic_time();
    }
    return 0;
}

static int run_loop(struct net *net)
{
    TRY(systemd_api.event_new(&net->loop));
    TRY(systemd_api.event_add_io(net->loop, NULL, net->stop, EPOLLIN, on_stop, net));
    TRY(relay_watch_listeners(net));
    while (!net->stopping)
        TRY(systemd_api.event_run(net->loop, UINT64_MAX));
    return finish(net);
}

/* Raises this process's limit on descriptors. The job has started by now, so it is not affected. */
static long count_spare_fds(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, FDS_MAX));
    setrlimit(RLIMIT_NOFILE, &limit);
    return (long)MIN(limit.rlim_cur, FDS_MAX) - FDS_FOR_VIEW;
}

static void *run(void *context)
{
    struct net *net = context;
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL); /* splice() has no MSG_NOSIGNAL */
    if (!has_traffic(net, true))
        return NULL;
    net->spare_fds = count_spare_fds();
    int r = systemd_load();

    if (r == 0 && (r = run_loop(net)) < 0)
        ux_fail(r, "the relay stopped");
    if (r < 0)
        ux_warn("the job has no network from here on: %s", ux_error()->message);
    g_hash_table_remove_all(net->connections);
    g_hash_table_remove_all(net->dns_clients);
    g_ptr_array_set_size(net->listeners, 0);
    resolver_close(net);
    flow_close_pipes(net);
    g_clear_pointer(&net->loop, systemd_api.event_unref);
    return NULL;
}

void relay_listen(struct net *net, int fd, void (*ready)(struct listener *), unsigned port)
{
    g_ptr_array_add(net->listeners, NEW(listener, net, {.fd = fd}, ready, port));
}

int net_start(struct net *net, const struct net_job *job)
{
    net->job = *job;
    if (job->agent >= 0)
        relay_listen(net, job->agent, route_to_agent, 0);
    net->stop = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start the relay");
    net->thread = g_thread_new("relay", run, net);
    return 0;
}

void net_stop(struct net *net, int64_t patience)
{
    if (net->thread) {
        net->patience = patience;
        eventfd_write(net->stop, 1);
        g_thread_join(g_steal_pointer(&net->thread));
        fd_close(&net->job.terminal);
        event_show_deferred(net);
    }
    fd_close(&net->stop);
    g_ptr_array_set_size(net->listeners, 0);
}
