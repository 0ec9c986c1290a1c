/* Private to runner/sandbox. */
#pragma once

#include <linux/filter.h>
#include <sys/mount.h>

#include "sandbox/sandbox.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"
#include "ux/socket.h"
#include "watch/watch.h"

/* What the supervisor and init tell each other. The job never holds their channel. */
enum message_kind {
    MESSAGE_MAPPED,      /* to init: its ids are in place */
    MESSAGE_RELEASE,     /* to init */
    MESSAGE_SIGNAL,      /* to init */
    MESSAGE_DESCRIPTORS, /* first /dev/fuse and the plan's sockets, then those of enum ready */
    MESSAGE_FAILED,      /* the confinement did */
    MESSAGE_EXEC_FAILED,
    MESSAGE_NEWS, /* of a job that is not over */
    MESSAGE_EXITED,
};

struct message {
    enum message_kind kind;
    int value;
    union {
        struct ux_error error;
        struct sandbox_news news;
    };
};

enum ready {
    READY_MAKER,
    READY_MASTER,
    READY_AGENT,
    READY_REQUESTS,
    READY_FINDINGS,
    READY_PROCESSES,
    READY_FDS
};

/* channel.c. -ECONNRESET if the other end has gone. */
int channel_open(int pair[2]);
int channel_send(int channel, enum message_kind kind, int value);
int channel_tell(int channel, const struct sandbox_news *news);
int channel_receive(int channel, struct message *message);
int channel_hand_over(int channel, int *fds, size_t count); /* closes them. Some may be negative */
_Noreturn void channel_fail(int channel, enum message_kind kind); /* sends this thread's error */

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

/* mounts.c: each returns a mount that is not yet attached. ATTRIBUTES are mount_setattr(2)'s. */
enum {
    MOUNT_PLAIN = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
    MOUNT_SEALED = MOUNT_PLAIN | MOUNT_ATTR_RDONLY,
};
int mount_new(const char *type, const char *options, unsigned attributes);
int mount_bind(int directory, const char *path, unsigned attributes);
int mount_attach(int root, const char *path, int mount); /* makes what is missing of PATH */

/* root.c: the stage of that name. */
int root_enter(const struct sandbox_plan *plan, struct identity user, int channel);

/* furnish.c: the files of the job's /run and /dev. READY gets its listeners. */
int write_file(const char *path, const char *text); /* in place, as /proc needs */
char *populate_find_resolver(void);                 /* on the host, before the root is entered */
int populate_root(const struct sandbox_plan *plan, const char *resolver, int ready[READY_FDS]);

/* streams.c: the stage of that name. */
struct streams {
    int input;    /* the user's own descriptor, where the job has a read-only twin of it; or -1 */
    int terminal; /* the job's, or -1 */
};
void streams_share_pipes(void);                /* in the supervisor */
void streams_protect(struct streams *streams); /* before the root is entered */
int streams_open_terminal(const struct sandbox_plan *plan, struct streams *streams, int *master);
void streams_give_terminal(const struct streams *streams, pid_t group);
void streams_take_terminal(const struct streams *streams);
void streams_finish(const struct streams *streams);

/* command.c: the stage of that name. Returns once the command has been executed. */
pid_t command_start(const struct sandbox_plan *plan, struct identity user,
                    const struct streams *streams, const struct watcher *watcher, int supervisor);

/* Compiled from filters.c when the project is built. */
extern const struct sock_fprog filter_calls;

/* leftovers.c: the job's processes but init, once the command has ended. */
bool leftovers_include_gc(void); /* git's housekeeping, which it leaves running on purpose */
void leftovers_tell(const struct sandbox_plan *plan, int channel);

/* init.c */
_Noreturn void init_run(const struct sandbox_plan *plan, struct identity user, int channel);
