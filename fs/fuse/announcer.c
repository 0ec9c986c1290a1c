/*
 * The server's end of ux/announce.h. The view's events wait in a queue, and a thread hands them to
 * the helper in batches. To announce a file that is new, the view tells the helper that the name is
 * free, and then "creates" the file that is there already. To announce a removal, it shows the
 * helper a file that is gone.
 */

#include <dirent.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "fuse/internal.h"
#include "sys/background.h"
#include "ux/announce.h"
#include "ux/path.h"

enum {
    QUEUE_MAX = 50000,
    TRIES = 3,
    GATHER_MILLISECONDS = 5, /* so that a file which is being written is announced seldom */
    SYNC_MILLISECONDS = 1000,
    SETTLE_MICROSECONDS = 2 * G_USEC_PER_SEC,
};

struct announcement {
    enum view_event_kind kind;
    bool is_directory;
    uint64_t old;
    unsigned tries;
    bool is_shown;     /* the helper was shown a file that is gone */
    bool is_pending;   /* it was ordered to remove that, and the kernel has not asked yet */
    uint64_t parent;   /* known once it has been ordered */
    uint64_t tried_in; /* the parent at the last try, or 0; only the announcer's thread uses it */
    char path[];       /* from the root */
};

static int serve_as_helper(char **arguments)
{
    while (ux_announce_serve(BACKGROUND_FD, *arguments))
        continue;
    return 0;
}

static struct background_task helper_task = {"uxfs-announce", serve_as_helper};

void session_enable_helper(char **argv)
{
    background_enable(&helper_task, argv);
}

static void enqueue(struct announcer *announcer, struct announcement *added)
{
    g_queue_push_tail(&announcer->queue, added);
    g_hash_table_replace(announcer->queued, added->path, added);
    announcer->is_busy = true;
    if (announcer->queue.length == 1)
        eventfd_write(announcer->wake, 1);
}

/* The caller holds `talking`. Returns whether the helper answered within MILLISECONDS, or -1. */
static bool talk(struct announcer *announcer, const GString *packet, int milliseconds)
{
    int pair[2];
    char answer;

    if (announcer->mountpoint && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0) {
        background_start(&helper_task, pair[1], (char *[]){announcer->mountpoint, NULL});
        close(pair[1]);
        announcer->socket = pair[0];
        g_clear_pointer(&announcer->mountpoint, g_free);
    }
    while (recv(announcer->socket, &answer, 1, MSG_DONTWAIT) > 0) /* to a sync that timed out */
        continue;
    if (send(announcer->socket, packet->str, packet->len, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return false;
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){announcer->socket, POLLIN}, 1, milliseconds)) >
               0 &&
           recv(announcer->socket, &answer, 1, MSG_DONTWAIT) > 0;
}

bool announcer_sync(struct session *session)
{
    struct announcer *announcer = &session->announcer;
    g_autoptr(GString) packet = g_string_new_len("sync", sizeof "sync");
    LOCKED(&announcer->talking);

    return announcer->socket >= 0 && talk(announcer, packet, SYNC_MILLISECONDS);
}

static GString *take_batch(struct announcer *announcer)
{
    GString *packet = g_string_new_len(announcer->secret, (gssize)strlen(announcer->secret) + 1);

    announcer->batch = ux_list_new();
    for (struct announcement *next;
         (next = g_queue_peek_head(&announcer->queue)) &&
         packet->len + strlen(next->path) < UX_ANNOUNCE_PACKET_MAX / 4;) {
        g_string_append_len(packet, next->path, (gssize)strlen(next->path) + 1);
        if (g_hash_table_lookup(announcer->queued, next->path) == next)
            g_hash_table_remove(announcer->queued, next->path);
        g_ptr_array_add(announcer->batch, g_queue_pop_head(&announcer->queue));
    }
    return packet;
}

/*
 * A removal never reaches the view if the kernel knows that the name is missing, as it does once
 * any program has looked. It is then tried again.
 */
