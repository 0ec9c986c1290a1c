/* The operations on attributes and extended attributes. */
#include <string.h>
#include <sys/xattr.h>

#include "sys/xattrs.h"
#include "view/git_support.h"

enum {
    /* All of a node's xattrs are one row, and a listing of them must fit the kernel's buffer. */
    XATTRS_MAX = 64 * 1024 + 512,
    /* A program that sets a time less than this many nanoseconds ago is taken to mean "now". */
    PRESENT = 100 * 1000 * 1000,
};

static uint64_t shown_size(struct view *view, struct node *node)
{
    if (S_ISLNK(node->attr.mode))
        return links_shown_size(view, node);
    GBytes *rewritten = rewrite_shown(view, node);

    return rewritten ? g_bytes_get_size(rewritten) : node->attr.size;
}

void metadata_describe(struct view *view, struct node *node, struct view_node *ret)
{
    const struct attr *attr = &node->attr;

    notices_set_resizing(view, node, false);
    ret->id = node->id;
    ret->generation = node->directory ? node->directory->lives : 0;
    ret->unwatched = node_is_unwatched(node);
    ret->stat = (struct stat){
        .st_ino = node->number,
        .st_mode = attr->mode,
        .st_nlink = attr->nlink,
        .st_uid = attr->uid,
        .st_gid = attr->gid,
        .st_rdev = attr->rdev,
        .st_size = (off_t)shown_size(view, node),
        .st_blocks = (blkcnt_t)attr->blocks,
        .st_blksize = 4096,
        .st_atim = attr_timespec(attr->atime),
        .st_mtim = attr_timespec(attr->mtime),
        .st_ctim = attr_timespec(attr->ctime),
    };
}

int view_get_attr(struct view *view, uint64_t id, struct view_node *ret)
{
    struct node *node;

    warm_attr(view, id);
    TRY(node_get(view, id, &node));
    if (node_is_unwatched(node)) {
        refresh_node(view, node);
        TRY(node_get(view, id, &node));
    }
    metadata_describe(view, node, ret);
    return 0;
}

static int set_mode(struct view *view, struct node *node, mode_t mode)
{
    g_autoptr(GBytes) xattrs = NULL;
    struct xattr acl;

    /* If the origin's ACL cannot be read it stays as it is, and the commit's chmod adjusts it. */
    if (node_xattrs(node, &xattrs) == 0 && xattrs_find(xattrs, XATTR_ACL_ACCESS, &acl)) {
        TRY(copy_up_xattrs(view, node));
        acl_follow_mode(&node->staged->xattrs, mode);
        node->staged->changed |= ATTR_XATTRS;
    }
    node->attr.mode = (node->attr.mode & S_IFMT) | (mode & ALLPERMS);
    return 0;
}

/* A time earlier than LAST_CHANGED was copied from another file, however recent it is. */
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
        io_await_change(view, id, wanted->size, 0);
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
        TRY(S_ISREG(node->attr.mode) ? io_truncate(view, node, wanted->size) : -EINVAL);
    if (touch == TOUCH_COPIES)
        TRY(copy_up_content(view, node, UINT64_MAX, COPY_LOCKED));
    if (parts & ATTR_MODE)
        TRY(set_mode(view, node, wanted->mode));
    const int64_t last_changed = node->attr.ctime;

    dirty_touch(view, node, (parts & ATTR_ALL) | (parts & VIEW_SET_SIZE ? ATTR_MTIME : 0));
    if (parts & ATTR_OWNER && wanted->uid != (uid_t)-1)
        node->attr.uid = wanted->uid;
    if (parts & ATTR_OWNER && wanted->gid != (gid_t)-1)
        node->attr.gid = wanted->gid;
    if (parts & ATTR_ATIME)
        node->attr.atime = wanted->atime;
    if (parts & ATTR_MTIME)
        set_mtime(node, wanted->mtime, last_changed);
    metadata_describe(view, node, ret);
    return 0;
}

int view_get_xattrs(struct view *view, uint64_t id, GBytes **ret)
{
    struct node *node;

    TRY(node_get(view, id, &node));
    if (node->staged || node->no_xattrs || !node_is_slow(node) || !node->names)
        return node_xattrs(node, ret);
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node);

    return UNLOCKED(view, source_read_xattrs(source, path, ret));
}

/* Refuses the names that a commit would be unable to set. */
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
    TRY(node_xattrs(node, &xattrs));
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
    dirty_touch(view, node, ATTR_XATTRS | (sets_mode ? ATTR_MODE : 0));
    return 0;
}

int view_statfs(struct view *view, struct statvfs *ret)
{
    TRY(stage_statfs(view->stage, ret));
    ret->f_namemax = NAME_MAX;
    quota_limit(view, ret);
    return 0;
}
