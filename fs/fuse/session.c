/* The session's two threads: one serves requests, the other sends notices. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mount.h>

#include "fuse/internal.h"
#include "sys/mounts.h"
#include "ux/error.h"
#include "ux/scope.h"

enum {
    SPIN_MICROSECONDS = 50, /* the next request usually comes sooner than a sleeper could wake */
    RETRY_MILLISECONDS = 10,
    RETRIES = 5,
};

/* libfuse's latest complaint on this thread, which would otherwise go to standard error. */
static _Thread_local char complaint[256];

G_GNUC_PRINTF(2, 0)
static void keep_complaint(enum fuse_log_level level, const char *format, va_list arguments)
{
    g_vsnprintf(complaint, sizeof complaint, format, arguments);
    g_strchomp(complaint);
}

/* False once there will be no more. */
static bool wait_for_request(struct session *session, int64_t idle_since)
{
    struct pollfd fds[] = {{.fd = fuse_session_fd(session->fuse), .events = POLLIN},
                           {.fd = session->stop_serving, .events = POLLIN}};

    if (g_get_monotonic_time() - idle_since < SPIN_MICROSECONDS) {
        sched_yield();
        return true;
    }
    return poll(fds, G_N_ELEMENTS(fds), -1) < 0 || fds[0].revents || !fds[1].revents;
}

static void *serve(void *context)
{
    struct session *session = context;
    struct fuse_buf request = {0};
    int64_t idle_since = 0;

    while (!fuse_session_exited(session->fuse)) {
        int r = fuse_session_receive_buf(session->fuse, &request);

        if (r > 0) {
            session->requests++;
            view_lock(session->view);
            fuse_session_process_buf(session->fuse, &request);
            view_unlock(session->view);
            idle_since = g_get_monotonic_time();
        } else if (r != -EINTR && (r != -EAGAIN || !wait_for_request(session, idle_since))) {
            break;
        }
    }
    free(request.mem);
    eventfd_write(session->ended, 1);
    return NULL;
}

static void send_notice(struct session *session, struct view_notice notice)
{
    fuse_ino_t inode = session_inode(session, notice.id);

    if (notice.name) {
        fuse_lowlevel_notify_inval_entry(session->fuse, inode, notice.name, strlen(notice.name));
        return;
    }
    if (fuse_lowlevel_notify_inval_inode(session->fuse, inode, 0, 0) != -ENOENT)
        return;
    /* The kernel may have our reply to a lookup, and not yet have made the inode from it. */
    view_lock(session->view);
    if (view_is_looked_up(session->view, notice.id) && ++notice.tries < RETRIES)
        g_array_append_val(session->retries, notice);
    view_unlock(session->view);
}

/* Returns whether some are left to try again. */
static bool send_notices(struct session *session)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->notifying);
    g_autoptr(GArray) retries = session->retries;

    session->retries = g_array_new(false, false, sizeof(struct view_notice));
    view_lock(session->view);
    g_autoptr(GArray) notices = view_take_notices(session->view);
    view_unlock(session->view);

    g_array_append_vals(notices, retries->data, retries->len);
    for (unsigned i = 0; i < notices->len; i++)
        send_notice(session, g_array_index(notices, struct view_notice, i));
    return session->retries->len > 0;
}

void session_notify(struct session *session)
{
    send_notices(session);
}

static void *notify(void *context)
{
    struct session *session = context;
    int sources[2];

    view_notice_fds(session->view, sources);
    struct pollfd fds[] = {{.fd = session->stop_notifying, .events = POLLIN},
                           {.fd = sources[0], .events = POLLIN},
                           {.fd = sources[1], .events = POLLIN}};
    for (int timeout = -1; poll(fds, G_N_ELEMENTS(fds), timeout) < 0 || !fds[0].revents;)
        timeout = send_notices(session) ? RETRY_MILLISECONDS : -1;
    return NULL;
}

int session_check_device(void)
{
    AUTO_FD fd = SYS(open("/dev/fuse", O_RDWR | O_CLOEXEC));

    if (fd >= 0)
        return 0;
    return ux_remedy(
        ux_fail(fd, "cannot open /dev/fuse"), "%s",
        fd == -EACCES ? "as root, run `chmod 666 /dev/fuse`, the mode that udev normally gives it"
                      : "as root, run `modprobe fuse`; give a container `--device /dev/fuse`");
}

