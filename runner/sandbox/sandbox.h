/*
 * Confinement, in stages. If any fails, the command does not start.
 *
 *   stage   | process      | privileges
 *   spawn   | supervisor   | the user's. Makes the namespaces, and maps their ids
 *   root    | init         | root of the outer user namespace. Mounts the view, and enters it
 *   streams | init         | as before. Makes the terminal, starts to watch, and waits
 *   command | init's child | root of a nested user namespace, which locks the mounts and has
 *           |              | no say over the network; then the system call filter and, unless
 *           |              | it is to be root, no capability at all
 *   reap    | init         | as before. Gives leftover processes time to finish, then ends them
 *
 * The supervisor calls the functions here in their order. Errors are described.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "ux/policy.h"

/* Where the job finds uxfs, the ssh agent, and its supervisor. */
#define SANDBOX_BIN "/run/uxfs/bin"
#define SANDBOX_AGENT "/run/uxfs/ssh-agent"
#define SANDBOX_REQUESTS "/run/uxfs/requests"

/* Paths are canonical. Lists end with NULL. */
struct sandbox_plan {
    const char *const *committed;    /* the workspace, then what commits with it */
    const char *const *repositories; /* other directories of the view that no mount may cover */
    const char *directory;           /* where the command starts */
    const char *const *binds;        /* directories of the host to show read-only, not the view's */
    const char *uxfs;                /* may be NULL */
    const char *hosts;               /* what /etc/hosts is to say, or NULL to leave it */
    const int (*sockets)[3];         /* to make in the job's namespace: socket(2)'s arguments */
    size_t socket_count;
    char *const *command;
    char *const *environment;
    const struct ux_policy *policy; /* init has a copy of its own */
    bool on_terminal[3]; /* which of the standard streams are to be a terminal of the job's own */
    bool root, agent;
    bool defers_units; /* the job is to believe that systemd is running */
};

struct sandbox {
    pid_t init;
    int channel;        /* readable when init has news, or is gone */
    int socket_factory; /* to ask init for a socket */
    int findings;       /* for watch_collect() */
    bool single_id;
};

/*
 * The directories that are private to a job. The view must show them empty, and not let them move.
 */
extern const char *const sandbox_private_directories[];

/* Refuses standard streams that would lead a job out of its view. */
int sandbox_check_streams(void);

/*
 * Starts init, which waits for sandbox_mount(). The caller must have no other thread. After success
 * it calls sandbox_finish(), whatever happens in between.
 */
int sandbox_spawn(const struct sandbox_plan *plan, struct sandbox *ret);

/*
 * Returns the /dev/fuse descriptor of the job's root, which must now be served. A socket of the
 * plan's that could not be made is a negative errno.
 */
int sandbox_mount(struct sandbox *sandbox, const struct sandbox_plan *plan, int *sockets);

/* Descriptors for the caller to close. One that the job lacks is -1. */
struct sandbox_handles {
    int master;          /* of its terminal */
    int agent, requests; /* listeners */
    int processes;       /* its /proc */
};

/* Waits until the confinement is in place. */
int sandbox_await(struct sandbox *sandbox, struct sandbox_handles *ret);

/* Starts the command, or continues it. With FOREGROUND, the command is given its terminal. */
void sandbox_release(struct sandbox *sandbox, bool foreground);

/*
 * Passes a signal on to the command's process group. Once the command has ended, SIGTERM goes to
 * all leftover processes, SIGKILL ends the wait for them, and SIGINT and SIGQUIT interrupt the job.
 * This never waits: if init is stuck with a full channel, the signal is dropped.
 */
void sandbox_signal(struct sandbox *sandbox, int signal);

/*
 * Returns a TCP socket in the job's namespace. Only one thread may call this. The error is not
 * described.
 */
int sandbox_make_socket(const struct sandbox *sandbox, int domain);

enum sandbox_event {
    SANDBOX_OVER,
    SANDBOX_STOPPED,     /* the command was stopped by `signal` */
    SANDBOX_LINGERING,   /* the command has ended, and has left processes running */
    SANDBOX_AWAITING_GC, /* their time is up, but git's gc is among them */
    SANDBOX_LEFTOVER,    /* one is about to be ended; sent once for each of its files */
    SANDBOX_OVERDUE,     /* all have been reported: send SIGTERM now */
    SANDBOX_INTERRUPTED, /* the terminal sent `signal` while they lingered */
};

struct sandbox_leftover {
    pid_t pid; /* in the job's namespace */
    char name[16];
    char file[PATH_MAX]; /* a file in what commits that it has open to write; or empty */
};

struct sandbox_news {
    enum sandbox_event event;
    int signal;
    int status;       /* once it is over: as a shell gives it, or a negative errno */
    bool exec_failed; /* the confinement worked, and only the exec failed */
    struct sandbox_leftover leftover;
};

/* Call this when the channel is readable. A negative status is described. */
struct sandbox_news sandbox_receive_news(struct sandbox *sandbox);

/* Kills init, and with it the whole job. Does not wait. */
void sandbox_kill(struct sandbox *sandbox);

/* Waits until every process of the job is gone. */
void sandbox_finish(struct sandbox *sandbox);

/* Call this once no thread can still call sandbox_make_socket(). */
void sandbox_close(struct sandbox *sandbox);
