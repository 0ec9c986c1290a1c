/* Opening and closing a FUSE session, and mounting and unmounting. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mount.h>

#include "fuse/internal.h"
#include "sys/mounts.h"

/* libfuse's latest log message on this thread, which would otherwise go to standard error. */
static _Thread_local char last_log[256];

G_GNUC_PRINTF(2, 0)
static void save_log(enum fuse_log_level level, const char *format, va_list arguments)
{
    g_vsnprintf(last_log, sizeof last_log, format, arguments);
    g_strchomp(last_log);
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

    fuse_set_log_func(save_log);
    session->fuse =
        fuse_session_new(&arguments, &session_handlers, sizeof session_handlers, session);
    fuse_opt_free_args(&arguments);
    if (!session->fuse)
        return ux_remedy(ux_refuse(-EINVAL, "cannot start FUSE: %s", last_log),
                         "mount.fuse3(8) lists the options that -o takes");
    return 0;
}

/* TARGET is MOUNTPOINT or, if that is NULL, the path of a descriptor. */
static int attach(struct session *session, const char *mountpoint, const char *target)
{
    *last_log = '\0';
    if (fuse_session_mount(session->fuse, target) == 0)
        return 0;
    return ux_remedy(ux_refuse(-EIO, "cannot mount on %s%s%s", mountpoint ?: "/",
                               *last_log ? ": " : "", last_log),
                     "use a mount point that you own; `uxfs doctor` checks the rest");
}

static int start(struct session *session, const struct session_options *options)
{
    const int announced = announcer_open(session, options->mountpoint);
    AUTO_FD given = options->mountpoint ? -1 : options->fd;
    g_autofree char *descriptor = g_strdup_printf("/dev/fd/%d", given);

    session->ended = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start FUSE");
    TRY(create(session, options));
    TRY(attach(session, options->mountpoint, options->mountpoint ?: descriptor));
    fd_take(&given);
    fcntl(fuse_session_fd(session->fuse), F_SETFL, O_NONBLOCK);
    TRY_AS(announced, "cannot start FUSE");

    view_lock(session->view);
    session->top = view_path(session->view, session->root, NULL);
    if (session->host)
        guests_join(session);
    else
        view_listen(session->view, guests_on_event, session);
    view_unlock(session->view);

    TRY_AS(session->host ? 0 : notifier_start(session), "cannot start FUSE");
    return TRY_AS(workers_start(session), "cannot start FUSE");
}

int session_mount(const struct session_options *options)
{
    struct session session = {0};

    TRY(create(&session, options));
    const int r = attach(&session, options->mountpoint, options->mountpoint)
                      ?: TRY_AS(SYS(fcntl(fuse_session_fd(session.fuse), F_DUPFD_CLOEXEC, 0)),
                                "cannot start FUSE");
    fuse_session_destroy(session.fuse);
    return r;
}

/* Each round finds the files whose pages were still on their way, and waits for those. */
void session_flush_mappings(struct session *session)
{
    g_autoptr(GHashTable) flushed = g_hash_table_new(NULL, NULL);

    for (bool has_more = true; has_more;) {
        g_autoptr(GHashTable) mapped = g_hash_table_new(NULL, NULL);

        view_lock(session->view);
        session->mapped = mapped;
        view_unlock(session->view);
        const bool has_synced = announcer_sync(session);
        view_lock(session->view);
        session->mapped = NULL;
        view_unlock(session->view);

        has_more = false;
        EACH_VALUE (void, id, mapped) {
            has_more |= g_hash_table_add(flushed, id) && has_synced;
            notifier_send(session, GPOINTER_TO_SIZE(id), NULL);
        }
    }
}

int session_open(const struct session_options *options, struct session **ret)
{
    struct session *session = g_new(struct session, 1);

    *session = (struct session){
        .view = options->view,
        .root = options->root,
        .single_id = options->single_id,
        .shows_foreign_owner = options->shows_foreign_owner,
        .host = options->host,
        .mountpoint = g_strdup(options->guest_mountpoint),
        .guests = g_ptr_array_new(),
        .ended = -1,
    };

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

void session_observe(struct session *session, ux_change_observer *observe, void *context)
{
    view_lock(session->view);
    session->observe = observe;
    session->observer = context;
    view_unlock(session->view);
}

uint64_t session_requests(const struct session *session)
{
    return session->requests;
}

void session_stop(struct session *session)
{
    if (session->is_stopped)
        return;
    session->is_stopped = true;

    /* The workers stop last, since the others may be waiting for one to serve a request. */
    announcer_stop(session);
    notifier_stop(session);
    workers_stop(session);

    view_lock(session->view);
    if (session->host)
        guests_leave(session);
    else
        view_listen(session->view, NULL, NULL);
    view_unlock(session->view);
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
    fd_close(&session->ended);
    announcer_close(session);
    g_ptr_array_unref(session->guests);
    g_free(session->mountpoint);
    g_free(session->top);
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
