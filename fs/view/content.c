/* Reading and writing the contents of files. */
#include <fcntl.h>
#include <string.h>

#include "sys/durable.h"
#include "view/blanking.h"
#include "view/gitdir_alias.h"

/* Less than this is cheaper to copy than to splice. */
enum {
    EXTENT_LEAST = 32 * 1024
};

static int get_file(struct view *view, uint64_t id, struct node **ret)
{
    TRY(node_get(view, id, ret));
    return S_ISREG((*ret)->attr.mode) ? 0 : -EINVAL;
}

/* Inline contents, or the target of a link. */
int content_bytes(struct view *view, struct node *node, GBytes **ret)
{
    if (!node_is_inline(node)) {
        g_autofree char *path = node_origin(node);
        return path ? base_read_link(view->base, node->source, path, ret) : -ESTALE;
    }
    GBytes *recent = g_hash_table_lookup(view->bytes, node);
    if (recent || node->attr.size == 0) {
        *ret = recent ? g_bytes_ref(recent) : g_bytes_new(NULL, 0);
        return 0;
    }
    g_autoptr(GBytes) stored = NULL;
    if (stage_read_inline(view->stage, STAGE_LATEST, node->id, &stored) < 0 ||
        g_bytes_get_size(stored) != node->attr.size)
        return -EIO;
    *ret = g_steal_pointer(&stored);
    return 0;
}

void content_drop_data(struct view *view, struct node *node)
{
    if (node->staged->content == CONTENT_FILE)
        writer_retire_data(view, node->staged->data);
    shadow_drop(view, node);
    node->data_dirty = node->untrimmed = node->is_checkpointed = false;
    descriptor_drop(view, node);
}

void content_set_bytes(struct view *view, struct node *node, GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);

    content_drop_data(view, node);
    view->writer.bytes += size - (node->bytes_dirty ? MIN(size, node->attr.size) : 0);
    g_hash_table_insert(view->bytes, node, bytes);
    node->bytes_dirty = true;
    node->staged->content = CONTENT_INLINE;
    node->attr.size = size;
    node->attr.blocks = (size + 4095) / 4096 * 8;
    writer_mark_node(view, node);
}

/* Gives inline contents the length SIZE, then puts LENGTH bytes of DATA at OFFSET. */
static int edit_inline(struct view *view, struct node *node, size_t size, const void *data,
                       size_t length, size_t offset)
{
    GBytes *old = NULL;
    size_t kept = 0;

    if (size > 0)
        TRY(content_bytes(view, node, &old));
    g_hash_table_remove(view->bytes,
                        node); /* so that, unless a batch has them, they are not copied */
    char *edited = g_realloc(old ? g_bytes_unref_to_data(old, &kept) : NULL, size);

    if (size > kept)
        memset(edited + kept, 0, size - kept);
    if (length > 0)
        memcpy(edited + offset, data, length);
    content_set_bytes(view, node, g_bytes_new_take(edited, size));
    return 0;
}

/* A data file was changed up to END. If that failed, some of it may lie beyond the node's size. */
static int wrote_data(struct view *view, struct node *node, int fd, uint64_t end, int result)
{
    struct stat status;

    if (result == 0)
        node->attr.size = MAX(node->attr.size, end);
    else if (end > node->attr.size)
        node->untrimmed = true;
    if (fstat(fd, &status) == 0)
        node->attr.blocks = status.st_blocks;
    node->data_dirty = true;
    writer_mark_node(view, node);
    return result;
}

/* Makes all from SIZE on a hole, in a data file that is then at least that long. */
int content_trim(int fd, uint64_t size)
{
    off_t length = TRY(SYS(lseek(fd, 0, SEEK_END)));

    if ((uint64_t)length <= size)
        return DURABLE(ftruncate(fd, size));
    int r = DURABLE(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, size, length - size));
    if (r != -EOPNOTSUPP)
        return r;
    TRY(DURABLE(ftruncate(fd, size)));
    return DURABLE(ftruncate(fd, length));
}

int content_replace(struct view *view, struct node *node, GBytes *bytes)
{
    const size_t size = g_bytes_get_size(bytes);

    TRY(copy_up_content(view, node, size > STAGE_INLINE_MAX ? UINT64_MAX : 0, PACE_LOCKED));
    if (size <= STAGE_INLINE_MAX) {
        content_set_bytes(view, node, g_bytes_ref(bytes));
        return 0;
    }
    const int fd = TRY(copy_up_to_file(view, node));
    const int r = file_write(fd, g_bytes_get_data(bytes, NULL), size, 0) ?: content_trim(fd, size);

    if (r == 0)
        node->attr.size = size;
    return wrote_data(view, node, fd, size, r);
}

/* Waits for a copy of its contents that is under way, unless all from OFFSET on is beyond that. */
static void await_copy(struct view *view, uint64_t id, uint64_t offset)
{
    for (struct node *node; node_get(view, id, &node) == 0 && node->copying &&
                            !(view->fill.node == id && offset >= view->fill.size);)
        g_cond_wait(&view->settled, &view->lock);
}

