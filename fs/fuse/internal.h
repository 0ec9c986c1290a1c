/* The parts of a FUSE session, and what its threads call in one another. */
#pragma once

#define FUSE_USE_VERSION 312
#include <fuse_lowlevel.h>
#include <stdatomic.h>

#include "fuse/session.h"
#include "ux/error.h"

enum {
    READ_MAX = 512 * 1024, /* with its header, a reply must fit a user's largest pipe */
    NOBODY = 65534,
    WORKERS_MAX = 32,
};

struct worker {
    struct session *session;
    GThread *thread;
    atomic_bool done;
};

struct pool {
    struct worker slots[WORKERS_MAX];
    GThread *monitor;
    atomic_bool listening;      /* a worker is waiting for the next request */
    atomic_bool monitor_sleeps; /* the monitor is waiting for wake_monitor */
    int stop, wake_monitor;     /* eventfds */
};

struct notifier {
    GThread *thread;
    GMutex sending;  /* held for a whole round of notices; protects `retries` */
    GArray *retries; /* notices for inodes that the kernel had not made yet */
    uint64_t taken;  /* rounds in which the view's notices were taken; under the view's lock */
    _Atomic uint64_t sent; /* rounds whose notices have all been sent */
    int stop;
};

/* See announcer.c. The view's lock guards all that is not atomic or says otherwise. */
struct announcer {
    GThread *thread;    /* starts with the first event */
    GMutex talking;     /* held from a packet until its answer; guards `mountpoint` */
    _Atomic int socket; /* to the helper, or -1 */
    char *mountpoint;   /* for which to start a helper when one is needed, or NULL */
    int wake;           /* an eventfd */
    bool is_stopping;
    _Atomic bool is_busy;

    GQueue queue;       /* of struct announcement */
    GHashTable *queued; /* path -> its latest announcement in the queue */
    GPtrArray *batch;   /* those that the helper has now, or NULL */
    char *secret;

    pid_t helper;                 /* while it has a batch, and has shown that it knows the secret */
    struct announcement *current; /* what its next call is for, or NULL */
};

/*
 * Lock order: notifier.sending, then the view's lock. A worker holds the view's lock around every
 * handler.
 */
struct session {
    struct fuse_session *fuse;
    struct view *view;
    uint64_t root;
    bool single_id, shows_foreign_owner, is_stopped;
    char *top; /* the path that the root stands for */

    /* For a guest: the session whose view it shares, its mount point, and its lookups by node id.
     */
    struct session *host;
    char *mountpoint;
    GHashTable *lookups;

    /* Under the view's lock: */
    GPtrArray *guests;
    const struct session *changer; /* the session whose own change is being passed on, or NULL */
    GHashTable *mapped; /* the ids that mappings were written to, while those are flushed */
    int ended;
    ux_change_observer *observe; /* or NULL */
    void *observer;
    _Atomic uint64_t requests;
    struct pool pool;
    struct notifier notifier;
    struct announcer announcer;
};

/* handlers.c */
extern const struct fuse_lowlevel_ops session_handlers;

/* workers.c and notifier.c. Stopping is safe even if they never started, or have stopped. */
int workers_start(struct session *session);
void workers_stop(struct session *session);
int notifier_start(struct session *session);
void notifier_stop(struct session *session);

/*
 * For a handler: releases the view's lock until the queued notices are sent, or for half a second.
 */
void notifier_await(struct session *session);

/* Has the kernel drop NAME in the directory ID or, with no NAME, that node. View lock not held. */
void notifier_send(struct session *session, uint64_t id, const char *name);

/* announcer.c. Unless a function says otherwise, the view's lock is held. */
int announcer_open(struct session *session, const char *mountpoint);
void announcer_stop(struct session *session); /* view lock not held */
void announcer_close(struct session *session);
void announcer_add(struct session *session, const struct view_event *event);

/* Has the helper write back mapped pages, and returns whether it did. View lock not held. */
bool announcer_sync(struct session *session);

/*
 * For the handlers. If the lookup is the helper's, the first returns true and gives its *RESULT and
 * NODE. The second says whether a change by PID is the helper's, and must not be made. The third
 * gives the result of such a change: to the node ID, or to NAME in that directory.
 */
bool announcer_look_up(struct session *session, pid_t pid, uint64_t parent, const char *name,
                       struct view_node *node, int *result);
bool announcer_is_helper(const struct session *session, pid_t pid);
int announcer_answer(struct session *session, enum view_event_kind kind, uint64_t id,
                     const char *name, struct view_node *node);

/* guests.c: passes on a change that SESSION has made to ID, or to NAME in it, to the other
 * sessions. */
void guests_pass_on(struct session *session, uint64_t id, const char *name, enum ux_touch touch);
void guests_on_event(void *context, const struct view_event *event);
void guests_count_lookups(struct session *session, uint64_t id, int64_t count);
void guests_join(struct session *guest);
void guests_leave(struct session *guest);

static inline fuse_ino_t session_inode(const struct session *session, uint64_t id)
{
    return id == session->root ? FUSE_ROOT_ID : id;
}
