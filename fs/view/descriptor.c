/*
 * A small cache of open descriptors, and a few more that stay open for as long as their nodes last.
 * The view sees no open(2) or close(2), so it has no other descriptors for files.
 */
#include <fcntl.h>

#include "view/cache.h"

static int cached(struct view *view, const struct node *node)
{
    size_t slot = node->id % DESCRIPTORS;

    if (node->retains_fd)
        return GPOINTER_TO_INT(g_hash_table_lookup(view->retained, node));
    return view->descriptors[slot].id == node->id ? view->descriptors[slot].fd : -ENOENT;
}

void descriptor_cache(struct view *view, struct node *node, int fd)
{
    size_t slot = node->id % DESCRIPTORS;

    if (node->retains_fd) {
        close(cached(view, node));
        g_hash_table_remove(view->retained, node);
        node->retains_fd = false;
        if (fd < 0)
            return;
    }
    if (view->descriptors[slot].id)
        close(view->descriptors[slot].fd);
    view->descriptors[slot].id = fd < 0 ? 0 : node->id;
    view->descriptors[slot].fd = fd;
}

void descriptor_drop(struct view *view, struct node *node)
{
    if (cached(view, node) >= 0)
        descriptor_cache(view, node, -1);
}

void descriptor_drop_all(struct view *view)
{
    for (size_t slot = 0; slot < DESCRIPTORS; slot++) {
        if (view->descriptors[slot].id)
            close(view->descriptors[slot].fd);
        view->descriptors[slot].id = 0;
    }
}

void descriptor_retain(struct view *view, struct node *node)
{
    const int fd = cached(view, node);

    if (fd < 0 || node->retains_fd || g_hash_table_size(view->retained) >= RETAINED_MAX)
        return;
    view->descriptors[node->id % DESCRIPTORS].id = 0;
    g_hash_table_insert(view->retained, node, GINT_TO_POINTER(fd));
    node->retains_fd = true;
}

int descriptor_of_directory(struct view *view, struct node *node)
{
    int fd = cached(view, node);

    if (fd < 0) {
        fd = TRY(source_open(node->source, node->directory->origin, O_PATH | O_DIRECTORY));
        descriptor_cache(view, node, fd);
    }
    return fd;
}

int descriptor_of_data(struct view *view, struct node *node)
{
    int fd = cached(view, node);

    if (fd < 0) {
        fd = stage_open_data(view->stage, node->staged->data, O_RDWR);
        if (fd < 0)
            return fd == -ENOENT ? -EIO : fd;
        descriptor_cache(view, node, fd);
    }
    return fd;
}

static int open_origin(struct view *view, struct node *node)
{
    const int known = cached(view, node);

    if (known >= 0)
        return known;

    g_autofree char *path = node_origin(node);
    struct attr now;
    AUTO_FD fd = path ? source_open_file(node->source, path, &now) : -ESTALE;

    /* If the name now leads to another file, fail: a reader must not get some bytes of each. */
    if (TRY(fd) >= 0 && !node->staged && !attr_same_inode(&now, &node->attr))
        return -ESTALE;
    descriptor_cache(view, node, fd);
    return fd_take(&fd);
}

int descriptor_of_origin(struct view *view, struct node *node)
{
    const int fd = TRY(open_origin(view, node));
    struct attr now;

    if (!node->source->frozen) {
        g_autofree char *path = node->source->preserved >= 0 ? node_origin(node) : NULL;

        TRY(source_read_attr(node->source, path, fd, &now));
        node_refresh_attr(view, node, &now);
    }
    return fd;
}

int descriptor_of_contents(struct view *view, struct node *node)
{
    return node_follows_base(node) ? descriptor_of_origin(view, node)
                                   : descriptor_of_data(view, node);
}

int descriptor_unrefreshed(struct view *view, struct node *node)
{
    return node_follows_base(node) ? open_origin(view, node) : descriptor_of_data(view, node);
}

int descriptor_dup(int fd)
{
    return SYS(fcntl(TRY(fd), F_DUPFD_CLOEXEC, 0));
}
