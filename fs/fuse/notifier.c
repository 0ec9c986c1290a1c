/* The thread that tells the kernel what to drop from its caches. */
#include <linux/fuse.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

#include "fuse/internal.h"

enum {
    RETRY_MILLISECONDS = 10,
    RETRIES = 5,
    MOST_ROUNDS = 1000,
    AWAIT_MICROSECONDS = 500000,
    POLL_MICROSECONDS = 100,
};

/* This bypasses libfuse, which prints an error for a notice that is sent just after an unmount. */
static int tell_kernel(struct session *session, enum fuse_notify_code code, struct iovec body,
                       const char *name)
{
    const size_t size = name ? strlen(name) + 1 : 0;
    struct fuse_out_header header = {sizeof header + body.iov_len + size, code};
    const struct iovec parts[] = {{&header, sizeof header}, body, {(char *)name, size}};

    VIEW_ASSERT_UNLOCKED(session->view); /* the kernel may send a request before it returns */
    return (int)SYS(writev(fuse_session_fd(session->fuse), parts, G_N_ELEMENTS(parts)));
}

static void send_notice(struct session *session, struct view_notice notice)
{
    fuse_ino_t inode = session_inode(session, notice.id);
    struct fuse_notify_inval_inode_out all = {inode};

    if (notice.name) {
        struct fuse_notify_inval_entry_out entry = {inode, strlen(notice.name)};

        tell_kernel(session, FUSE_NOTIFY_INVAL_ENTRY, (struct iovec){&entry, sizeof entry},
                    notice.name);
        return;
    }
    if (tell_kernel(session, FUSE_NOTIFY_INVAL_INODE, (struct iovec){&all, sizeof all}, NULL) !=
        -ENOENT)
        return;
    /*
     * The kernel may have our reply to a lookup, but not yet have made the inode. Try again later.
     */
    view_lock(session->view);
    if (view_is_looked_up(session->view, notice.id) && ++notice.tries < RETRIES)
        g_array_append_val(session->notifier.retries, notice);
    view_unlock(session->view);
}

void notifier_send(struct session *session, uint64_t id, const char *name)
{
    send_notice(session, (struct view_notice){id, (char *)name, RETRIES});
}

/* Sends the view's queued notices. Returns whether some are left to try again. */
static bool send_notices(struct session *session)
{
    VIEW_ASSERT_UNLOCKED(session->view);
    LOCKED(&session->notifier.sending);
    g_autoptr(GArray) retries = session->notifier.retries;

    session->notifier.retries = ux_array_of(struct view_notice);
    view_lock(session->view);
    g_autoptr(GArray) notices = view_take_notices(session->view);
    session->notifier.taken++;
    view_unlock(session->view);

    g_array_append_vals(notices, retries->data, retries->len);
    for (unsigned i = 0; i < notices->len; i++)
        send_notice(session, g_array_index(notices, struct view_notice, i));
    session->notifier.sent++;
    return session->notifier.retries->len > 0;
}

/*
 * The wait is limited because a notice may itself be waiting for our reply: a write that ends
 * within an uncached page keeps that page locked until then. That page has nothing stale, and the
 * kernel drops the earlier pages first.
 */
void notifier_await(struct session *session)
{
    const uint64_t round = session->notifier.taken + 1;
    const int64_t deadline = g_get_monotonic_time() + AWAIT_MICROSECONDS;

    view_unlock(session->view);
    while (session->notifier.sent < round && g_get_monotonic_time() < deadline)
        g_usleep(POLL_MICROSECONDS);
    view_lock(session->view);
}

void session_notify(struct session *session)
{
    send_notices(session);
}

/* The rounds are limited, since the host may never stop changing. */
void session_catch_up(struct session *session)
{
    int sources[2], rounds = 0;

    view_notice_fds(session->view, sources);
    do
        send_notices(session);
    while (poll(&(struct pollfd){.fd = sources[0], .events = POLLIN}, 1, 0) > 0 &&
           ++rounds < MOST_ROUNDS);
    send_notices(session); /* this also waits for notices that the notifier thread has taken */
}

static void *notify(void *context)
{
    struct session *session = context;
    int sources[2];

    view_notice_fds(session->view, sources);
    struct pollfd fds[] = {{.fd = session->notifier.stop, .events = POLLIN},
                           {.fd = sources[0], .events = POLLIN},
                           {.fd = sources[1], .events = POLLIN}};
    for (int timeout = -1; poll(fds, G_N_ELEMENTS(fds), timeout) < 0 || !fds[0].revents;)
        timeout = send_notices(session) ? RETRY_MILLISECONDS : -1;
    return NULL;
}

int notifier_start(struct session *session)
{
    struct notifier *notifier = &session->notifier;

    notifier->stop = TRY(SYS(eventfd(0, EFD_CLOEXEC)));
    notifier->retries = ux_array_of(struct view_notice);
    g_mutex_init(&notifier->sending);
    notifier->thread = g_thread_new("notifier", notify, session);
    return 0;
}

void notifier_stop(struct session *session)
{
    struct notifier *notifier = &session->notifier;

    if (!notifier->thread)
        return;
    eventfd_write(notifier->stop, 1);
    g_thread_join(g_steal_pointer(&notifier->thread));
    g_mutex_clear(&notifier->sending);
    g_array_unref(notifier->retries);
    close(notifier->stop);
}
