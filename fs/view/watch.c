/* Hearing of outside changes to a live base, and queueing notices of them. */
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "ux/socket.h"
#include "view/gitdir_alias.h"

enum {
    NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
    /* A write through a mapping is heard of only when its file is closed. */
    CONTENT_EVENTS = IN_MODIFY | IN_CLOSE_WRITE,
};

static bool can_change(const struct source *source)
{
    return !source->frozen && !source->masked;
}

/* The limit is for all of a user's programs, and an editor needs its share. */
unsigned view_watch_allowance(void)
{
    g_autofree char *limit = NULL;

    g_file_get_contents("/proc/sys/fs/inotify/max_user_watches", &limit, NULL, NULL);
    return limit ? g_ascii_strtoull(limit, NULL, 10) / 2 : UINT_MAX;
}

void view_watch_add(struct view *view, struct node *node)
{
    if (!can_change(node->source) || node->source->remote || view->inotify < 0 ||
        g_hash_table_size(view->watches) >= view->most_watches)
        return;
    int fd = descriptor_of_directory(view, node);
    struct attr now;

    if (fd < 0)
        return;
    /* A directory that is reached by two paths is watched for the first. */
    int watch = inotify_add_watch(view->inotify, file_fd_path(fd).text,
                                  NAME_EVENTS | CONTENT_EVENTS | IN_ATTRIB | IN_MASK_CREATE);
    if (watch < 0)
        return;
    node->directory->watch = watch;
    g_hash_table_insert(view->watches, GINT_TO_POINTER(watch), node);
    if (attr_read(fd, "", &now, NULL) == 0)
        refresh_attr(view, node, &now);
}

void view_watch_remove(struct view *view, struct node *node)
{
    int watch = node->directory->watch;

    if (watch >= 0 && g_hash_table_remove(view->watches, GINT_TO_POINTER(watch)))
        inotify_rm_watch(view->inotify, watch);
    node->directory->watch = -1;
}

bool view_watch_is_loose(const struct node *node)
{
    if (!node_follows_base(node) || !can_change(node->source))
        return false;
    if (node->directory)
        return node->directory->watch < 0;
    return node->source->remote || (node->names && view_watch_is_loose(node->names->parent));
}

static uint32_t seconds(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_SECOND;
}

void view_watch_note_resizing(struct view *view, struct node *node, bool resizing)
{
    if (resizing)
        g_hash_table_insert(view->resizing, node, GUINT_TO_POINTER(seconds() + 2));
    else
        g_hash_table_remove(view->resizing, node);
}

/*
 * Whether the kernel may hold an old size that a read would not correct. A short read tells it that
 * a file has shrunk, unless a notice crosses that read; nothing tells it that one has grown. This
 * ends when it asks for the size, or when the notice is long past.
 */
bool view_watch_is_resizing(struct view *view, const struct node *node)
{
    uint32_t until = GPOINTER_TO_UINT(g_hash_table_lookup(view->resizing, node));
    return until && seconds() < until;
}

static void notice_clear(void *notice)
{
    g_free(((struct view_notice *)notice)->name);
}

GArray *view_watch_notices_new(void)
{
    GArray *notices = g_array_new(false, false, sizeof(struct view_notice));

    g_array_set_clear_func(notices, notice_clear);
    return notices;
}

void view_watch_notice(struct view *view, struct node *node, const char *name)
{
    if (!name && node_follows_base(node))
        rewrite_forget(view, node);
    if (node->lookups == 0 && !node_is_root(node))
        return;
    if (view->notices->len == 0)
        eventfd_write(view->wake, 1);
    struct view_notice notice = {.id = node->id, .name = g_strdup(name)};
    g_array_append_val(view->notices, notice);
}

static void hear_of_name(struct view *view, struct node *parent, const char *name, uint32_t mask)
{
    struct entry *entry = view_entry_find(parent, name);

    if (entry && (entry->node || entry->staged)) {
        refresh_entry(view, entry);
        /* Two writes within one tick of the clock leave the same times. */
        if (entry->node && mask & (CONTENT_EVENTS | IN_ATTRIB) && node_follows_base(entry->node)) {
            entry->node->no_xattrs = false;
            view_watch_notice(view, entry->node, NULL);
        }
    } else if (mask & NAME_EVENTS && parent->directory->entered) {
        if (mask & (IN_DELETE | IN_MOVED_FROM) && entry)
            view_entry_free(view, entry);
        else if (mask & (IN_CREATE | IN_MOVED_TO) && parent->directory->listed)
            view_entry_add(parent, name);
        view_watch_notice(view, parent, name);
    }
}

static void hear(struct view *view, const struct inotify_event *event, const char *name)
{
    struct node *node = g_hash_table_lookup(view->watches, GINT_TO_POINTER(event->wd));

    if (event->mask & IN_Q_OVERFLOW)
        refresh_all(view);
    if (!node)
        return;
    if (event->mask & IN_IGNORED)
        view_watch_remove(view, node);
    if (event->len > 0)
        hear_of_name(view, node, name, event->mask);
    if (event->len == 0 || event->mask & NAME_EVENTS) {
        view_watch_notice(view, node, NULL);
        refresh_node(view, node);
    }
}

void view_notice_fds(struct view *view, int fds[2])
{
    fds[0] = view->inotify;
    fds[1] = view->wake;
}

GArray *view_take_notices(struct view *view)
{
    char buffer[16384];
    ssize_t size = read(view->inotify, buffer, sizeof buffer);
    eventfd_t ignored;

    for (ssize_t at = 0; at < size;) {
        struct inotify_event event;

        memcpy(&event, buffer + at, sizeof event);
        hear(view, &event, buffer + at + sizeof event);
        at += (ssize_t)sizeof event + event.len;
    }
    GArray *taken = view->notices;
    view->notices = view_watch_notices_new();
    eventfd_read(view->wake, &ignored);
    return taken;
}

void view_notice_files(struct view *view)
{
    g_autoptr(GPtrArray) nodes = ux_table_values(view->nodes);

    EACH (struct node, node, nodes)
        if (S_ISREG(node->attr.mode))
            view_watch_notice(view, node, NULL);
}

/*
 * The last close of an inotify descriptor waits out a grace period, which is longer than all the
 * rest of a short run. So it is left in flight, in a socket that holds itself, for the kernel's
 * garbage collector to close.
 */
void view_watch_close(struct view *view)
{
    AUTO_FD inotify = fd_take(&view->inotify);
    int pair[2];

    g_hash_table_remove_all(view->watches);
    if (inotify < 0 || socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair) < 0)
        return;
    ux_socket_send(pair[0], "", 1, (int[]){inotify, pair[1]}, 2);
    fd_close(&inotify);
    close(pair[1]);
    close(pair[0]);
}
