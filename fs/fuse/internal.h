/* Private to fs/fuse. */
#pragma once

#define FUSE_USE_VERSION 312
#include <fuse_lowlevel.h>
#include <stdatomic.h>

#include "fuse/session.h"

enum {
    READ_MAX = 512 * 1024, /* with its header, a reply must fit a user's largest pipe */
    NOBODY = 65534,
    SERVERS_MAX = 32,
};

struct server {
    struct session *session;
    GThread *thread;
    atomic_bool done;
};

struct servers {
    struct server slots[SERVERS_MAX];
    GThread *foreman;
    atomic_bool listening; /* one of them is waiting for the next request */
    atomic_bool dozing;    /* the foreman is, and has to be roused */
    int stop, rouse;
};

struct notifier {
    GThread *thread;
    GMutex sending;
    GArray *retries; /* notices that came too early */
    uint64_t taken;  /* how many times it has taken the view's notices, under the view's lock */
    _Atomic uint64_t sent; /* and how many times it has sent them all */
    int stop;
};

/* Lock order: the notifier's, then the view's. The view's is taken around every handler. */
struct session {
    struct fuse_session *fuse;
    struct view *view;
    uint64_t root;
    bool single_id, disowns;
    int ended;
    ux_change_observer *observe; /* or NULL */
    void *observer;
    _Atomic uint64_t requests;
    struct servers servers;
    struct notifier notifier;
};

/* handlers.c */
extern const struct fuse_lowlevel_ops session_handlers;

/* servers.c and notifier.c. Stopping is safe at any time, and again. */
int workers_start(struct session *session);
void workers_stop(struct session *session);
int notifier_start(struct session *session);
void notifier_stop(struct session *session);

/* For a handler: lets go of the view's lock until the queued notices are sent, but not for long. */
void notifier_await(struct session *session);

static inline fuse_ino_t session_inode(const struct session *session, uint64_t id)
{
    return id == session->root ? FUSE_ROOT_ID : id;
}
