/* The inotify watches on the directories of a live base. refresh.c handles their events. */
#include "ux/socket.h"
#include "view/cache.h"

/* The kernel's limit is for all of a user's programs, and an editor needs its share. */
unsigned watches_limit(void)
{
    g_autofree char *limit = NULL;

    g_file_get_contents("/proc/sys/fs/inotify/max_user_watches", &limit, NULL, NULL);
    return limit ? g_ascii_strtoull(limit, NULL, 10) / 2 : UINT_MAX;
}

void watches_add(struct view *view, struct node *node)
{
    if (!source_can_change(node->source) || node->source->remote || view->inotify < 0 ||
        g_hash_table_size(view->watches) >= view->most_watches)
        return;
    int fd = descriptor_of_directory(view, node);
    struct attr now;

    if (fd < 0)
        return;
    /* A directory that has two paths is watched only under the path that was looked up first. */
    int watch = inotify_add_watch(view->inotify, file_fd_path(fd).text,
                                  NAME_EVENTS | CONTENT_EVENTS | IN_ATTRIB | IN_MASK_CREATE);
    if (watch < 0)
        return;
    node->directory->watch = watch;
    g_hash_table_insert(view->watches, GINT_TO_POINTER(watch), node);
    if (source_read_attr(node->source, node->directory->origin, fd, &now) == 0)
        node_refresh_attr(view, node, &now);
}

void watches_remove(struct view *view, struct node *node)
{
    int watch = node->directory->watch;

    if (watch >= 0 && g_hash_table_remove(view->watches, GINT_TO_POINTER(watch)))
        inotify_rm_watch(view->inotify, watch);
    node->directory->watch = -1;
}

/*
 * The last close of an inotify descriptor waits for an RCU grace period, which takes longer than
 * all the rest of a short run. So the descriptor is sent over a socket, together with that socket's
 * receiving end, and the kernel's garbage collector closes it later.
 */
void watches_close(struct view *view)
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
