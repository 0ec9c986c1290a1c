/* Reading and writing the contents of files. */
#include <fcntl.h>
#include <string.h>

#include "sys/durable.h"
#include "view/internal.h"

static int get_file(struct view *view, uint64_t id, struct node **ret)
{
    TRY(node_get(view, id, ret));
    return S_ISREG((*ret)->attr.mode) ? 0 : -EINVAL;
}

static bool is_inline(const struct node *node)
{
    return node->staged && node->staged->content == CONTENT_INLINE;
}

/* Inline contents, or the target of a link. */
int content_bytes(struct view *view, struct node *node, GBytes **ret)
{
    if (!is_inline(node)) {
        g_autofree char *path = node_origin(node);
        return path ? base_read_link(view->base, node->source, path, ret) : -ESTALE;
    }
    if (node->bytes || node->attr.size == 0) {
        *ret = node->bytes ? g_bytes_ref(node->bytes) : g_bytes_new(NULL, 0);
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
    if (node->staged->content == CONTENT_FILE && node->staged->data.generation > view->writer.held)
        stage_drop_data(writer_batch(view), node->staged->data);
    node->data_dirty = node->untrimmed = false;
    descriptor_drop(view, node);
}

void content_set_bytes(struct view *view, struct node *node, GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);

    content_drop_data(view, node);
    view->writer.bytes += size - (node->bytes ? MIN(size, g_bytes_get_size(node->bytes)) : 0);
    g_bytes_unref(node->bytes);
    node->bytes = bytes;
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
    g_autoptr(GBytes) old = NULL;

    if (size > 0)
        TRY(content_bytes(view, node, &old));
    size_t kept = old ? MIN(size, g_bytes_get_size(old)) : 0;
    char *edited = g_malloc0(size);

    if (kept > 0)
        memcpy(edited, g_bytes_get_data(old, NULL), kept);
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
    else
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

static int descriptor_to_read(struct view *view, struct node *node)
{
    return node_follows_base(node) ? descriptor_of_origin(view, node)
                                   : descriptor_of_data(view, node);
}

ssize_t view_read(struct view *view, uint64_t id, void *buffer, size_t size, uint64_t offset)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    uint64_t known = node->attr.size;

    if (node_follows_base(node) && watch_is_resizing(node))
        return -ESTALE;
    int fd = is_inline(node) ? -1 : TRY(descriptor_to_read(view, node));

    /* A reader that is under way may follow a growing file. A new one must learn its size first. */
    if (node->attr.size > known && offset == 0) {
        watch_note_resizing(node);
        return -ESTALE;
    }
    node->resizing_until = 0; /* if it has just shrunk, this short read comes ahead of the notice */
    size = offset < node->attr.size ? MIN(size, node->attr.size - offset) : 0;

    if (fd < 0) {
        g_autoptr(GBytes) bytes = NULL;
        TRY(content_bytes(view, node, &bytes));
        if (size > 0)
            memcpy(buffer, (const char *)g_bytes_get_data(bytes, NULL) + offset, size);
        return (ssize_t)size;
    }
    ssize_t got = TRY(file_read(fd, buffer, size, offset));
    if (node_follows_base(node)) {
        witness_read(view, node, fd, (uint64_t)got == node->attr.size ? buffer : NULL);
        return got;
    }
    memset((char *)buffer + got, 0, size - got);
    return (ssize_t)size;
}

int view_read_link(struct view *view, uint64_t id, char **ret)
{
    g_autoptr(GBytes) target = NULL;
    struct node *node;

    TRY(node_get(view, id, &node));
    if (!S_ISLNK(node->attr.mode))
        return -EINVAL;
    TRY(content_bytes(view, node, &target));
    *ret = g_strndup(g_bytes_get_data(target, NULL), g_bytes_get_size(target));
    return *ret ? 0 : -EIO;
}

static int get_writable(struct view *view, uint64_t id, struct node **ret)
{
    writer_wait_room(view);
    TRY(get_file(view, id, ret));
    TRY(copy_up_for_change(view, *ret));
    return copy_up_content(view, *ret, UINT64_MAX);
}

int view_write(struct view *view, uint64_t id, const void *buffer, size_t size, uint64_t offset)
{
    struct node *node;

    TRY(get_writable(view, id, &node));
    metadata_touch(view, node, ATTR_MTIME);
    if (is_inline(node) && offset + size <= STAGE_INLINE_MAX)
        return edit_inline(view, node, MAX(node->attr.size, offset + size), buffer, size, offset);
    int fd = TRY(copy_up_to_file(view, node));
    return wrote_data(view, node, fd, offset + size, file_write(fd, buffer, size, offset));
}

int content_truncate(struct view *view, struct node *node, uint64_t size)
{
    TRY(copy_up_content(view, node, size));
    if (is_inline(node) && size <= STAGE_INLINE_MAX)
        return edit_inline(view, node, size, NULL, 0, 0);
    int fd = TRY(copy_up_to_file(view, node));
    TRY(content_trim(fd, size));
    node->attr.size = size;
    return wrote_data(view, node, fd, size, 0);
}

int view_allocate(struct view *view, uint64_t id, int mode, uint64_t offset, uint64_t length)
{
    struct node *node;

    TRY(get_writable(view, id, &node));
    int fd = TRY(copy_up_to_file(view, node));
    TRY(wrote_data(view, node, fd, mode & FALLOC_FL_KEEP_SIZE ? 0 : offset + length,
                   DURABLE(fallocate(fd, mode, offset, length))));
    metadata_touch(view, node, ATTR_MTIME);
    return 0;
}

off_t view_seek(struct view *view, uint64_t id, off_t offset, int whence)
{
    struct node *node;

    TRY(get_file(view, id, &node));
    if (offset < 0 || (uint64_t)offset >= node->attr.size)
        return -ENXIO;
    if (is_inline(node))
        return whence == SEEK_DATA ? offset : (off_t)node->attr.size;
    int fd = TRY(descriptor_to_read(view, node));
    off_t found = TRY(SYS(lseek(fd, offset, whence)));

    if ((uint64_t)found < node->attr.size)
        return found;
    return whence == SEEK_DATA ? -ENXIO : (off_t)node->attr.size;
}