/* Waits for all that a change which keeps KEEP bytes would otherwise wait for under the lock. */
static void await_change(struct view *view, uint64_t id, uint64_t keep, uint64_t offset)
{
    struct node *node;

    writer_throttle(view);
    while (keep > 0 && node_get(view, id, &node) == 0 && offset < node->attr.size &&
           shadow_is_busy(view, node) && !view->writer.failure)
        g_cond_wait(&view->settled, &view->lock);

    const bool is_copied = node_get(view, id, &node) == 0 && node_follows_base(node);

    /* A small file is read even if none of it is kept, for its witness. */
    if (is_copied && node_is_attached(node) && keep > 0)
        warm_whole(view, id);
    else if (is_copied && (keep > 0 || view_baseline_is_due(node)) &&
             node->attr.size <= FINGERPRINT_PLAIN_MAX)
        warm_contents(view, id, node->attr.size, 0);
    await_copy(view, id, offset);
}

void content_await(struct view *view, uint64_t id, uint64_t keep)
{
    await_change(view, id, keep, 0);
}

/* A size that the kernel may hold, and that a read would not correct, is -ESTALE. */
static int open_to_read(struct view *view, struct node *node, uint64_t offset)
{
    uint64_t known = node->attr.size;

    if (node_follows_base(node) && view_watch_is_resizing(view, node))
        return -ESTALE;
    int fd = TRY(descriptor_of_contents(view, node));
    /* A reader that is under way may follow a growing file. A new one must learn its size first. */
    bool grown = node->attr.size > known && offset == 0;

    /* If it has just shrunk, this short read comes ahead of the notice. */
    view_watch_note_resizing(view, node, grown);
    return grown ? -ESTALE : fd;
}

/* A remote never changes, so nothing is needed of the node once this has gone away. */
static int read_attached(struct view *view, const struct node *node, size_t size, uint64_t offset,
                         struct view_extent *ret)
{
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node), *buffer = g_malloc(size);
    const int got =
        TRY(path ? AWAY(view, (int)attached_read(source, path, buffer, size, offset)) : -ESTALE);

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
        TRY(content_bytes(view, node, &bytes));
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
    TRY(content_bytes(view, node, &target));
    *ret = g_strndup(g_bytes_get_data(target, NULL), g_bytes_get_size(target));
    if (!*ret)
        return -EIO;

    char *shown = link_as_shown(view, node, *ret);
    if (shown) {
        g_free(*ret);
        *ret = shown;
    }
    return 0;
}

/* Nothing before OFFSET is going to be touched. */
static int get_writable(struct view *view, uint64_t id, uint64_t offset, struct node **ret)
{
    await_change(view, id, UINT64_MAX, offset);
    TRY(get_file(view, id, ret));
    TRY(copy_up_for_change(view, *ret));
    uint64_t size = (*ret)->attr.size;

    TRY(blanking_is_due(view, *ret));
    /* A file of settings is examined whole, so its copy cannot be left to finish later. */
    const enum pace pace = (*ret)->is_blanked ? PACE_LOCKED : PACE_BEHIND;

    TRY(offset >= size ? copy_up_content(view, *ret, UINT64_MAX, pace)
                       : copy_up_to_overwrite(view, *ret, UINT64_MAX));
    /* It grew outside at the last moment, so this is no append after all. */
    return (*ret)->copying && offset < view->fill.size ? get_writable(view, id, offset, ret) : 0;
}

/* The kernel may hold up a writer that has dirtied too many pages. */
static int write_data(struct view *view, struct node *node, const void *buffer, size_t size,
                      uint64_t offset)
{
    AUTO_FD fd = TRY(descriptor_copy(copy_up_to_file(view, node)));
    const uint64_t file = node->staged->data.id;

    shadow_note_change(view, node, offset, size, false);
    const int r = writer_write_data(view, fd, buffer, size, offset);

    if (node_is_inline(node) || node->staged->data.id != file)
        return r; /* it was emptied meanwhile */
    return wrote_data(view, node, fd, offset + size, r);
}

/*
 * The kernel appends at the size that it last heard of, and does not ask again. The size decides
 * only if it may have changed unheard, since RWF_NOAPPEND looks like an append too.
 */
static uint64_t place_write(struct view *view, struct node *node, struct view_place place)
{
    return place.is_append && node->was_resized && !rewrite_shown(view, node) ? node->attr.size
                                                                              : place.offset;
}

