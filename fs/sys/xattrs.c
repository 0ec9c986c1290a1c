#include "sys/xattrs.h"

#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>

#include "sys/durable.h"
#include "sys/files.h"

bool xattrs_next(GBytes *set, struct xattr *xattr)
{
    size_t total = 0;
    const char *start = set ? g_bytes_get_data(set, &total) : NULL;

    if (!start)
        return false;
    const char *at = xattr->name ? (const char *)xattr->value + xattr->size : start;
    size_t left = start + total - at;
    size_t header = strnlen(at, left) + 1 + sizeof xattr->size;

    if (header > left)
        return false;
    xattr->name = at;
    xattr->value = at + header;
    memcpy(&xattr->size, at + header - sizeof xattr->size, sizeof xattr->size);
    return xattr->size <= left - header;
}

bool xattrs_find(GBytes *set, const char *name, struct xattr *ret)
{
    for (struct xattr each = {0}; xattrs_next(set, &each);) {
        if (strcmp(each.name, name) == 0) {
            *ret = each;
            return true;
        }
    }
    return false;
}

static void append(GByteArray *out, struct xattr xattr)
{
    g_byte_array_append(out, (const void *)xattr.name, strlen(xattr.name) + 1);
    g_byte_array_append(out, (const void *)&xattr.size, sizeof xattr.size);
    g_byte_array_append(out, xattr.value, xattr.size);
}

void xattrs_set(GBytes **set, const char *name, const void *value, uint32_t size)
{
    GByteArray *out = g_byte_array_new();

    for (struct xattr each = {0}; xattrs_next(*set, &each);)
        if (strcmp(each.name, name) < 0)
            append(out, each);
    if (value)
        append(out, (struct xattr){name, value, size});
    for (struct xattr each = {0}; xattrs_next(*set, &each);)
        if (strcmp(each.name, name) > 0)
            append(out, each);
    g_bytes_unref(*set);
    *set = g_byte_array_free_to_bytes(out);
    if (g_bytes_get_size(*set) == 0)
        g_clear_pointer(set, g_bytes_unref);
}

int xattrs_read(int fd, GBytes **ret)
{
    struct file_fd_path path = file_fd_path(fd);
    ssize_t size = SYS(listxattr(path.text, NULL, 0));
    g_autoptr(GBytes) set = NULL;

    if (size != -EOPNOTSUPP && TRY(size) > 0) {
        g_autofree char *names = g_malloc(XATTR_LIST_MAX);
        g_autofree char *value = g_malloc(XATTR_SIZE_MAX);

        size = TRY(SYS(listxattr(path.text, names, XATTR_LIST_MAX)));
        for (const char *name = names; name < names + size; name += strlen(name) + 1) {
            ssize_t length = SYS(getxattr(path.text, name, value, XATTR_SIZE_MAX));
            if (length != -ENODATA)
                xattrs_set(&set, name, value, TRY(length));
        }
    }
    *ret = g_steal_pointer(&set);
    return 0;
}

/* A security module labels each new inode itself, and may not let us change that. */
static int ignore_label_error(const char *name, int r)
{
    return (r == -EPERM || r == -EACCES) && g_str_has_prefix(name, "security.") ? 0 : r;
}

static int apply_one(const char *path, GBytes *now, struct xattr new)
{
    struct xattr old;

    if (xattrs_find(now, new.name, &old) && old.size == new.size &&
        memcmp(old.value, new.value, new.size) == 0)
        return 0;
    return ignore_label_error(new.name, DURABLE(setxattr(path, new.name, new.value, new.size, 0)));
}

int xattrs_apply(int fd, GBytes *set)
{
    struct file_fd_path path = file_fd_path(fd);
    g_autoptr(GBytes) now = NULL;
    struct xattr other;

    TRY(xattrs_read(fd, &now));
    for (struct xattr old = {0}; xattrs_next(now, &old);)
        if (!xattrs_find(set, old.name, &other))
            TRY(ignore_label_error(old.name, DURABLE(removexattr(path.text, old.name))));
    /* The ACL comes last, since it may take away the right to set the other attributes. */
    for (struct xattr new = {0}; xattrs_next(set, &new);)
        if (strcmp(new.name, XATTR_ACL_ACCESS) != 0)
            TRY(apply_one(path.text, now, new));
    return xattrs_find(set, XATTR_ACL_ACCESS, &other) ? apply_one(path.text, now, other) : 0;
}
