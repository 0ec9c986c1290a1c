/*
 * Confinement, in stages. If any fails, the command does not start.
 *
 *   stage   | process      | privileges
 *   spawn   | supervisor   | the user's. Makes the namespaces, and maps their ids
 *   root    | init         | root of the outer user namespace. Mounts the view, and enters it
 *   streams | init         | as before. Makes the terminal, starts to watch, takes on the system
 *           |              | call filter, and waits
 *   command | init's child | root of a nested user namespace, which locks the mounts and has
 *           |              | no say over the network; then, unless it is to be root, no
 *           |              | capability at all
 *   reap    | init         | as before. Gives leftover processes time to finish, then ends them
 *
 * A later command has a monitor, a child of init, which starts it in the same nested namespaces and
 * talks to the `uxfs exec` that asked for it.
 *
 * The supervisor calls the functions here in their order. Errors are described.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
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
    GBytes *helper;                  /* the executable for UX_JOB_HELPER, or NULL */
    const char *hosts;               /* what /etc/hosts is to say, or NULL to leave it */
    const char *const *files;        /* to make in the job's /run: each path, and then its text */
    const int (*sockets)[3];         /* to make in the job's namespace: socket(2)'s arguments */
    size_t socket_count;
    char *const *command; /* if it is empty, the job lasts until it is stopped */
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
    int spawner;        /* for sandbox_exec() */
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
    int announcer;       /* on which init serves as the helper of ux/announce.h */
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

/* Has init end all of the job's processes: with SIGTERM, and a few seconds later with SIGKILL. */
void sandbox_stop(struct sandbox *sandbox);

/* A further command in a job that is running. */
struct sandbox_command {
    char *const *words, *const *environment;
    const char *directory;
    uint64_t microseconds; /* its time limit, or 0 */
    bool on_terminal[3];   /* as in the plan */
};

enum {
    SANDBOX_EXEC_FDS = 4 /* the three standard streams, and one end of a link to its monitor */
};

/* Any thread may call this. It never waits, and fails with -EAGAIN if init is behind. */
int sandbox_exec(const struct sandbox *sandbox, const struct sandbox_command *command,
                 const int fds[SANDBOX_EXEC_FDS]);

/* What a monitor tells the other end of its link. */
struct sandbox_report {
    enum {
        SANDBOX_HAS_TERMINAL, /* `value` is its master. The command starts at the first signal */
        SANDBOX_IS_STOPPED,
        SANDBOX_HAS_FAILED, /* to start, as ux_error() describes. Its end follows */
        SANDBOX_HAS_TIMED_OUT,
        SANDBOX_HAS_ENDED, /* `value` is its status, as a shell gives it */
    } kind;
    int value;
};

/* Fails with -ECONNRESET if the monitor is gone. */
int sandbox_receive_report(int link, struct sandbox_report *ret);

/* Has the monitor send SIGNAL to the command's process group. */
void sandbox_pass_signal(int link, int signal);

/* Whether PROCESS, a name in the job's /proc that is open as PROCESSES, is init or a monitor. */
bool sandbox_is_own_process(int processes, const char *process);

/* As root: lets the job's ids open this process's standard streams again, if they are pipes. */
void sandbox_share_pipes(void);

enum sandbox_event {
    SANDBOX_OVER,
    SANDBOX_STARTED,     /* the command has been executed */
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
