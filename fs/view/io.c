/* The operations on a file's contents: read, write, truncate, allocate and seek. */
#include <fcntl.h>
#include <string.h>

#include "sys/durable.h"
#include "view/git_support.h"

/* A read of fewer bytes than this is cheaper to copy than to splice. */
enum {
    EXTENT_LEAST = 32 * 1024
};

static int get_file(struct view *view, uint64_t id, struct node **ret)
{
    TRY(node_get(view, id, ret));
    return S_ISREG((*ret)->attr.mode) ? 0 : -EINVAL;
}

/* Gives inline contents the length SIZE, then puts LENGTH bytes of DATA at OFFSET. */
static int edit_inline(struct view *view, struct node *node, size_t size, const void *data,
                       size_t length, size_t offset)
{
    GBytes *old = NULL;
    size_t old_size = 0;

    if (size > 0)
        TRY(data_get_bytes(view, node, &old));
    /* Dropping this reference lets the bytes be edited in place, unless a batch has them too. */
    g_hash_table_remove(view->bytes, node);
    char *edited = g_realloc(old ? g_bytes_unref_to_data(old, &old_size) : NULL, size);

    if (size > old_size)
        memset(edited + old_size, 0, size - old_size);
    if (length > 0)
        memcpy(edited + offset, data, length);
    data_set_bytes(view, node, g_bytes_new_take(edited, size));
    return 0;
}

/*
 * Waits until no copy of the file's contents is under way. An access from OFFSET on need not wait
 * for a background copy that ends at or before OFFSET.
 */
static void await_copy(struct view *view, uint64_t id, uint64_t offset)
{
    for (struct node *node; node_get(view, id, &node) == 0 && node->copying &&
                            !(view->fill.node == id && offset >= view->fill.size);)
        view_wait(view);
}

void io_await_change(struct view *view, uint64_t id, uint64_t keep, uint64_t offset)
{
    struct node *node;

    writer_throttle(view);
    while (keep > 0 && node_get(view, id, &node) == 0 && offset < node->attr.size &&
           shadow_is_busy(view, node) && !view->writer.failure)
        view_wait(view);

    const bool is_copied = node_get(view, id, &node) == 0 && node_follows_base(node);

    /* A small file is read even if the change discards all of it, to record its baseline. */
    if (is_copied && node_is_attached(node) && keep > 0)
        warm_whole(view, id);
    else if (is_copied && (keep > 0 || view_baseline_is_due(node)) &&
             node->attr.size <= FINGERPRINT_PLAIN_MAX)
        warm_contents(view, id, node->attr.size, 0);
    await_copy(view, id, offset);
}

/*
 * Returns a descriptor to read NODE from. Fails with -ESTALE if the kernel may have cached an old
 * size that this read would not correct.
 */
static int open_to_read(struct view *view, struct node *node, uint64_t offset)
{
    uint64_t known = node->attr.size;

    if (node_follows_base(node) && notices_is_resizing(view, node))
        return -ESTALE;
    int fd = TRY(descriptor_of_contents(view, node));
    /* A reader that is under way may follow a growing file. A new one must learn its size first. */
    bool grown = node->attr.size > known && offset == 0;

    /* If the file has just shrunk, this short read tells the kernel before the notice does. */
    notices_set_resizing(view, node, grown);
    return grown ? -ESTALE : fd;
}

/* A remote never changes, so the node is not needed again once the lock has been released. */
static int read_attached(struct view *view, const struct node *node, size_t size, uint64_t offset,
                         struct view_extent *ret)
{
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node), *buffer = g_malloc(size);
    const int got = TRY(
        path ? UNLOCKED(view, (int)attached_read(source, path, buffer, size, offset)) : -ESTALE);

    *ret = (struct view_extent){.bytes = g_bytes_new_take(g_steal_pointer(&buffer), got)};
    return 0;
}

int view_read(struct view *view, uint64_t id, pid_t reader, size_t size, uint64_t offset,
              struct view_extent *ret)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    TRY(guard_read(view, node, reader));
    if (node_is_attached(node))
        return read_attached(view, node, size, offset, ret);
    await_copy(view, id, offset);
    warm_contents(view, id, size, offset);
    await_copy(view, id, offset);
    TRY(get_file(view, id, &node));
    int fd = node_is_inline(node) ? -1 : TRY(open_to_read(view, node, offset));
    GBytes *rewritten = rewrite_shown(view, node);
    g_autoptr(GBytes) bytes = NULL;

    if (!rewritten)
        TRY(blanking_shown(view, node, &rewritten));
    if (rewritten) {
        view_baseline_read(view, node, fd, blanking_examined(view, node));
        offset = MIN(offset, g_bytes_get_size(rewritten));
        size = MIN(size, g_bytes_get_size(rewritten) - offset);
        *ret = (struct view_extent){.bytes = g_bytes_new_from_bytes(rewritten, offset, size)};
        return 0;
    }
    offset = MIN(offset, node->attr.size);
    size = MIN(size, node->attr.size - offset);
    if (fd < 0) {
        TRY(data_get_bytes(view, node, &bytes));
        *ret = (struct view_extent){.bytes = g_bytes_new_from_bytes(bytes, offset, size)};
        return 0;
    }
    if (size >= EXTENT_LEAST && !(view_baseline_is_due(node) && size == node->attr.size)) {
        view_baseline_read(view, node, fd, NULL);
        *ret = (struct view_extent){.fd = fd, .size = size};
        return 0;
    }
    g_autofree char *buffer = g_malloc(size);
    size_t got = TRY(file_read(fd, buffer, size, offset));

    view_baseline_read(view, node, fd, got == node->attr.size ? buffer : NULL);
    *ret = (struct view_extent){.bytes = g_bytes_new_take(g_steal_pointer(&buffer), got)};
    return 0;
}

