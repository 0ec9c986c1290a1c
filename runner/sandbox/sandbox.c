/* The supervisor's side of a sandbox. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "sandbox/internal.h"

enum {
    NAMESPACES =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET,
};

/* Init's next message. One that tells of a failure is that error. */
static int hear(struct sandbox *sandbox, struct message *message, int *fds, size_t count)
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
        streams_share_pipes();
    TRY_AS(channel_open(pair), "cannot start the job");
    struct sandbox sandbox = {namespace_fork(NAMESPACES), pair[0], -1, -1, user.uid != 0};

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

    TRY(hear(sandbox, &message, came, count));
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
    sandbox->maker = fds[READY_MAKER];
    sandbox->findings = fds[READY_FINDINGS];
    *ret = (struct sandbox_handles){MAX(fds[READY_MASTER], -1), MAX(fds[READY_AGENT], -1),
                                    MAX(fds[READY_REQUESTS], -1), MAX(fds[READY_PROCESSES], -1)};
    return 0;
}

void sandbox_release(struct sandbox *sandbox, bool foreground)
{
    channel_send(sandbox->channel, MESSAGE_RELEASE, foreground);
}

void sandbox_signal(struct sandbox *sandbox, int signal)
{
    channel_send(sandbox->channel, MESSAGE_SIGNAL, signal);
}

int sandbox_make_socket(const struct sandbox *sandbox, int domain)
{
    int r, fd;

    if (ux_socket_send(sandbox->maker, &domain, sizeof domain, NULL, 0) < 0 ||
        ux_socket_receive(sandbox->maker, &r, sizeof r, &fd, 1) < 0)
        return -ECONNREFUSED; /* the job is over */
    return fd >= 0 ? fd : r < 0 ? r : -EMFILE;
}

struct sandbox_news sandbox_hear(struct sandbox *sandbox)
{
    struct message message = {0};
    int r = hear(sandbox, &message, NULL, 0);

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
    fd_close(&sandbox->maker);
    fd_close(&sandbox->findings);
}
