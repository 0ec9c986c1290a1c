/* The supervisor's side of a sandbox. */
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "sandbox/internal.h"

enum {
    NAMESPACES =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET,
};

/* Init's next message, which is an error unless it is of kind EXPECTED. */
static int hear(struct sandbox *sandbox, unsigned expected, struct message *message, int *fd)
{
    if (channel_receive(sandbox->channel, message, fd) < 0)
        return ux_refuse(-ECHILD, "the job's init was killed");
    if (message->kind == expected)
        return 0;
    *ux_error() = message->error;
    return message->error.code < 0 ? message->error.code : -EIO;
}

static void reap(struct sandbox *sandbox)
{
    TEMP_FAILURE_RETRY(waitpid(sandbox->init, NULL, 0));
    fd_close(&sandbox->channel);
}

static int await_mount(struct sandbox *sandbox, struct identity user)
{
    struct message message = {.kind = MESSAGE_MAPPED};
    int device = -1;

    TRY(namespace_map_outer(sandbox->init, user));
    TRY_AS(channel_send(sandbox->channel, &message, -1), "cannot reach the job's init");
    TRY(hear(sandbox, MESSAGE_MOUNTED, &message, &device));
    return device < 0 ? ux_fail(-EMFILE, "cannot receive the job's view") : device;
}

int sandbox_start(const struct sandbox_plan *plan, struct sandbox *ret)
{
    struct identity user = {geteuid(), getegid()};
    int pair[2];

    TRY_AS(SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)),
           "cannot start the job");
    struct sandbox sandbox = {namespace_fork(NAMESPACES), pair[0], user.uid != 0};

    if (sandbox.init == 0)
        init_run(plan, user, pair[1]);
    close(pair[1]);
    if (sandbox.init < 0) {
        fd_close(&sandbox.channel);
        return namespace_explain(ux_fail(sandbox.init, "cannot make the job's namespaces"));
    }

    int device = await_mount(&sandbox, user);
    if (device < 0) {
        sandbox_kill(&sandbox);
        reap(&sandbox);
        return device;
    }
    *ret = sandbox;
    return device;
}

void sandbox_signal(struct sandbox *sandbox, int signal)
{
    channel_send(sandbox->channel, &(struct message){.kind = MESSAGE_SIGNAL, .value = signal}, -1);
}

void sandbox_kill(struct sandbox *sandbox)
{
    kill(sandbox->init, SIGKILL);
}

int sandbox_finish(struct sandbox *sandbox, bool *exec_failed)
{
    struct message message = {0};
    int r = hear(sandbox, MESSAGE_EXITED, &message, NULL);

    reap(sandbox);
    *exec_failed = message.kind == MESSAGE_EXEC_FAILED;
    return r < 0 ? r : message.value;
}
