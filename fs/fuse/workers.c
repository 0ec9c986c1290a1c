/*
 * The pool of workers that answer requests. A single worker is fastest, since waking a second costs
 * more than most requests do. So there is one until it is stuck in a slow request, and then the
 * pool monitor spawns another. A worker exits when it finds no request while another worker is
 * listening.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "fuse/internal.h"

enum {
    SPIN_MICROSECONDS = 50, /* the next request usually comes before a thread could wake */
    STUCK_MILLISECONDS = 1,
    QUIET_TICKS = 20, /* after this many idle checks, the monitor sleeps until a request comes */
};

/* Waits for the next request and returns its size, or 0 if the session is over. */
static int listen_for(struct session *session, struct fuse_buf *request)
{
    struct pollfd fds[] = {{.fd = fuse_session_fd(session->fuse), .events = POLLIN},
                           {.fd = session->pool.stop, .events = POLLIN}};
    int64_t since = g_get_monotonic_time();

    for (;;) {
        if (g_get_monotonic_time() - since < SPIN_MICROSECONDS)
            sched_yield();
        else if (poll(fds, G_N_ELEMENTS(fds), -1) > 0 && !fds[0].revents)
            return 0;
        int r = fuse_session_receive_buf(session->fuse, request);
        if (r != -EAGAIN && r != -EINTR)
            return MAX(r, 0);
    }
}

/* Takes the next request. Returns false if this worker is no longer needed. */
static bool receive(struct session *session, struct fuse_buf *request)
{
    struct pool *pool = &session->pool;

    if (fuse_session_receive_buf(session->fuse, request) > 0)
        return true;
    if (atomic_exchange(&pool->listening, true))
        return false;
    if (listen_for(session, request) == 0) {
        eventfd_write(session->ended, 1);
        return false; /* `listening` stays set, so that the monitor spawns no replacement. */
    }
    pool->listening = false;
    return true;
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    struct session *session = worker->session;
    struct fuse_buf request = {0};

    view_set_guest(session->host != NULL);
    while (receive(session, &request)) {
        session->requests++;
        if (session->pool.monitor_sleeps && atomic_exchange(&session->pool.monitor_sleeps, false))
            eventfd_write(session->pool.wake_monitor, 1);
        view_lock(session->view);
        fuse_session_process_buf(session->fuse, &request);
        view_unlock(session->view);
    }
    free(request.mem);
    worker->done = true;
    return NULL;
}

static void join_worker(struct worker *worker)
{
    if (worker->thread)
        g_thread_join(g_steal_pointer(&worker->thread));
}

static void spawn_worker(struct session *session)
{
    for (size_t i = 0; i < WORKERS_MAX; i++) {
        struct worker *worker = &session->pool.slots[i];

        if (worker->thread && !worker->done)
            continue;
        join_worker(worker);
        *worker = (struct worker){.session = session};
        worker->thread = g_thread_try_new("worker", run_worker, worker, NULL);
        return;
    }
}

static void *run_monitor(void *context)
{
    struct session *session = context;
    struct pool *pool = &session->pool;
    struct pollfd fds[] = {{.fd = pool->stop, .events = POLLIN},
                           {.fd = pool->wake_monitor, .events = POLLIN}};
    uint64_t seen = UINT64_MAX;
    eventfd_t ignored;

    for (unsigned quiet = 0; !fds[0].revents; quiet++) {
        /* The flag is set before the count is read, so that no request can slip in between. */
        pool->monitor_sleeps = quiet >= QUIET_TICKS;
        if (session->requests != seen || !pool->listening) {
            if (session->requests == seen)
                spawn_worker(session);
            seen = session->requests;
            pool->monitor_sleeps = false;
            quiet = 0;
        }
        poll(fds, G_N_ELEMENTS(fds), quiet >= QUIET_TICKS ? -1 : STUCK_MILLISECONDS);
        if (fds[1].revents)
            eventfd_read(pool->wake_monitor, &ignored);
    }
    return NULL;
}

int workers_start(struct session *session)
{
    struct pool *pool = &session->pool;
    AUTO_FD stop = TRY(SYS(eventfd(0, EFD_CLOEXEC)));

    pool->wake_monitor = TRY(SYS(eventfd(0, EFD_CLOEXEC)));
    pool->stop = fd_take(&stop);
    spawn_worker(session);
    pool->monitor = g_thread_new("pool monitor", run_monitor, session);
    return 0;
}

void workers_stop(struct session *session)
{
    struct pool *pool = &session->pool;

    if (!pool->monitor)
        return;
    eventfd_write(pool->stop, 1);
    g_thread_join(g_steal_pointer(&pool->monitor));
    for (size_t i = 0; i < WORKERS_MAX; i++)
        join_worker(&pool->slots[i]);
    close(pool->stop);
    close(pool->wake_monitor);
}
