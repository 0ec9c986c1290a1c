/* Private to fs/fuse. */
#pragma once

#define FUSE_USE_VERSION 312
#include <fuse_lowlevel.h>
#include <stdatomic.h>

#include "fuse/session.h"

enum {
    READ_MAX = 1 << 20
};

/* Lock order: notifying, then the view's. The view's is held around every handler. */
struct session {
    struct fuse_session *fuse;
    struct view *view;
    uint64_t root;
    bool single_id;
    char *buffer; /* READ_MAX bytes, for the serving thread's replies */
    GThread *server, *notifier;
    GMutex notifying;
    GArray *retries; /* notices that came too early */
    int stop_serving, stop_notifying, ended;
    _Atomic uint64_t requests;
};

extern const struct fuse_lowlevel_ops session_handlers;

static inline fuse_ino_t session_inode(const struct session *session, uint64_t id)
{
    return id == session->root ? FUSE_ROOT_ID : id;
}