static int create(struct session *session, const struct session_options *options)
{
    g_autofree char *source = g_strconcat("fsname=", options->source, NULL);
    g_autofree char *list = NULL;

    if (options->mountpoint &&
        (fuse_opt_add_opt(&list, options->mount_options ?: "rw") < 0 ||
         fuse_opt_add_opt(&list, "default_permissions,subtype=" VIEW_SUBTYPE) < 0 ||
         fuse_opt_add_opt_escaped(&list, source) < 0))
        return ux_fail(-ENOMEM, "cannot start FUSE");
    char *words[] = {VIEW_SUBTYPE, "-o", list, NULL};
    struct fuse_args arguments = FUSE_ARGS_INIT(list ? 3 : 1, words);

    fuse_set_log_func(keep_complaint);
    session->fuse =
        fuse_session_new(&arguments, &session_handlers, sizeof session_handlers, session);
    fuse_opt_free_args(&arguments);
    if (!session->fuse)
        return ux_remedy(ux_refuse(-EINVAL, "cannot start FUSE: %s", complaint),
                         "mount.fuse3(8) lists the options that -o takes");
    return 0;
}

static int start(struct session *session, const struct session_options *options)
{
    AUTO_FD given = options->mountpoint ? -1 : options->fd;
    g_autofree char *descriptor = g_strdup_printf("/dev/fd/%d", given);

    session->stop_serving = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start FUSE");
    session->stop_notifying = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start FUSE");
    session->ended = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start FUSE");
    TRY(create(session, options));
    *complaint = '\0';
    if (fuse_session_mount(session->fuse, options->mountpoint ?: descriptor) < 0)
        return ux_remedy(ux_refuse(-EIO, "cannot mount on %s%s%s", options->mountpoint ?: "/",
                                   *complaint ? ": " : "", complaint),
                         "use a mount point that you own; `uxfs doctor` checks the rest");
    fd_take(&given);
    fcntl(fuse_session_fd(session->fuse), F_SETFL, O_NONBLOCK);
    session->server = g_thread_new("server", serve, session);
    session->notifier = g_thread_new("notifier", notify, session);
    return 0;
}

int session_open(const struct session_options *options, struct session **ret)
{
    struct session *session = g_new(struct session, 1);

    *session = (struct session){
        .view = options->view,
        .root = options->root,
        .single_id = options->single_id,
        .buffer = g_malloc(READ_MAX),
        .retries = g_array_new(false, false, sizeof(struct view_notice)),
        .stop_serving = -1,
        .stop_notifying = -1,
        .ended = -1,
    };
    g_mutex_init(&session->notifying);
    int r = start(session, options);
    if (r < 0) {
        session_close(session);
        return r;
    }
    *ret = session;
    return 0;
}

int session_ended_fd(const struct session *session)
{
    return session->ended;
}

uint64_t session_requests(const struct session *session)
{
    return session->requests;
}

void session_stop(struct session *session)
{
    /* In this order: a notice may be waiting for a request to be served. */
    if (session->notifier) {
        eventfd_write(session->stop_notifying, 1);
        g_thread_join(g_steal_pointer(&session->notifier));
    }
    if (session->server) {
        eventfd_write(session->stop_serving, 1);
        g_thread_join(g_steal_pointer(&session->server));
    }
}

void session_close(struct session *session)
{
    if (!session)
        return;
    session_stop(session);
    if (session->fuse) {
        fuse_session_unmount(session->fuse);
        fuse_session_destroy(session->fuse);
    }
    fd_close(&session->stop_serving);
    fd_close(&session->stop_notifying);
    fd_close(&session->ended);
    g_array_unref(session->retries);
    g_mutex_clear(&session->notifying);
    g_free(session->buffer);
    g_free(session);
}

int session_unmount(const char *mountpoint, bool lazy)
{
    int r = SYS(umount2(mountpoint, UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0)));
    const char *helper[] = {"fusermount3", lazy ? "-uz" : "-u", "--", mountpoint, NULL};
    g_autofree char *said = NULL;
    int status;

    if (r == 0)
        return 0;
    if (r != -EPERM || !g_spawn_sync(NULL, (char **)helper, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                                     NULL, &said, &status, NULL))
        ux_fail(r, "cannot unmount %s", mountpoint);
    else if (status != 0)
        r = ux_refuse(-EBUSY, "%s", g_strchomp(said));
    else
        return 0;
    if (said && access("/etc/mtab", F_OK) < 0)
        return ux_remedy(r, "as root, run `ln -s /proc/mounts /etc/mtab`");
    return ux_remedy(r, "leave it and close its files (`fuser -vm` shows who has not)");
}
