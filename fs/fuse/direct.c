/*
 * Writes, and those that go around the kernel's cache.
 *
 * A cached write costs a GETXATTR, and a second WRITE if it starts within a page. So a file that is
 * created write-only, as by tar, cp or a shell, is written directly. The kernel then leaves three
 * duties to us: dropping pages that other descriptors have cached, dropping privileges, and O_SYNC.
 * A write that has one goes to a thread of its own, since a notice may wait for other requests.
 */
#include <fcntl.h>
#include <string.h>

#include "fuse/internal.h"

enum {
    HANDLE_DIRECT = 1
};

struct careful_write {
    fuse_req_t request;
    uint64_t id, offset;
    size_t size;
    bool sync;
    char data[];
};

void direct_choose(struct fuse_file_info *file)
{
    file->direct_io = (file->flags & O_ACCMODE) == O_WRONLY; /* so it can never be mapped */
    file->fh = file->direct_io ? HANDLE_DIRECT : 0;
    file->keep_cache = true;
}

static void reply(fuse_req_t request, int r, size_t size)
{
    if (r < 0)
        fuse_reply_err(request, -r);
    else
        fuse_reply_write(request, size);
}

static void finish(void *context, int r)
{
    g_autofree struct careful_write *write = context;
    reply(write->request, r, write->size);
}

static void drop_pages(struct session *session, uint64_t id, uint64_t offset, size_t size)
{
    view_unlock(session->view);
    fuse_lowlevel_notify_inval_inode(session->fuse, id, (off_t)offset, (off_t)size);
    view_lock(session->view);
}

/* The first notice flushes older changes through a mapping; the second drops what was read since.
 */
static void write_carefully(void *task, void *context)
{
    struct careful_write *write = task;
    struct session *session = context;
    bool by_root = session->own_mount && fuse_req_ctx(write->request)->uid == 0;

    view_lock(session->view);
    session->careful_write = write;
    drop_pages(session, write->id, write->offset, write->size);
    int r = view_drop_privileges(session->view, write->id, by_root);
    if (r == 0)
        r = view_write(session->view, write->id, write->data, write->size, write->offset, false);
    drop_pages(session, write->id, write->offset, write->size);
    session->careful_write = NULL;
    if (r == 0 && write->sync)
        view_sync(session->view, finish, write);
    else
        finish(write, r);
    view_unlock(session->view);
}

static void queue(struct session *session, struct careful_write head, const char *data)
{
    struct careful_write *write = g_malloc(sizeof head + head.size);

    *write = head;
    memcpy(write->data, data, head.size);
    if (session->stopping) {
        finish(write, -ENOTCONN);
        return;
    }
    if (!session->careful_writer)
        session->careful_writer = g_thread_pool_new(write_carefully, session, 1, true, NULL);
    g_thread_pool_push(session->careful_writer, write, NULL);
}

/* A mapped page that is written back during a careful write may lack its bytes. NULL if not. */
static char *mend(const struct careful_write *write, uint64_t id, const char *data, size_t size,
                  uint64_t offset)
{
    if (!write || write->id != id)
        return NULL;
    uint64_t start = MAX(offset, write->offset);
    uint64_t end = MIN(offset + size, write->offset + write->size);

    if (start >= end)
        return NULL;
    char *mended = g_memdup2(data, size);
    memcpy(mended + (start - offset), write->data + (start - write->offset), end - start);
    return mended;
}

void direct_write(fuse_req_t request, uint64_t id, const char *data, size_t size, uint64_t offset,
                  const struct fuse_file_info *file)
{
    struct session *session = fuse_req_userdata(request);
    struct view *view = session->view;
    struct careful_write head = {request, id, offset, size, (file->flags & O_DSYNC) != 0};

    if (file->fh != HANDLE_DIRECT) {
        g_autofree char *mended = mend(session->careful_write, id, data, size, offset);
        reply(request, view_write(view, id, mended ?: data, size, offset, true), size);
        return;
    }
    bool simple = !head.sync && !view_is_privileged(view, id) && !view_is_cached(view, id);
    int r = simple ? view_write(view, id, data, size, offset, false) : 0;

    /* Asked again, since a first read may have crossed the write. */
    if (r < 0 || (simple && !view_is_cached(view, id)))
        reply(request, r, size);
    else
        queue(session, head, data);
}

void direct_stop(struct session *session)
{
    if (session->stopping)
        return; /* and the view may be gone */
    view_lock(session->view);
    session->stopping = true;
    view_unlock(session->view);
    if (session->careful_writer)
        g_thread_pool_free(g_steal_pointer(&session->careful_writer), false, true);
}
