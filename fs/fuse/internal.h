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

/*
 * Lock order: notifier.sending, then the view's lock. A worker holds the view's lock around every
 * handler.
 */
struct session {
    struct fuse_session *fuse;
    struct view *view;
    uint64_t root;
    bool single_id, shows_foreign_owner;
    int ended;
    ux_change_observer *observe; /* or NULL */
    void *observer;
    _Atomic uint64_t requests;
    struct pool pool;
    struct notifier notifier;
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

static inline fuse_ino_t session_inode(const struct session *session, uint64_t id)
{
    return id == session->root ? FUSE_ROOT_ID : id;
}
