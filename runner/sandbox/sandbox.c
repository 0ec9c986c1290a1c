/* The supervisor's end of a sandbox. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "sandbox/internal.h"
#include "ux/loop.h"

enum {
    NAMESPACES =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET,
};

/* Receives init's next message. If that reports a failure, it becomes this thread's error. */
static int receive_message(struct sandbox *sandbox, struct message *message, int *fds, size_t count)
{
    if (ux_socket_receive(sandbox->channel, message, sizeof *message, fds, count) < 0)
        return ux_refuse(-ECHILD, "the job's init was killed");
    if (message->kind != MESSAGE_FAILED && message->kind != MESSAGE_EXEC_FAILED)
        return 0;
    *ux_error() = message->error;
    return message->error.code < 0 ? message->error.code : -EIO;
}

int sandbox_spawn(const struct sandbox_plan *plan, struct sandbox *ret)
{
    struct identity user = {geteuid(), getegid()};
    int pair[2];

    if (user.uid == 0)
        sandbox_share_pipes();
    TRY_AS(channel_open(pair), "cannot start the job");
    g_assert(ux_is_single_threaded()); /* init allocates, and never calls exec */
    struct sandbox sandbox = {namespace_fork(NAMESPACES), pair[0], -1, -1, -1, user.uid != 0};

    if (sandbox.init == 0)
        init_run(plan, user, pair[1]);
    close(pair[1]);
    if (sandbox.init < 0) {
        sandbox_close(&sandbox);
        return namespace_explain(ux_fail(sandbox.init, "cannot make the job's namespaces"));
    }
    *ret = sandbox;
    return 0;
}

/* Init sends only the descriptors that it has. The bits of its message's value say which. */
static int receive(struct sandbox *sandbox, int *fds, size_t count)
{
    int came[UX_SOCKET_FDS];
    struct message message;

    TRY(receive_message(sandbox, &message, came, count));
    for (size_t i = 0, next = 0; i < count; i++)
        fds[i] = message.value & 1 << i ? came[next++] : -EAFNOSUPPORT;
    return 0;
}

int sandbox_mount(struct sandbox *sandbox, const struct sandbox_plan *plan, int *sockets)
{
    int fds[UX_SOCKET_FDS] = {0};

    TRY(namespace_map_outer(sandbox->init, (struct identity){geteuid(), getegid()}));
    TRY_AS(channel_send(sandbox->channel, MESSAGE_MAPPED, 0), "cannot reach the job's init");
    TRY(receive(sandbox, fds, 1 + plan->socket_count));
    for (size_t i = 0; i < plan->socket_count; i++)
        sockets[i] = fds[1 + i];
    return fds[0] < 0 ? ux_fail(-EMFILE, "cannot receive the job's view") : fds[0];
}

int sandbox_await(struct sandbox *sandbox, struct sandbox_handles *ret)
{
    int fds[READY_FDS];

    TRY(receive(sandbox, fds, READY_FDS));
    sandbox->socket_factory = fds[READY_SOCKET_FACTORY];
    sandbox->findings = fds[READY_FINDINGS];
    sandbox->spawner = fds[READY_SPAWNER];
    *ret = (struct sandbox_handles){MAX(fds[READY_MASTER], -1), MAX(fds[READY_AGENT], -1),
                                    MAX(fds[READY_REQUESTS], -1), MAX(fds[READY_PROCESSES], -1),
                                    MAX(fds[READY_ANNOUNCER], -1)};
    /* From here on the loop uses the channel, and must not wait for an init that is stuck. */
    return TRY_AS(SYS(fcntl(sandbox->channel, F_SETFL, O_NONBLOCK)), "cannot start the job");
}

void sandbox_release(struct sandbox *sandbox, bool foreground)
{
    channel_send(sandbox->channel, MESSAGE_RELEASE, foreground);
}

void sandbox_signal(struct sandbox *sandbox, int signal)
{
    channel_send(sandbox->channel, MESSAGE_SIGNAL, signal);
}

void sandbox_stop(struct sandbox *sandbox)
{
    channel_send(sandbox->channel, MESSAGE_STOP, 0);
}

int sandbox_make_socket(const struct sandbox *sandbox, int domain)
{
    int r, fd;

    if (ux_socket_send(sandbox->socket_factory, &domain, sizeof domain, NULL, 0) < 0 ||
        ux_socket_receive(sandbox->socket_factory, &r, sizeof r, &fd, 1) < 0)
        return -ECONNREFUSED; /* the job is over */
    return fd >= 0 ? fd : r < 0 ? r : -EMFILE;
}

struct sandbox_news sandbox_receive_news(struct sandbox *sandbox)
{
    struct message message = {0};
    int r = receive_message(sandbox, &message, NULL, 0);

    if (message.kind == MESSAGE_NEWS)
        return message.news;
    return (struct sandbox_news){.status = r < 0 ? r : message.value,
                                 .exec_failed = message.kind == MESSAGE_EXEC_FAILED};
}

void sandbox_kill(struct sandbox *sandbox)
{
    kill(sandbox->init, SIGKILL);
}

void sandbox_finish(struct sandbox *sandbox)
{
    TEMP_FAILURE_RETRY(waitpid(sandbox->init, NULL, 0));
}

void sandbox_close(struct sandbox *sandbox)
{
    fd_close(&sandbox->channel);
    fd_close(&sandbox->socket_factory);
    fd_close(&sandbox->findings);
    fd_close(&sandbox->spawner);
}
