/*
 * The FUSE request handlers. Each decodes its request, calls the view and replies once. A worker
 * holds the view's lock around each of them.
 *
 * The cost of a view is in the number of requests, so the kernel is told to cache everything, and
 * is sent a notice when something that it cached changes. OPEN, CREATE, FLUSH and locks are
 * declined. The kernel then stops sending them, retains pages across opens, and handles locks
 * itself.
 */
#include <string.h>

#include "fuse/internal.h"
#include "sys/xattrs.h"
#include "ux/path.h"

static const double FOREVER = 1e9, UNWATCHED = 1.0;

static struct session *session_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

static struct view *view_of(fuse_req_t request)
{
    return session_of(request)->view;
}

static uint64_t id_of(fuse_req_t request, fuse_ino_t inode)
{
    return inode == FUSE_ROOT_ID ? session_of(request)->root : inode;
}

/*
 * Tells the observer of a change to INODE, or to NAME in it, if its result R is success. Returns R.
 */
static int observed(fuse_req_t request, int r, fuse_ino_t inode, const char *name,
                    enum ux_touch touch)
{
    struct session *session = session_of(request);
    g_autofree char *path =
        session->observe && r >= 0 ? view_path(session->view, id_of(request, inode), name) : NULL;

    if (path)
        session->observe(session->observer, fuse_req_ctx(request)->pid, path, touch);
    if (r >= 0)
        guests_pass_on(session, id_of(request, inode), name, touch);
    return r;
}

/* Whether the request is a change that is only being announced: see announcer.c. */
static bool is_announcement(fuse_req_t request)
{
    return announcer_is_helper(session_of(request), fuse_req_ctx(request)->pid);
}

static struct fuse_entry_param encode(fuse_req_t request, const struct view_node *node)
{
    struct fuse_entry_param entry = {
        .ino = node->id,
        .generation = node->generation,
        .attr = node->stat,
        .attr_timeout = node->unwatched ? UNWATCHED : FOREVER,
        .entry_timeout = node->name_unwatched ? UNWATCHED : FOREVER,
    };

    if (node->name_uncached || session_of(request)->host)
        entry.entry_timeout = 0;
    if (session_of(request)->host)
        entry.attr_timeout = 0;
    if (session_of(request)->single_id)
        entry.attr.st_uid = entry.attr.st_gid = 0;
    if (session_of(request)->shows_foreign_owner && S_ISDIR(entry.attr.st_mode)) {
        entry.attr.st_uid = geteuid() == 0 ? NOBODY : 0;
        entry.attr.st_mode |=
            session_of(request)->host ? 0777 : 0555; /* only the mount's owner gets this far */
    }
    return entry;
}

static void reply_status(fuse_req_t request, int r)
{
    fuse_reply_err(request, r < 0 ? -r : 0);
}

static void reply_entry(fuse_req_t request, int r, const struct view_node *node)
{
    struct session *session = session_of(request); /* a reply frees the request */
    struct fuse_entry_param entry = encode(request, node);

    if (r < 0)
        reply_status(request, r);
    else if (fuse_reply_entry(request, &entry) < 0)
        view_forget(session->view, node->id, 1);
    else
        guests_count_lookups(session, node->id, 1);
}

static void reply_attr(fuse_req_t request, int r, const struct view_node *node)
{
    struct fuse_entry_param entry = encode(request, node);

    if (r < 0)
        reply_status(request, r);
    else
        fuse_reply_attr(request, &entry.attr, entry.attr_timeout);
}

static void on_init(void *context, struct fuse_conn_info *connection)
{
    const struct session *session = context;
    /* An ACL names user ids, which a user namespace with a single id cannot show. */
    unsigned wanted = FUSE_CAP_ASYNC_READ | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_READDIRPLUS |
                      FUSE_CAP_CACHE_SYMLINKS | FUSE_CAP_DONT_MASK | FUSE_CAP_ASYNC_DIO |
                      FUSE_CAP_SPLICE_WRITE | (session->single_id ? 0 : FUSE_CAP_POSIX_ACL);

    if (session->host)
        wanted = (wanted & ~FUSE_CAP_CACHE_SYMLINKS) | FUSE_CAP_AUTO_INVAL_DATA;

    /* This replaces libfuse's defaults. With ATOMIC_O_TRUNC and no OPEN, O_TRUNC would be lost. */
    connection->want = wanted & connection->capable;
    connection->max_write = READ_MAX;
}