static void end_batch(struct announcer *announcer)
{
    g_autoptr(GPtrArray) batch = g_steal_pointer(&announcer->batch);

    announcer->current = NULL;
    for (unsigned i = 0; i < batch->len; i++) {
        struct announcement *each = batch->pdata[i];

        if (each->is_pending && ++each->tries < TRIES &&
            !g_hash_table_contains(announcer->queued, each->path)) {
            each->old = each->is_shown = false;
            each->tried_in = each->parent;
            enqueue(announcer, g_steal_pointer(&batch->pdata[i]));
        }
    }
}

/* The kernel's caches are dropped first, so that a watcher that reads the file finds it changed. */
static bool send_batch(struct session *session)
{
    struct announcer *announcer = &session->announcer;

    view_lock(session->view);
    g_autoptr(GString) packet =
        announcer->is_stopping || announcer->queue.length == 0 ? NULL : take_batch(announcer);
    announcer->is_busy = packet != NULL;
    view_unlock(session->view);
    if (!packet)
        return false;

    session_notify(session->host ?: session);
    EACH (const struct announcement, each, announcer->batch)
        if (each->tried_in)
            notifier_send(session, each->tried_in, ux_path_name(each->path));
    g_mutex_lock(&announcer->talking);
    talk(announcer, packet, -1);
    g_mutex_unlock(&announcer->talking);

    view_lock(session->view);
    end_batch(announcer);
    view_unlock(session->view);
    return true;
}

