/*
 * Sets metadata in place, and gives an ordinary user the rights to rename in a read-only directory
 * of their own.
 */
#include <fcntl.h>
#include <string.h>

#include "commit/internal.h"

bool touch_needs_rights(const struct attr *attr)
{
    return S_ISDIR(attr->mode) && ~attr->mode & S_IRWXU && attr->uid == geteuid() && attr->uid != 0;
}

int touch_begin(const struct plan *plan, const struct touch *touch, const char *path,
                struct barrier *barrier)
{
    AUTO_FD fd = TRY(plan_open_touched(plan, touch, path));
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    if (touch_needs_rights(&now)) {
        now.mode |= S_IRWXU;
        TRY(attr_apply(fd, &now, ATTR_MODE, NULL));
    }
    return touch_sync(plan, touch, fd, barrier);
}

/* An entry that cannot be opened is synced by syncing its whole filesystem. */
int touch_sync(const struct plan *plan, const struct touch *touch, int fd, struct barrier *barrier)
{
    mode_t mode = touch->is.before.mode;
    AUTO_FD readable = S_ISDIR(mode) || S_ISREG(mode) ? ux_path_open(fd, "", O_RDONLY) : -EACCES;

    if (readable != -EACCES)
        return durable_barrier_add(barrier, TRY(readable));
    AUTO_FD parent = file_open_parent(plan->top_fd, touch->old_path ?: ".");
    readable = ux_path_open(parent < 0 ? plan->top_fd : parent, ".", O_RDONLY);
    return durable_barrier_add_filesystem(barrier, TRY(readable));
}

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