int view_read_link(struct view *view, uint64_t id, char **ret)
{
    g_autoptr(GBytes) target = NULL;
    struct node *node;

    warm_link(view, id);
    TRY(node_get(view, id, &node));
    if (!S_ISLNK(node->attr.mode))
        return -EINVAL;
    TRY(guard_follow(view, node));
    TRY(data_get_bytes(view, node, &target));
    g_autofree char *stored = g_strndup(g_bytes_get_data(target, NULL), g_bytes_get_size(target));

    if (!stored)
        return -EIO;
    *ret = links_as_shown(view, node, stored) ?: g_steal_pointer(&stored);
    return 0;
}

/* Copies the file up for a write that touches nothing before OFFSET. */
static int get_writable(struct view *view, uint64_t id, uint64_t offset, struct node **ret)
{
    io_await_change(view, id, UINT64_MAX, offset);
    TRY(get_file(view, id, ret));
    TRY(copy_up_for_change(view, *ret));
    uint64_t size = (*ret)->attr.size;

    TRY(blanking_is_due(view, *ret));
    /* A file of settings is examined whole, so its copy cannot be left to finish later. */
    const enum copy_mode mode = (*ret)->is_blanked ? COPY_LOCKED : COPY_BACKGROUND;

    TRY(offset >= size ? copy_up_content(view, *ret, UINT64_MAX, mode)
                       : copy_up_to_overwrite(view, *ret, UINT64_MAX));
    /*
     * If the base's file grew just before the copy, this write is no append after all, and must
     * wait.
     */
    return (*ret)->copying && offset < view->fill.size ? get_writable(view, id, offset, ret) : 0;
}

/* Writes without the lock, since the kernel may throttle a thread that has dirtied many pages. */
static int write_data(struct view *view, struct node *node, const void *buffer, size_t size,
                      uint64_t offset)
{
    AUTO_FD fd = TRY(descriptor_dup(copy_up_to_file(view, node)));
    const uint64_t file = node->staged->data.id;

    shadow_note_change(view, node, offset, size, false);
    const int r = writer_write_data(view, fd, buffer, size, offset);

    if (node_is_inline(node) || node->staged->data.id != file)
        return r; /* the file was emptied meanwhile */
    return data_note_written(view, node, fd, offset + size, r);
}

/*
 * Returns the offset to write at. The kernel appends at the size that it has cached, without asking
 * again. The node's own size is used only if it may have changed behind the kernel's back, since a
 * write with RWF_NOAPPEND looks like an append too.
 */
static uint64_t write_offset(struct view *view, struct node *node, struct view_position position)
{
    return position.is_append && node->was_resized && !rewrite_shown(view, node) ? node->attr.size
                                                                                 : position.offset;
}

static int write_admitted(struct view *view, uint64_t id, const void *buffer, size_t size,
                          struct view_position position)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    if (position.is_append && !node->staged && !node->source->frozen && !node_is_slow(node) &&
        !node_is_attached(node))
        /* This refreshes the size, since the inotify event for a change may not have come yet. */
        descriptor_of_origin(view, node);
    TRY(get_writable(view, id, write_offset(view, node, position), &node));
    /* The offset is worked out again, since the copy may be of a newer file. */
    const uint64_t offset = write_offset(view, node, position);

    if (offset != position.offset)
        notices_queue(view, node, NULL); /* the kernel has cached the bytes at the wrong offset */
    TRY(capacity_check_size(node, offset + size));
    TRY(quota_check_range(view, node, offset, size));
    dirty_touch(view, node, ATTR_MTIME);
    if (TRY(rewrite_edit(view, node, buffer, size, offset)))
        return 0;
    if (!node_is_inline(node) || offset + size > STAGE_INLINE_MAX)
        return write_data(view, node, buffer, size, offset);
    TRY(edit_inline(view, node, MAX(node->attr.size, offset + size), buffer, size, offset));
    return shared_login_publish(view, node);
}

/* The number of bytes that a change to the file may have to copy first. */
static uint64_t size_of(struct view *view, uint64_t id)
{
    struct node *node;
    return node_get(view, id, &node) == 0 ? node->attr.size : 0;
}

int view_write(struct view *view, uint64_t id, const void *buffer, size_t size,
               struct view_position position)
{
    TRY(room_admit(view, size));

