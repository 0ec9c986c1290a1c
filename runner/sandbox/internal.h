/* What the parts of the sandbox share. sandbox.h has the stages. Most of this runs in init. */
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
    MESSAGE_STOP,        /* to init */
    MESSAGE_DESCRIPTORS, /* first /dev/fuse and the plan's sockets, then those of enum ready */
    MESSAGE_FAILED,      /* the confinement failed */
    MESSAGE_EXEC_FAILED,
    MESSAGE_NEWS, /* news of a job that is not over yet */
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
    READY_SOCKET_FACTORY,
    READY_MASTER,
    READY_AGENT,
    READY_REQUESTS,
    READY_FINDINGS,
    READY_PROCESSES,
    READY_SPAWNER,
    READY_ANNOUNCER,
    READY_FDS
};

/* The channel's functions give -ECONNRESET if the other end has gone, and describe no error. */
int channel_open(int pair[2]);
int channel_send(int channel, enum message_kind kind, int value);
int channel_send_news(int channel, const struct sandbox_news *news);
int channel_receive(int channel, struct message *message);

/* Sends those of FDS that are not negative, and closes them. This error is described. */
int channel_send_fds(int channel, int *fds, size_t count);

/* Sends this thread's error, and exits. */
_Noreturn void channel_fail(int channel, enum message_kind kind);

/* The user, as seen from outside the namespaces. */
struct identity {
    uid_t uid;
    gid_t gid;
};

/* Forks into new namespaces. The C library does not know of the fork, so the child may allocate
 * only if the caller has a single thread. */
pid_t namespace_fork(int flags);

/* Maps the ids of init's user namespace. */
int namespace_map_outer(pid_t pid, struct identity user);

/* Maps the ids of the command's nested user namespace. With ROOT, the command is root there. */
int namespace_map_inner(pid_t pid, struct identity user, bool root);

/* Adds the remedy if CODE means that user namespaces are refused. Returns CODE. */
int namespace_explain(int code);

/* Attributes of a mount, as for mount_setattr(2). */
enum {
    MOUNT_PLAIN = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
    MOUNT_SEALED = MOUNT_PLAIN | MOUNT_ATTR_RDONLY,
};

/* These two return a mount that is not attached yet. Errors are not described. */
int sandbox_mount_new(const char *type, const char *options, unsigned attributes);
int sandbox_mount_bind(int directory, const char *path, unsigned attributes);

/* Attaches MOUNT at PATH below ROOT, and makes what is missing of PATH. Follows no link. */
int sandbox_mount_attach(int root, const char *path, int mount);

/* Mounts the view, sends its /dev/fuse descriptor on CHANNEL, and makes it init's root. */
int root_enter(const struct sandbox_plan *plan, struct identity user, int channel);

/* Writes in place, as /proc needs. The error is not described. */
int sandbox_write_file(const char *path, const char *text);

/* Where /etc/resolv.conf leads, if that is in the host's /run; or NULL. Call it before
 * root_enter(). */
char *populate_find_resolver(void);

/* Makes the files of the job's /run and /dev. READY gets the listening sockets among them. */
int populate_root(const struct sandbox_plan *plan, const char *resolver, int ready[READY_FDS]);

struct streams {
    int input;    /* the user's standard input, if the job has a read-only copy instead; or -1 */
    int terminal; /* the job's, or -1 */
};

/* Before root_enter(): reopens a file on standard input so that the job cannot write to it. */
void streams_protect(struct streams *streams);

/* Makes the job's terminal if the plan has one. *MASTER is otherwise -1. */
int streams_open_terminal(const struct sandbox_plan *plan, struct streams *streams, int *master);

/* Makes GROUP the foreground of the job's terminal, if init's group is that now. */
void streams_give_terminal(const struct streams *streams, pid_t group);
void streams_take_terminal(const struct streams *streams);

/* Moves the offset of the user's standard input to where the job stopped reading. */
void streams_finish(const struct streams *streams);

/* The command's nested namespaces, which later commands join. */
struct nested {
    int user, mounts;
};

/* Returns once the command has been executed. If it cannot be, tells the SUPERVISOR and exits. */
pid_t command_start(const struct sandbox_plan *plan, struct identity user,
                    const struct streams *streams, const struct watcher *watcher, int supervisor,
                    struct nested *nested);

/* The last steps of any command. The second returns only if it fails, and then gives the exit
 * status for that. WATCHER is NULL for the job's first command, whose memory init can read. */
int command_confine(void);
int command_execute(char *const *words, char *const *environment, const char *directory,
                    const struct watcher *watcher);

/* When SPAWNER is readable: starts a monitor. Returns false once the supervisor is gone. */
bool monitor_start(int spawner, const struct nested *nested, const struct watcher *watcher);

#define MONITOR_NAME "uxfs-exec"

/* Compiled from filters.c when the project is built. */
extern const struct sock_fprog filter_calls;

/* Whether git's housekeeping, which git leaves running on purpose, is among the job's processes. */
bool processes_include_gc(void);

/* Sends SANDBOX_LEFTOVER for each of the job's processes other than init. */
void processes_report(const struct sandbox_plan *plan, int channel);

_Noreturn void init_run(const struct sandbox_plan *plan, struct identity user, int channel);
