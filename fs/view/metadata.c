/* Attributes and extended attributes. */
#include <string.h>
#include <sys/xattr.h>

#include "sys/xattrs.h"
#include "view/internal.h"

/* All of a node's xattrs are one row, and a listing of them must fit the kernel's buffer. */
enum {
    XATTRS_MAX = 64 * 1024 + 512
};

/* How long ago a time may be, in nanoseconds, for a program to have meant the present by it. */
enum {
    PRESENT = 100 * 1000 * 1000
};

void metadata_touch(struct view *view, struct node *node, unsigned changed)
{
    node->attr.ctime = attr_now();
    if (changed & (ATTR_MTIME | CHANGED_ENTRIES)) {
        node->attr.mtime = node->attr.ctime;
        node->staged->changed &= ~MTIME_NOTES;
    }
    node->staged->changed |= changed;
    writer_mark_node(view, node);
}

int view_get_attr(struct view *view, uint64_t id, struct view_node *ret)
{
    struct node *node;

    warm_attr(view, id);
    TRY(node_get(view, id, &node));
    if (view_watch_is_loose(node)) {
        refresh_node(view, node);
        TRY(node_get(view, id, &node));
    }
    node_describe(view, node, ret);
    return 0;
}

static int set_mode(struct view *view, struct node *node, mode_t mode)
{
    g_autoptr(GBytes) xattrs = NULL;
    struct xattr acl;

    /* An unreadable origin keeps its ACL, which the commit's chmod then brings into line. */
    if (metadata_xattrs(node, &xattrs) == 0 && xattrs_find(xattrs, XATTR_ACL_ACCESS, &acl)) {
        TRY(copy_up_xattrs(view, node));
        acl_follow_mode(&node->staged->xattrs, mode);
        node->staged->changed |= ATTR_XATTRS;
    }
    node->attr.mode = (node->attr.mode & S_IFMT) | (mode & ALLPERMS);
    return 0;
}

/* A time from before the file LAST_CHANGED is a copy of another's, however recent it is. */
static void set_mtime(struct node *node, int64_t mtime, int64_t last_changed)
{
    const int64_t now = node->attr.ctime;

    node->attr.mtime = mtime;
    if (mtime > now || mtime < MAX(now - PRESENT, last_changed))
        node->staged->changed |= MTIME_CHOSEN;
}

int view_set_attr(struct view *view, uint64_t id, const struct attr *given, unsigned parts,
                  struct view_node *ret)
{
    struct attr fitted = *given, *wanted = &fitted;
    struct node *node;

    if (parts & VIEW_SET_SIZE)
        content_await(view, id, wanted->size);
    TRY(node_get(view, id, &node));
    TRY(capacity_fit_attr(node, wanted, parts));
    const enum object_touch touch =
        parts && !(parts & ~(ATTR_ATIME | ATTR_MTIME)) ? pin_judge_touch(view, node) : TOUCH_PLAIN;

    if (touch == TOUCH_IGNORED)
        return view_get_attr(view, id, ret);
    int r = parts == 0 && view->guard.policy ? -EACCES : copy_up_for_change(view, node);
    if (r == -EACCES && parts == 0)
        return view_get_attr(view, id, ret); /* a chown that changes nothing */
    TRY(r == -EACCES && !(parts & VIEW_SET_SIZE) ? -EPERM : r);
    if (parts & VIEW_SET_SIZE)
        TRY(S_ISREG(node->attr.mode) ? content_truncate(view, node, wanted->size) : -EINVAL);
    if (touch == TOUCH_COPIES)
        TRY(copy_up_content(view, node, UINT64_MAX, PACE_LOCKED));
    if (parts & ATTR_MODE)
        TRY(set_mode(view, node, wanted->mode));
    const int64_t last_changed = node->attr.ctime;

    metadata_touch(view, node, (parts & ATTR_ALL) | (parts & VIEW_SET_SIZE ? ATTR_MTIME : 0));
    if (parts & ATTR_OWNER && wanted->uid != (uid_t)-1)
        node->attr.uid = wanted->uid;
    if (parts & ATTR_OWNER && wanted->gid != (gid_t)-1)
        node->attr.gid = wanted->gid;
    if (parts & ATTR_ATIME)
        node->attr.atime = wanted->atime;
    if (parts & ATTR_MTIME)
        set_mtime(node, wanted->mtime, last_changed);
    node_describe(view, node, ret);
    return 0;
}

int metadata_xattrs(struct node *node, GBytes **ret)
{
    *ret = NULL;
    if (node->staged && staged_owns_xattrs(node->staged)) {
        *ret = node->staged->xattrs ? g_bytes_ref(node->staged->xattrs) : NULL;
        return 0;
    }
    if (node->no_xattrs)
        return 0;
    g_autofree char *path = node_origin(node);
    if (path)
        TRY(source_read_xattrs(node->source, path, ret));
    node->no_xattrs = !*ret;
    return 0;
}

int view_get_xattrs(struct view *view, uint64_t id, GBytes **ret)
{
    struct node *node;

    TRY(node_get(view, id, &node));
    if (node->staged || node->no_xattrs || !node_is_remote(node) || !node->names)
        return metadata_xattrs(node, ret);
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node);

    return AWAY(view, source_read_xattrs(source, path, ret));
}

/* What could not be committed is refused now. */
static int check_xattr_name(const char *name)
{
    if (g_str_has_prefix(name, "user.") || strcmp(name, XATTR_ACL_ACCESS) == 0 ||
        strcmp(name, XATTR_ACL_DEFAULT) == 0)
        return 0;
    if (g_str_has_prefix(name, "security.") || g_str_has_prefix(name, "trusted."))
        return geteuid() == 0 ? 0 : -EPERM;
    return -EOPNOTSUPP;
}

int view_set_xattr(struct view *view, uint64_t id, const char *name, const void *value, size_t size,
                   int flags)
{
    g_autoptr(GBytes) xattrs = NULL;
    struct node *node;
    struct xattr old;

    TRY(node_get(view, id, &node));
    TRY(metadata_xattrs(node, &xattrs));
    bool exists = xattrs_find(xattrs, name, &old);
    if (!exists && !value)
        return g_str_has_prefix(name, "system.posix_acl_") ? 0 : -ENODATA;
    if (flags & (exists ? XATTR_CREATE : XATTR_REPLACE))
        return exists ? -EEXIST : -ENODATA;
    TRY(capacity_is_limited(node) ? -EOPNOTSUPP : check_xattr_name(name));
    TRY(quota_check(view, size));
    xattrs_set(&xattrs, name, value, size);
    if (value && g_bytes_get_size(xattrs) > XATTRS_MAX)
        return -ENOSPC;

    TRY(copy_up_for_change(view, node));
    bool sets_mode = value && strcmp(name, XATTR_ACL_ACCESS) == 0;
    if (sets_mode)
        acl_set_mode(&xattrs, &node->attr.mode);
    g_bytes_unref(node->staged->xattrs);
    node->staged->xattrs = g_steal_pointer(&xattrs);
    metadata_touch(view, node, ATTR_XATTRS | (sets_mode ? ATTR_MODE : 0));
    return 0;
}

int view_statfs(struct view *view, struct statvfs *ret)
{
    TRY(stage_statfs(view->stage, ret));
    ret->f_namemax = NAME_MAX;
    quota_limit(view, ret);
    return 0;
}
