/*
 * The threads that answer requests. One is fastest, since waking a second costs more than most
 * requests do. So there is one until it is stuck in a slow request. Then the foreman starts
 * another, and whichever next finds nothing to do while the other is listening ends.
 */
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "fuse/internal.h"
#include "ux/error.h"
#include "ux/scope.h"

enum {
    SPIN_MICROSECONDS = 50, /* the next request usually comes sooner than a sleeper could wake */
    STUCK_MILLISECONDS = 1,
    QUIET_TICKS = 20, /* after which the foreman dozes */
};

/* The size of the next request, or 0 if there will be none. */
static int listen_for(struct session *session, struct fuse_buf *request)
{
    struct pollfd fds[] = {{.fd = fuse_session_fd(session->fuse), .events = POLLIN},
                           {.fd = session->servers.stop, .events = POLLIN}};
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

/* False if this server is not needed any more. */
static bool receive(struct session *session, struct fuse_buf *request)
{
    struct servers *servers = &session->servers;

    if (fuse_session_receive_buf(session->fuse, request) > 0)
        return true;
    if (atomic_exchange(&servers->listening, true))
        return false;
    if (listen_for(session, request) == 0) {
        eventfd_write(session->ended, 1);
        return false; /* still listening, to all appearances, so that no other takes its place */
    }
    servers->listening = false;
    return true;
}

static void *serve(void *context)
{
    struct server *server = context;
    struct session *session = server->session;
    struct fuse_buf request = {0};

    while (receive(session, &request)) {
        session->requests++;
        if (session->servers.dozing && atomic_exchange(&session->servers.dozing, false))
            eventfd_write(session->servers.rouse, 1);
        view_lock(session->view);
        fuse_session_process_buf(session->fuse, &request);
        view_unlock(session->view);
    }
    free(request.mem);
    server->done = true;
    return NULL;
}

static void dismiss(struct server *server)
{
    if (server->thread)
        g_thread_join(g_steal_pointer(&server->thread));
}

static void hire(struct session *session)
{
    for (size_t i = 0; i < SERVERS_MAX; i++) {
        struct server *server = &session->servers.slots[i];

        if (server->thread && !server->done)
            continue;
        dismiss(server);
        *server = (struct server){.session = session};
        server->thread = g_thread_try_new("server", serve, server, NULL);
        return;
    }
}

static void *oversee(void *context)
{
    struct session *session = context;
    struct servers *servers = &session->servers;
    struct pollfd fds[] = {{.fd = servers->stop, .events = POLLIN},
                           {.fd = servers->rouse, .events = POLLIN}};
    uint64_t seen = UINT64_MAX;
    eventfd_t ignored;

    for (unsigned quiet = 0; !fds[0].revents; quiet++) {
        /* It is said before the count is read, so that no request can slip in between. */
        servers->dozing = quiet >= QUIET_TICKS;
        if (session->requests != seen || !servers->listening) {
            if (session->requests == seen)
                hire(session);
            seen = session->requests;
            servers->dozing = false;
            quiet = 0;
        }
        poll(fds, G_N_ELEMENTS(fds), quiet >= QUIET_TICKS ? -1 : STUCK_MILLISECONDS);
        if (fds[1].revents)
            eventfd_read(servers->rouse, &ignored);
    }
    return NULL;
}

int workers_start(struct session *session)
{
    struct servers *servers = &session->servers;
    AUTO_FD stop = TRY(SYS(eventfd(0, EFD_CLOEXEC)));

    servers->rouse = TRY(SYS(eventfd(0, EFD_CLOEXEC)));
    servers->stop = fd_take(&stop);
    hire(session);
    servers->foreman = g_thread_new("foreman", oversee, session);
    return 0;
}

void workers_stop(struct session *session)
{
    struct servers *servers = &session->servers;

    if (!servers->foreman)
        return;
    eventfd_write(servers->stop, 1);
    g_thread_join(g_steal_pointer(&servers->foreman));
    for (size_t i = 0; i < SERVERS_MAX; i++)
        dismiss(&servers->slots[i]);
    close(servers->stop);
    close(servers->rouse);
}