static int write_admitted(struct view *view, uint64_t id, const void *buffer, size_t size,
                          struct view_place place)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    if (place.is_append && !node->staged && !node->source->frozen && !node_is_remote(node) &&
        !node_is_attached(node))
        descriptor_of_origin(view, node); /* for its size, of which a notice may be on its way */
    TRY(get_writable(view, id, place_write(view, node, place), &node));
    const uint64_t offset = place_write(view, node, place); /* the copy may be of a newer file */

    if (offset != place.offset)
        view_watch_notice(view, node,
                          NULL); /* the kernel has cached the bytes in the wrong place */
    TRY(capacity_check_size(node, offset + size));
    TRY(quota_check_range(view, node, offset, size));
    metadata_touch(view, node, ATTR_MTIME);
    if (TRY(rewrite_write(view, node, buffer, size, offset)))
        return 0;
    if (node_is_inline(node) && offset + size <= STAGE_INLINE_MAX)
        return edit_inline(view, node, MAX(node->attr.size, offset + size), buffer, size, offset)
                   ?: shared_publish(view, node);
    return write_data(view, node, buffer, size, offset);
}

/* What a change to the file may have to copy first. */
static uint64_t size_of(struct view *view, uint64_t id)
{
    struct node *node;
    return node_get(view, id, &node) == 0 ? node->attr.size : 0;
}

int view_write(struct view *view, uint64_t id, const void *buffer, size_t size,
               struct view_place place)
{
    TRY(room_admit(view, size));

    const int r = write_admitted(view, id, buffer, size, place);
    return r == -ENOSPC && room_make(view, size_of(view, id) + size)
               ? write_admitted(view, id, buffer, size, place)
               : r;
}

/*
 * For a disk that has no room for a copy. The last checkpoint needs the whole data file, so its end
 * is freed once the next one has landed. The kernel lets no write to the file in meanwhile.
 */
static int shrink_in_place(struct view *view, struct node *node, uint64_t size)
{
    if (!node->is_checkpointed || node->staged->data.generation <= stage_pinned(view->stage))
        return -ENOSPC;
    AUTO_FD fd = TRY(descriptor_copy(descriptor_of_data(view, node)));

    if (stage_data_is_shared(fd))
        return -ENOSPC;
    shadow_drop(view, node);
    node->attr.size = size;
    node->untrimmed = true;
    writer_mark_node(view, node);
    if (!room_await_batch(view))
        return 0;
    TRY(content_trim(fd, size));
    node->untrimmed = false;
    return wrote_data(view, node, fd, size, 0);
}

int content_truncate(struct view *view, struct node *node, uint64_t size)
{
    if (size == 0)
        g_hash_table_remove(view->unsaved, GSIZE_TO_POINTER(node->id));
    /* So a lock file that is opened with O_TRUNC, as dpkg's is, keeps its inode. */
    if (size == 0 && node->attr.size == 0 && node_follows_base(node))
        return 0;
    if (TRY(rewrite_truncate(view, node, size)))
        return 0;
    const bool shrinks = size < node->attr.size;
    const int r = shrinks ? copy_up_to_overwrite(view, node, size)
                          : copy_up_content(view, node, size, PACE_UNLOCKED);

    if (r == -ENOSPC && shrinks)
        return shrink_in_place(view, node, size);
    TRY(r);
    if (node_is_inline(node) && size <= STAGE_INLINE_MAX)
        TRY(quota_check_range(view, node, 0, size));
    if (node_is_inline(node) && size <= STAGE_INLINE_MAX)
        return edit_inline(view, node, size, NULL, 0, 0) ?: shared_publish(view, node);
    int fd = TRY(copy_up_to_file(view, node));
    shadow_note_size(view, node, size);
    TRY(content_trim(fd, size));
    node->attr.size = size;
    return wrote_data(view, node, fd, size, 0);
}

static int allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length)
{
    const bool zeroes = mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE);
    struct node *node;

    content_await(view, id, UINT64_MAX);
    TRY(get_file(view, id, &node));
    if (rewrite_shown(view, node) || TRY(blanking_is_due(view, node)))
        return -EOPNOTSUPP;
    TRY(copy_up_for_change(view, node));
    TRY(zeroes ? copy_up_to_overwrite(view, node, UINT64_MAX)
               : copy_up_content(view, node, UINT64_MAX, PACE_UNLOCKED));
    TRY(capacity_check_size(node, offset + length));
    if (!(mode & FALLOC_FL_PUNCH_HOLE))
        TRY(quota_check_range(view, node, offset, length));
    int fd = TRY(copy_up_to_file(view, node));
    if (zeroes)
        shadow_note_change(view, node, offset, length, true);

    const int r = DURABLE(fallocate(fd, mode, offset, length));
    if (r < 0 && offset + length > node->attr.size)
        content_trim(fd, node->attr.size); /* ext4 keeps what it got, which may be all there was */
    TRY(wrote_data(view, node, fd, mode & FALLOC_FL_KEEP_SIZE ? 0 : offset + length, r));
    metadata_touch(view, node, ATTR_MTIME);
    return 0;
}

int view_allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    if (!(mode & FALLOC_FL_PUNCH_HOLE) && length > node->attr.blocks * 512)
        TRY(room_check(view, length - node->attr.blocks * 512));

    const int r = allocate(view, id, mode, offset, length);

    view->room.allowance = 0; /* it may have taken any amount */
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