/* A guest accepts, so that its kernel drops a file's pages at each open. */
static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
    if (session_of(request)->host)
        fuse_reply_open(request, file);
    else
        reply_status(request, -ENOSYS);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct view_node node = {0};
    int r;

    if (announcer_look_up(session_of(request), fuse_req_ctx(request)->pid, id_of(request, parent),
                          name, &node, &r)) {
        reply_entry(request, r, &node);
        return;
    }
    r = view_lookup(view_of(request), id_of(request, parent), name, &node);

    reply_entry(request, r == -ENOENT ? 0 : r, &node); /* id 0 is cached as missing */
}

static void forget(fuse_req_t request, fuse_ino_t inode, uint64_t lookups)
{
    guests_count_lookups(session_of(request), id_of(request, inode), -(int64_t)lookups);
    view_forget(view_of(request), id_of(request, inode), lookups);
}

static void on_forget(fuse_req_t request, fuse_ino_t inode, uint64_t lookups)
{
    forget(request, inode, lookups);
    fuse_reply_none(request);
}

static void on_forget_multi(fuse_req_t request, size_t count, struct fuse_forget_data *forgets)
{
    for (size_t i = 0; i < count; i++)
        forget(request, forgets[i].ino, forgets[i].nlookup);
    fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
    struct view_node node = {0};
    reply_attr(request, view_get_attr(view_of(request), id_of(request, inode), &node), &node);
}

static void on_setattr(fuse_req_t request, fuse_ino_t inode, struct stat *to, int set,
                       struct fuse_file_info *file)
{
    /* With a single id, the only chown that the kernel lets through changes nothing. */
    if (session_of(request)->single_id)
        set &= ~(FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID);

    int64_t now = attr_now();
    struct attr wanted = {
        .mode = to->st_mode,
        .size = to->st_size,
        .uid = set & FUSE_SET_ATTR_UID ? to->st_uid : (uid_t)-1,
        .gid = set & FUSE_SET_ATTR_GID ? to->st_gid : (gid_t)-1,
        .atime = set & FUSE_SET_ATTR_ATIME_NOW ? now : attr_time(to->st_atim),
        .mtime = set & FUSE_SET_ATTR_MTIME_NOW ? now : attr_time(to->st_mtim),
    };
    unsigned parts = (set & FUSE_SET_ATTR_MODE ? ATTR_MODE : 0) |
                     (set & (FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID) ? ATTR_OWNER : 0) |
                     (set & FUSE_SET_ATTR_SIZE ? VIEW_SET_SIZE : 0) |
                     (set & FUSE_SET_ATTR_ATIME ? ATTR_ATIME : 0) |
                     (set & FUSE_SET_ATTR_MTIME ? ATTR_MTIME : 0);
    struct view_node node = {0};
    if (is_announcement(request)) {
        reply_attr(
            request,
            announcer_answer(session_of(request), VIEW_CHANGED, id_of(request, inode), NULL, &node),
            &node);
        return;
    }

    int r = view_set_attr(view_of(request), id_of(request, inode), &wanted, parts, &node);

    reply_attr(request, observed(request, r, inode, NULL, UX_TOUCH_CHANGED), &node);
}

static struct view_new owned_by_caller(fuse_req_t request, struct view_new new)
{
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    bool single_id = session_of(request)->single_id;

    new.uid = single_id ? geteuid() : caller->uid;
    new.gid = single_id ? getegid() : caller->gid;
    new.umask = caller->umask;
    return new;
}

static void create(fuse_req_t request, fuse_ino_t parent, const char *name, struct view_new new)
{
    struct view_node node = {0};

    if (is_announcement(request)) {
        reply_entry(request,
                    announcer_answer(session_of(request), VIEW_CREATED, id_of(request, parent),
                                     name, &node),
                    &node);
        return;
    }

    new = owned_by_caller(request, new);
    int r = view_create(view_of(request), id_of(request, parent), name, &new, &node);
    if (!S_ISSOCK(new.mode)) /* a socket is only a way to reach its process */
        observed(request, r, parent, name, UX_TOUCH_MADE);
    reply_entry(request, r, &node);
}

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                     dev_t rdev)
{
    create(request, parent, name, (struct view_new){.mode = mode, .rdev = rdev});
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    create(request, parent, name, (struct view_new){.mode = S_IFDIR | (mode & ALLPERMS)});
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
    create(request, parent, name, (struct view_new){.mode = S_IFLNK | 0777, .target = target});
}

