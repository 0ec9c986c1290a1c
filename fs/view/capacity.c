/*
 * Refuses changes that a remote or a read-only mount cannot store, so that a commit drops nothing.
 */
#include "view/guard.h"

enum {
    EXECUTION_BITS = S_IXUSR | S_ISUID | S_ISGID
};

static const struct source *remote_of(const struct node *node)
{
    const struct source *destination = node_destination(node);
    return destination && destination->attached ? destination : NULL;
}

bool capacity_is_limited(const struct node *node)
{
    return remote_of(node);
}

int capacity_check_change(const struct node *node)
{
    if (node->source && node->source->read_only)
        return -EROFS;
    g_autofree char *origin = node->source && node->source->attached ? node_origin(node) : NULL;
    return !origin || attached_is_writable(node->source, origin) ? 0 : -EROFS;
}

/*
 * The path of NAME from the top of its remote. A remote's directories cannot be moved, so the
 * origin of each is also its path.
 */
static char *path_from_top(const struct node *parent, const char *name)
{
    if (parent->source)
        return g_build_filename(ux_path_below(parent->directory->origin, parent->source->path),
                                name, NULL);

    g_autofree char *longer = g_build_filename(parent->names->name, name, NULL);
    return path_from_top(parent->names->parent, longer);
}

int capacity_check_name(const struct node *parent, const char *name)
{
    const struct source *remote = remote_of(parent);
    g_autofree char *path = remote ? path_from_top(parent, name) : NULL;

    return !remote || remote_takes_name(remote->attached, path) ? 0 : -EINVAL;
}

/* The mode that a file will have when it is read back from a remote with this CAPACITY. */
static mode_t storable_mode(const struct capabilities *capacity, mode_t mode)
{
    if (!S_ISREG(mode))
        return (mode & S_IFMT) | (S_ISDIR(mode) ? 0755 : ACCESSPERMS);
    if (capacity->modes == ACCESSPERMS)
        return mode & (S_IFMT | ACCESSPERMS);
    return S_IFREG | (mode & capacity->modes ? 0755 : 0644);
}

int capacity_fit_new(const struct node *parent, struct attr *attr)
{
    const struct source *remote = remote_of(parent);
    const struct capabilities *capacity = remote ? remote_capabilities(remote->attached) : NULL;

    if (!capacity)
        return 0;
    if (!S_ISREG(attr->mode) && !S_ISDIR(attr->mode) &&
        !(S_ISLNK(attr->mode) && capacity->has_links))
        return -EPERM;
    attr->mode = storable_mode(capacity, attr->mode);
    attr->uid = parent->attr.uid;
    attr->gid = parent->attr.gid;
    return 0;
}

/*
 * Changing a bit that affects execution fails if the remote cannot store it. Programs set the other
 * bits routinely, so those are dropped without an error, as stat(2) then shows.
 */
int capacity_fit_attr(const struct node *node, struct attr *wanted, unsigned parts)
{
    const struct source *remote = remote_of(node);
    const mode_t mode = (node->attr.mode & S_IFMT) | (wanted->mode & ALLPERMS);

    if (!remote)
        return 0;
    wanted->mode = storable_mode(remote_capabilities(remote->attached), mode);
    if (parts & ATTR_MODE && S_ISREG(mode) && (wanted->mode ^ mode) & EXECUTION_BITS)
        return -EPERM;
    if (parts & ATTR_OWNER && ((wanted->uid != (uid_t)-1 && wanted->uid != node->attr.uid) ||
                               (wanted->gid != (gid_t)-1 && wanted->gid != node->attr.gid)))
        return -EPERM;
    return parts & VIEW_SET_SIZE ? capacity_check_size(node, wanted->size) : 0;
}

int capacity_check_size(const struct node *node, uint64_t size)
{
    const struct source *remote = remote_of(node);
    const uint64_t largest = remote ? remote_capabilities(remote->attached)->largest : 0;

    return largest && size > largest ? -EFBIG : 0;
}

/* No remote can rename a directory atomically. On -EXDEV, mv(1) and similar programs copy it. */
int capacity_check_move(const struct node *node, const struct node *from, const struct node *to)
{
    const bool is_remote_directory = node->directory && node->source && remote_of(node);
    return remote_of(from) != remote_of(to) || is_remote_directory ? -EXDEV : 0;
}