    const int r = write_admitted(view, id, buffer, size, position);
    return r == -ENOSPC && room_make(view, size_of(view, id) + size)
               ? write_admitted(view, id, buffer, size, position)
               : r;
}

/*
 * Truncates a data file on a disk that has no room for a copy of it. The last checkpoint needs the
 * whole file, so the tail is freed only once the next checkpoint has been written. The kernel sends
 * no write to the file meanwhile.
 */
static int shrink_in_place(struct view *view, struct node *node, uint64_t size)
{
    if (!node->is_checkpointed || node->staged->data.generation <= stage_pinned(view->stage))
        return -ENOSPC;
    AUTO_FD fd = TRY(descriptor_dup(descriptor_of_data(view, node)));

    if (stage_data_is_shared(fd))
        return -ENOSPC;
    shadow_drop(view, node);
    node->attr.size = size;
    node->untrimmed = true;
    dirty_mark_node(view, node);
    if (!room_await_batch(view))
        return 0;
    TRY(data_trim_file(fd, size));
    node->untrimmed = false;
    return data_note_written(view, node, fd, size, 0);
}

int io_truncate(struct view *view, struct node *node, uint64_t size)
{
    if (size == 0)
        g_hash_table_remove(view->unsaved, GSIZE_TO_POINTER(node->id));
    /*
     * This copies nothing, so a lock file that is opened with O_TRUNC, as dpkg's is, keeps its
     * inode.
     */
    if (size == 0 && node->attr.size == 0 && node_follows_base(node))
        return 0;
    if (TRY(rewrite_edit(view, node, NULL, 0, size)))
        return 0;
    const bool shrinks = size < node->attr.size;
    const int r = shrinks ? copy_up_to_overwrite(view, node, size)
                          : copy_up_content(view, node, size, COPY_UNLOCKED);

    if (r == -ENOSPC && shrinks)
        return shrink_in_place(view, node, size);
    TRY(r);
    if (node_is_inline(node) && size <= STAGE_INLINE_MAX) {
        TRY(quota_check_range(view, node, 0, size));
        TRY(edit_inline(view, node, size, NULL, 0, 0));
        return shared_login_publish(view, node);
    }
    int fd = TRY(copy_up_to_file(view, node));
    shadow_note_size(view, node, size);
    TRY(data_trim_file(fd, size));
    node->attr.size = size;
    return data_note_written(view, node, fd, size, 0);
}

static int allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length)
{
    const bool zeroes = mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE);
    struct node *node;

    io_await_change(view, id, UINT64_MAX, 0);
    TRY(get_file(view, id, &node));
    if (rewrite_shown(view, node) || TRY(blanking_is_due(view, node)))
        return -EOPNOTSUPP;
    TRY(copy_up_for_change(view, node));
    TRY(zeroes ? copy_up_to_overwrite(view, node, UINT64_MAX)
               : copy_up_content(view, node, UINT64_MAX, COPY_UNLOCKED));
    TRY(capacity_check_size(node, offset + length));
    if (!(mode & FALLOC_FL_PUNCH_HOLE))
        TRY(quota_check_range(view, node, offset, length));
    int fd = TRY(copy_up_to_file(view, node));
    if (zeroes)
        shadow_note_change(view, node, offset, length, true);

    const int r = DURABLE(fallocate(fd, mode, offset, length));
    if (r < 0 && offset + length > node->attr.size)
        /* A failed fallocate(2) on ext4 keeps the blocks that it got, which may fill the disk. */
        data_trim_file(fd, node->attr.size);
    TRY(data_note_written(view, node, fd, mode & FALLOC_FL_KEEP_SIZE ? 0 : offset + length, r));
    dirty_touch(view, node, ATTR_MTIME);
    return 0;
}

int view_allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    if (!(mode & FALLOC_FL_PUNCH_HOLE) && length > node->attr.blocks * 512)
        TRY(room_check(view, length - node->attr.blocks * 512));

    const int r = allocate(view, id, mode, offset, length);

    view->room.allowance = 0; /* the call may have taken any amount of space */
    return r == -ENOSPC && room_make(view, length) ? allocate(view, id, mode, offset, length) : r;
}

off_t view_seek(struct view *view, uint64_t id, off_t offset, int whence)
{
    struct node *node;

    await_copy(view, id, 0);
    TRY(get_file(view, id, &node));
    GBytes *rewritten = rewrite_shown(view, node);
    const uint64_t size = rewritten ? g_bytes_get_size(rewritten) : node->attr.size;

    if (offset < 0 || (uint64_t)offset >= size)
        return -ENXIO;
    if (rewritten || node_is_inline(node) || node_is_attached(node))
        return whence == SEEK_DATA ? offset : (off_t)size;
    int fd = TRY(descriptor_of_contents(view, node));
    off_t found = TRY(SYS(lseek(fd, offset, whence)));

    if ((uint64_t)found < node->attr.size)
        return found;
    return whence == SEEK_DATA ? -ENXIO : (off_t)node->attr.size;
}