static void on_link(fuse_req_t request, fuse_ino_t inode, fuse_ino_t parent, const char *name)
{
    struct view_node node = {0};
    int r = view_link(view_of(request), id_of(request, inode), id_of(request, parent), name, &node);

    reply_entry(request, observed(request, r, parent, name, UX_TOUCH_MADE), &node);
}

static void remove_name(fuse_req_t request, fuse_ino_t parent, const char *name, bool is_directory)
{
    const uint64_t id = id_of(request, parent);

    reply_status(request,
                 is_announcement(request)
                     ? announcer_answer(session_of(request), VIEW_REMOVED, id, name, NULL)
                     : observed(request, view_remove(view_of(request), id, name, is_directory),
                                parent, name, UX_TOUCH_REMOVED));
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    remove_name(request, parent, name, false);
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    remove_name(request, parent, name, true);
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                      fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    struct view_new caller = owned_by_caller(request, (struct view_new){0});
    int r = view_rename(view_of(request), id_of(request, parent), name, id_of(request, new_parent),
                        new_name, flags, &caller);

    observed(request, r, parent, name, UX_TOUCH_REMOVED);
    reply_status(request, observed(request, r, new_parent, new_name, UX_TOUCH_CHANGED));
}

static void on_readlink(fuse_req_t request, fuse_ino_t inode)
{
    g_autofree char *target = NULL;
    int r = view_read_link(view_of(request), id_of(request, inode), &target);
    const struct session *session = session_of(request);
    const char *inside =
        r == 0 && session->host && *target == '/' ? ux_path_below(target, session->top) : NULL;

    /* On a guest's mount, the workspace's own path would lead out of the view. */
    if (inside)
        ux_replace(&target, g_build_filename(session->mountpoint, inside, NULL));

    if (r < 0)
        reply_status(request, r);
    else
        fuse_reply_readlink(request, target);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    struct view_extent extent = {0};
    int r = view_read(view_of(request), id_of(request, inode),
                      session_of(request)->host ? 0 : fuse_req_ctx(request)->pid, size, offset,
                      &extent);
    struct fuse_bufvec spliced = {
        .count = 1,
        .buf = {{.size = extent.size,
                 .flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK | FUSE_BUF_FD_RETRY,
                 .fd = extent.fd,
                 .pos = offset}},
    };

    if (r < 0)
        reply_status(request, r);
    else if (extent.bytes)
        fuse_reply_buf(request, g_bytes_get_data(extent.bytes, NULL),
                       g_bytes_get_size(extent.bytes));
    else
        fuse_reply_data(request, &spliced, 0);
    g_bytes_unref(extent.bytes);
}

static void on_write(fuse_req_t request, fuse_ino_t inode, const char *data, size_t size,
                     off_t offset, struct fuse_file_info *file)
{
    const struct view_position position = {offset, file->flags & O_APPEND && !file->writepage};
    if (file->writepage && session_of(request)->mapped)
        g_hash_table_add(session_of(request)->mapped, GSIZE_TO_POINTER(id_of(request, inode)));

    int r = view_write(view_of(request), id_of(request, inode), data, size, position);

    if (observed(request, r, inode, NULL, UX_TOUCH_CHANGED) >= 0) {
        fuse_reply_write(request, size);
        return;
    }
    if (view_note_failed_write(view_of(request), id_of(request, inode), offset, file->writepage))
        notifier_await(session_of(request)->host ?: session_of(request));
    reply_status(request, r);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t inode, int mode, off_t offset, off_t length,
                         struct fuse_file_info *file)
{
    int r = view_allocate(view_of(request), id_of(request, inode), mode, offset, length);

    reply_status(request, observed(request, r, inode, NULL, UX_TOUCH_CHANGED));
}

static void on_lseek(fuse_req_t request, fuse_ino_t inode, off_t offset, int whence,
                     struct fuse_file_info *file)
{
    off_t found = view_seek(view_of(request), id_of(request, inode), offset, whence);