static void *run(void *context)
{
    struct session *session = context;

    for (bool is_stopping = false; !is_stopping;) {
        eventfd_read(session->announcer.wake, &(eventfd_t){0});
        g_usleep(GATHER_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        while (send_batch(session))
            continue;
        view_lock(session->view);
        is_stopping = session->announcer.is_stopping;
        view_unlock(session->view);
    }
    return NULL;
}

void announcer_add(struct session *session, const struct view_event *event)
{
    struct announcer *announcer = &session->announcer;
    const char *path = ux_path_below(event->path, session->top);
    const struct announcement *last = path ? g_hash_table_lookup(announcer->queued, path) : NULL;

    if (!path || !*path || strlen(path) >= PATH_MAX || announcer->is_stopping ||
        announcer->queue.length >= QUEUE_MAX || (last && last->kind == event->kind))
        return;

    struct announcement *added = g_malloc(sizeof *added + strlen(path) + 1);
    *added = (struct announcement){event->kind, event->is_directory, event->old};
    memcpy(added->path, path, strlen(path) + 1);
    enqueue(announcer, added);
    if (!announcer->thread)
        announcer->thread = g_thread_new("announcer", run, session);
}

/* What the helper is to do about EACH, as things are now. A new file counts as written too. */
static int choose_order(struct session *session, struct announcement *each, uint64_t parent)
{
    struct view_node now = {0};
    const bool exists = view_lookup(session->view, parent, ux_path_name(each->path), &now) == 0;
    const mode_t mode = now.stat.st_mode;

    if (exists)
        view_forget(session->view, now.id, 1);
    each->is_pending = each->kind == VIEW_REMOVED && !exists;
    each->parent = parent;
    if (each->kind == VIEW_REMOVED)
        return exists && (now.id == each->old || !view_is_looked_up(session->view, each->old))
                   ? ENOENT
               : each->is_directory ? UX_ANNOUNCE_RMDIR
                                    : UX_ANNOUNCE_UNLINK;
    if (!exists || (each->kind == VIEW_CHANGED && S_ISDIR(mode)))
        return ENOENT;
    if (each->kind == VIEW_CHANGED)
        return S_ISREG(mode) && !(mode & 0111) ? UX_ANNOUNCE_WRITE : UX_ANNOUNCE_TOUCH;
    if (S_ISREG(mode)) {
        g_autofree char *path = ux_path_join(session->top, each->path);

        announcer_add(session, &(struct view_event){VIEW_CHANGED, path});
    }
    return S_ISDIR(mode)   ? UX_ANNOUNCE_MKDIR
           : S_ISLNK(mode) ? UX_ANNOUNCE_SYMLINK
                           : UX_ANNOUNCE_MKNOD + (int)IFTODT(mode);
}

static int give_order(struct session *session, pid_t pid, uint64_t parent, const char *suffix)
{
    struct announcer *announcer = &session->announcer;
    guint64 index;

    announcer->helper = 0;
    announcer->current = NULL;
    if (pid == 0 || !announcer->batch || *suffix != '-' ||
        !g_ascii_string_to_unsigned(suffix + 1, 10, 0, announcer->batch->len - 1, &index, NULL))
        return -ENOENT;

    /* A lookup may release the view's lock, but the batch lasts until the helper has answered. */
    announcer->helper = pid;
    announcer->current = announcer->batch->pdata[index];
    return -choose_order(session, announcer->current, parent);
}

static bool is_current(const struct announcer *announcer, uint64_t parent, const char *name)
{
    const struct announcement *current = announcer->current;

    return current && current->parent == parent && strcmp(ux_path_name(current->path), name) == 0;
}

bool announcer_is_helper(const struct session *session, pid_t pid)
{
    return pid != 0 && pid == session->announcer.helper;
}

bool announcer_look_up(struct session *session, pid_t pid, uint64_t parent, const char *name,
                       struct view_node *node, int *result)
{
    struct announcer *announcer = &session->announcer;
    struct announcement *current = announcer->current;

    if (*name == '.' && g_str_has_prefix(name, announcer->secret)) {
        *result = give_order(session, pid, parent, name + strlen(announcer->secret));
        return true;
    }
    if (!announcer_is_helper(session, pid) || !is_current(announcer, parent, name) ||
        current->kind == VIEW_CHANGED)
        return false;

    *result = 0;
    if (current->kind == VIEW_REMOVED)
        view_find_ghost(session->view, current->old, current->is_directory, node);
    current->is_shown = node->name_uncached = true;
    return true;
}

int announcer_answer(struct session *session, enum view_event_kind kind, uint64_t id,
                     const char *name, struct view_node *node)
{
    struct announcement *current = session->announcer.current;

    if (kind == VIEW_CHANGED)
        return view_get_attr(session->view, id, node);
    if (!is_current(&session->announcer, id, name) || current->kind != kind || !current->is_shown)
        return -EPERM;
    current->is_pending = false;
    return kind == VIEW_CREATED ? view_lookup(session->view, id, name, node) : 0;
}

int announcer_open(struct session *session, const char *mountpoint)
{
    struct announcer *announcer = &session->announcer;
    g_autofree char *random = g_uuid_string_random();

    *announcer = (struct announcer){.socket = -1,
                                    .mountpoint = g_strdup(mountpoint),
                                    .wake = SYS(eventfd(0, EFD_CLOEXEC)),
                                    .queued = g_hash_table_new(g_str_hash, g_str_equal),
                                    .secret = g_strconcat(".uxfs-", random, NULL)};
    g_mutex_init(&announcer->talking);
    return MIN(announcer->wake, 0);
}

void session_set_helper(struct session *session, int socket)
{
    session->announcer.socket = socket;
}

void session_await_events(struct session *session)
{
    const int64_t deadline = g_get_monotonic_time() + SETTLE_MICROSECONDS;

    while (session->announcer.is_busy && g_get_monotonic_time() < deadline)
        g_usleep(G_TIME_SPAN_MILLISECOND);
}

/* `helper` stays as it is, since that process may have been given an order already. */
void announcer_stop(struct session *session)
{
    struct announcer *announcer = &session->announcer;

    view_lock(session->view);
    announcer->is_stopping = true;
    GThread *thread = g_steal_pointer(&announcer->thread);
    view_unlock(session->view);

    if (!thread)
        return;
    eventfd_write(announcer->wake, 1);
    shutdown(announcer->socket, SHUT_RDWR);
    g_thread_join(thread);
}

void announcer_close(struct session *session)
{
    struct announcer *announcer = &session->announcer;

    g_queue_clear_full(&announcer->queue, g_free);
    g_hash_table_unref(announcer->queued);
    g_mutex_clear(&announcer->talking);
    if (announcer->socket >= 0)
        close(announcer->socket);
    fd_close(&announcer->wake);
    g_free(announcer->mountpoint);
    g_free(announcer->secret);
}
