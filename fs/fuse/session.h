/* A view served through FUSE. Errors are described. */
#pragma once

#include "ux/server.h"
#include "view/view.h"

struct session;

struct session_options {
    struct view *view;
    uint64_t root;  /* the node that is the top of the mount */
    bool single_id; /* the mount's user namespace has one id, 0, which stands for every owner */
    bool shows_foreign_owner; /* directories show as another user's, so that git obeys no setting in
                                 them */

    /* For a second mount of a view, see guests.c: the first, and where the second is. Else NULL. */
    struct session *host;
    const char *guest_mountpoint;

    /* Either the /dev/fuse descriptor of a mount that the caller made, which the session takes, */
    int fd;
    /* or, if MOUNTPOINT is set, the details of a mount for the session to make. */
    const char *mountpoint, *source, *mount_options;
};

/* Checks that this process can open /dev/fuse. The error comes with a remedy. */
int session_check_device(void);

/* Starts serving, on threads of its own. */
int session_open(const struct session_options *options, struct session **ret);

/* Only mounts, as OPTIONS say, and returns the descriptor for a session of another process. */
int session_mount(const struct session_options *options);

/* Takes SOCKET, to the helper of ux/announce.h. A session that has mounted starts one by itself. */
void session_set_helper(struct session *session, int socket);

/* background_enable() for that helper. */
void session_enable_helper(char **argv);

/* Waits a little for the helper to finish, since the view is busy until then. View lock not held.
 */
void session_await_events(struct session *session);

/*
 * Has the kernel write back what programs changed through mappings, by way of the helper, unless
 * that is stuck. View lock not held.
 */
void session_flush_mappings(struct session *session);

/* Readable once the kernel has ended the session, as it does on unmount. */
int session_ended_fd(const struct session *session);

/* Sends the view's queued notices, and returns once the kernel has acted. View lock not held. */
void session_notify(struct session *session);

/* As session_notify(), but also takes in all outside changes so far. View lock not held. */
void session_catch_up(struct session *session);

/* As ux_server_observe(). View lock not held. */
void session_observe(struct session *session, ux_change_observer *observe, void *context);

uint64_t session_requests(const struct session *session);

/*
 * Serves the queued requests, then stops the threads. Only session_requests() and session_close()
 * may follow. View lock not held.
 */
void session_stop(struct session *session);
void session_close(struct session *session);

/*
 * Unmounts a view of any process. If LAZY, this works even if it is in use or its server is gone.
 */
int session_unmount(const char *mountpoint, bool lazy);
