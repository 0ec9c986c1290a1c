/* Setting metadata in place, and the rights that an ordinary user needs to rename
 * in a directory. */
#include <fcntl.h>
#include <string.h>

#include "commit/plan.h"

/* -ENOENT unless PATH leads to the touch's inode. */
int touch_open(const struct plan *plan, const struct touch *touch, const char *path)
{
    AUTO_FD fd = path ? ux_path_open(plan->workspace, path, O_PATH) : -ENOENT;
    struct attr now;

    if (fd == -ENOTDIR || fd == -ELOOP)
        return -ENOENT;
    TRY(attr_read(TRY(fd), "", &now, NULL));
    return attr_same_inode(&now, &touch->is.before) ? fd_take(&fd) : -ENOENT;
}

bool touch_needs_rights(const struct attr *attr)
{
    return S_ISDIR(attr->mode) && ~attr->mode & S_IRWXU && attr->uid == geteuid() && attr->uid != 0;
}

int touch_give_rights(int fd)
{
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    if (!touch_needs_rights(&now))
        return 0;
    now.mode |= S_IRWXU;
    return attr_apply(fd, &now, ATTR_MODE, NULL);
}

/* What cannot be opened is synced with its whole filesystem. */
int touch_sync(const struct plan *plan, const struct touch *touch, int fd, struct barrier *barrier)
{
    mode_t mode = touch->is.before.mode;
    AUTO_FD readable = S_ISDIR(mode) || S_ISREG(mode) ? ux_path_open(fd, "", O_RDONLY) : -EACCES;

    if (readable != -EACCES)
        return durable_barrier_add(barrier, TRY(readable));
    AUTO_FD parent = file_open_parent(plan->workspace, touch->old_path ?: ".");
    readable = ux_path_open(parent < 0 ? plan->workspace : parent, ".", O_RDONLY);
    return durable_barrier_add_filesystem(barrier, TRY(readable));
}

/* A user may rename in another's directory, but not set its times. */
int touch_apply(int fd, const struct attr *attr, unsigned parts, GBytes *xattrs)
{
    int r = attr_apply(fd, attr, parts, xattrs);
    return r == -EPERM && parts == ATTR_MTIME && S_ISDIR(attr->mode) ? 0 : r;
}

unsigned touch_path_depth(const char *path)
{
    unsigned depth = 1;

    if (!path || strcmp(path, ".") == 0)
        return 0;
    for (; (path = strchr(path, '/')); path++)
        depth++;
    return depth;
}

static int compare(const void *first, const void *second, void *by_old_path)
{
    const struct touch *a = *(struct touch *const *)first, *b = *(struct touch *const *)second;

    if (by_old_path)
        return (int)touch_path_depth(b->old_path) - (int)touch_path_depth(a->old_path);
    return (int)touch_path_depth(b->new_path) - (int)touch_path_depth(a->new_path);
}

void touch_sort(struct plan *plan, bool by_old_path)
{
    g_ptr_array_sort_with_data(plan->touches, compare, GINT_TO_POINTER(by_old_path));
}
