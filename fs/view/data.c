/* A staged node's contents: its inline bytes or its data file. */
#include <fcntl.h>

#include "sys/durable.h"
#include "view/staging.h"

int data_get_bytes(struct view *view, struct node *node, GBytes **ret)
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

void data_drop_file(struct view *view, struct node *node)
{
    if (node->staged->content == CONTENT_FILE)
        dirty_retire_data(view, node->staged->data);
    shadow_drop(view, node);
    node->data_dirty = node->untrimmed = node->is_checkpointed = false;
    descriptor_drop(view, node);
}

void data_set_bytes(struct view *view, struct node *node, GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);

    data_drop_file(view, node);
    view->writer.bytes += size - (node->bytes_dirty ? MIN(size, node->attr.size) : 0);
    g_hash_table_insert(view->bytes, node, bytes);
    node->bytes_dirty = true;
    node->staged->content = CONTENT_INLINE;
    node->attr.size = size;
    node->attr.blocks = (size + 4095) / 4096 * 8;
    dirty_mark_node(view, node);
}

int data_note_written(struct view *view, struct node *node, int fd, uint64_t end, int result)
{
    struct stat status;

    if (result == 0)
        node->attr.size = MAX(node->attr.size, end);
    else if (end > node->attr.size)
        node->untrimmed = true;
    if (fstat(fd, &status) == 0)
        node->attr.blocks = status.st_blocks;
    node->data_dirty = true;
    dirty_mark_node(view, node);
    return result;
}

int data_trim_file(int fd, uint64_t size)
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
