/* Private to runner/sandbox. */
#pragma once

#include "sandbox/sandbox.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"

/* What the supervisor and init tell each other. The job never holds their channel. */
struct message {
    enum {
        MESSAGE_MAPPED,  /* to init: its ids are in place */
        MESSAGE_SIGNAL,  /* to init */
        MESSAGE_MOUNTED, /* comes with the /dev/fuse descriptor */
        MESSAGE_FAILED,  /* the confinement did */
        MESSAGE_EXEC_FAILED,
        MESSAGE_EXITED,
    } kind;
    int value;
    struct ux_error error;
};

/* channel.c. FD may be -1, and *FD is -1 if none came. -ECONNRESET if the other end has gone. */
int channel_send(int channel, const struct message *message, int fd);
int channel_receive(int channel, struct message *message, int *fd);

/* The user, as seen from outside the namespaces. */
struct identity {
    uid_t uid;
    gid_t gid;
};

/* namespace.c */
pid_t namespace_fork(int flags); /* fork(), into new namespaces */
int namespace_map_outer(pid_t pid, struct identity user);
int namespace_map_inner(pid_t pid, struct identity user, bool root);
int namespace_explain(int code); /* adds the remedy for a refusal */

/* root.c: the stage of that name. */
int root_enter(const struct sandbox_plan *plan, struct identity user, int channel);

/* init.c */
_Noreturn void init_run(const struct sandbox_plan *plan, struct identity user, int channel);