    if (found < 0)
        reply_status(request, (int)found);
    else
        fuse_reply_lseek(request, found);
}

static void synced(void *request, int result)
{
    reply_status(request, result);
}

static void on_fsync(fuse_req_t request, fuse_ino_t inode, int data_only,
                     struct fuse_file_info *file)
{
    view_sync(view_of(request), synced, request);
}

struct listing {
    fuse_req_t request;
    char *buffer;
    size_t used, size;
};

static bool emit(void *context, const char *name, const struct view_node *node, uint64_t offset)
{
    struct listing *listing = context;
    struct fuse_entry_param entry = encode(listing->request, node);
    size_t room = listing->size - listing->used;
    size_t size = fuse_add_direntry_plus(listing->request, listing->buffer + listing->used, room,
                                         name, &entry, (off_t)offset);

    listing->used += size <= room ? size : 0;
    guests_count_lookups(session_of(listing->request), node->id, size <= room);
    return size <= room;
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                           struct fuse_file_info *file)
{
    g_autofree char *buffer = g_malloc(size);
    struct listing listing = {.request = request, .buffer = buffer, .size = size};
    int r = view_list(view_of(request), id_of(request, inode), offset, emit, &listing);

    if (r < 0)
        reply_status(request, r);
    else
        fuse_reply_buf(request, buffer, listing.used);
}

static void on_statfs(fuse_req_t request, fuse_ino_t inode)
{
    struct statvfs status;
    int r = view_statfs(view_of(request), &status);

    if (r < 0)
        reply_status(request, r);
    else
        fuse_reply_statfs(request, &status);
}

static void reply_xattr(fuse_req_t request, int r, const void *value, size_t size, size_t room)
{
    if (r < 0 || (room > 0 && size > room))
        reply_status(request, r < 0 ? r : -ERANGE);
    else if (room == 0)
        fuse_reply_xattr(request, size);
    else
        fuse_reply_buf(request, value, size);
}

static void on_getxattr(fuse_req_t request, fuse_ino_t inode, const char *name, size_t room)
{
    g_autoptr(GBytes) set = NULL;
    struct xattr found = {0};
    int r = view_get_xattrs(view_of(request), id_of(request, inode), &set);

    if (r == 0 && !xattrs_find(set, name, &found))
        r = -ENODATA;
    reply_xattr(request, r, found.value, found.size, room);
}

static bool is_listable(fuse_req_t request, const char *name)
{
    if (g_str_has_prefix(name, "trusted."))
        return fuse_req_ctx(request)->uid == 0;
    return !session_of(request)->single_id || !g_str_has_prefix(name, "system.posix_acl_");
}

static void on_listxattr(fuse_req_t request, fuse_ino_t inode, size_t room)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GBytes) set = NULL;
    int r = view_get_xattrs(view_of(request), id_of(request, inode), &set);

    for (struct xattr each = {0}; xattrs_next(set, &each);)
        if (is_listable(request, each.name))
            g_string_append_len(names, each.name, (ssize_t)strlen(each.name) + 1);
    reply_xattr(request, r, names->str, names->len, room);
}

static void on_setxattr(fuse_req_t request, fuse_ino_t inode, const char *name, const char *value,
                        size_t size, int flags)
{
    int r = view_set_xattr(view_of(request), id_of(request, inode), name, value, size, flags);

    reply_status(request, observed(request, r, inode, NULL, UX_TOUCH_CHANGED));
}

static void on_removexattr(fuse_req_t request, fuse_ino_t inode, const char *name)
{
    on_setxattr(request, inode, name, NULL, 0, 0);
}

const struct fuse_lowlevel_ops session_handlers = {
    .init = on_init,
    .open = on_open,
    .opendir = on_open,
    .lookup = on_lookup,
    .forget = on_forget,
    .forget_multi = on_forget_multi,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .symlink = on_symlink,
    .link = on_link,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .readlink = on_readlink,
    .read = on_read,
    .write = on_write,
    .fallocate = on_fallocate,
    .lseek = on_lseek,
    .fsync = on_fsync,
    .fsyncdir = on_fsync,
    .readdirplus = on_readdirplus,
    .statfs = on_statfs,
    .getxattr = on_getxattr,
    .listxattr = on_listxattr,
    .setxattr = on_setxattr,
    .removexattr = on_removexattr,
};
