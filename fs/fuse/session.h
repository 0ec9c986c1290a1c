/* A view served through FUSE. Errors are described. */
#pragma once

#include "ux/server.h"
#include "view/view.h"

struct session;

struct session_options {
    struct view *view;
    uint64_t root;  /* the node that is the top of the mount */
    bool single_id; /* the mount's user namespace has one id, 0, which stands for every owner */
    bool disowns;   /* directories show as another user's, so that git obeys no setting in them */

    /* Either a mount that someone else made, whose /dev/fuse descriptor this takes, */
    int fd;
    /* or one to make. */
    const char *mountpoint, *source, *mount_options;
};

/* Whether this process can open /dev/fuse, with the remedy if not. */
int session_check_device(void);

/* Starts serving, on threads of its own. */
int session_open(const struct session_options *options, struct session **ret);

/* Readable once the kernel has ended the session, as it does on unmount. */
int session_ended_fd(const struct session *session);

/* Sends the view's notices, and returns once they have acted. The view's lock must not be held. */
void session_notify(struct session *session);

/* The same, for all that has changed outside so far. */
void session_catch_up(struct session *session);

/* As ux_server_observe(). The view's lock must not be held. */
void session_observe(struct session *session, ux_change_observer *observe, void *context);

uint64_t session_requests(const struct session *session);

/* Serves what is queued, then stops the threads. Only session_close() may follow. */
void session_stop(struct session *session);
void session_close(struct session *session);

/* Unmounts any view. If LAZY, even one that is in use or whose server is gone. */
int session_unmount(const char *mountpoint, bool lazy);
