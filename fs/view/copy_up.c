/* Taking a node into the stage, a part at a time: its name, its xattrs, its contents. */
#include <fcntl.h>

#include "view/internal.h"

int copy_up_entry(struct view *view, struct entry *entry)
{
    if (entry->staged)
        return 0;
    TRY(copy_up_node(view, entry->parent));
    entry->replaced = witness_of_entry(view, entry);
    entry->staged = true;
    writer_mark_entry(view, entry);
    /* The parent is staged by now, so this cannot fail. */
    return entry->node ? copy_up_node(view, entry->node) : 0;
}

int copy_up_node(struct view *view, struct node *node)
{
    if (node->staged)
        return 0;
    if (!node_is_root(node)) {
        if (!node->names)
            return -ESTALE;
        TRY(copy_up_node(view, node->names->parent));
    }
    struct staged staged = {.base = node->attr, .origin = node_origin(node)};

    node->staged = g_memdup2(&staged, sizeof staged);
    g_hash_table_replace(view->origins, staged.origin, node);
    writer_mark_node(view, node);
    return node_is_root(node) ? 0 : copy_up_entry(view, node->names);
}

int copy_up_for_change(struct view *view, struct node *node)
{
    TRY(view->writer.failure);
    if (node->source && node->source->in_workspace) {
        if (node->source->masked)
            return -EACCES;
        /* A commit replaces the file, and only root could give the new one the same owner. */
        if (node->attr.uid != geteuid() && geteuid() != 0)
            return -EACCES;
    }
    return copy_up_node(view, node);
}

int copy_up_xattrs(struct view *view, struct node *node)
{
    if (staged_owns_xattrs(node->staged))
        return 0;
    g_clear_pointer(&node->staged->xattrs, g_bytes_unref);
    return metadata_xattrs(node, &node->staged->xattrs);
}

/* Gives NODE a new data file, with the first SIZE bytes of FROM or else with BYTES. */
static int start_data(struct view *view, struct node *node, int from, uint64_t size, GBytes *bytes)
{
    struct data_file data = {view->next_id++, view->writer.generation};
    AUTO_FD fd = TRY(stage_open_data(view->stage, data, O_RDWR | O_CREAT | O_TRUNC));
    int r = bytes ? file_write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0)
                  : file_copy(from, fd, size);

    if (r < 0) {
        stage_remove_data(view->stage, data);
        return r;
    }
    content_drop_data(view, node);
    g_clear_pointer(&node->bytes, g_bytes_unref);
    node->bytes_dirty = node->staged->content == CONTENT_INLINE && node->stored;
    node->staged->content = CONTENT_FILE;
    node->staged->data = data;
    node->attr.size = size;
    node->data_dirty = true;
    descriptor_keep(view, node, fd_take(&fd));
    writer_mark_node(view, node);
    return 0;
}

static int copy_from(struct view *view, struct node *node, int from, uint64_t keep)
{
    uint64_t size = MIN(keep, node->attr.size);

    if (size > STAGE_INLINE_MAX)
        return start_data(view, node, from, size, NULL);
    g_autofree char *bytes = g_malloc0(size);
    TRY(file_read(from, bytes, size, 0));
    content_set_bytes(view, node, g_bytes_new_take(g_steal_pointer(&bytes), size));
    return 0;
}

static int copy_origin(struct view *view, struct node *node, uint64_t keep)
{
    GBytes *bytes = NULL;

    TRY(copy_up_xattrs(view, node));
    for (struct entry *entry = node->names; entry; entry = entry->alias)
        witness_content(view, entry);
    if (S_ISREG(node->attr.mode) && keep > 0)
        return copy_from(view, node, TRY(descriptor_of_origin(view, node)), keep);
    if (S_ISLNK(node->attr.mode))
        TRY(content_bytes(view, node, &bytes));
    content_set_bytes(view, node, bytes ?: g_bytes_new(NULL, 0));
    return 0;
}

/* Makes a staged node's contents its own to write, keeping at least the first KEEP bytes. */
int copy_up_content(struct view *view, struct node *node, uint64_t keep)
{
    if (node->staged->content == CONTENT_BASE)
        return copy_origin(view, node, keep);
    if (node->staged->content == CONTENT_INLINE)
        return 0;

    int fd = TRY(descriptor_of_data(view, node));
    if (node->staged->data.generation <= view->writer.held || keep == 0)
        return copy_from(view, node, fd, keep);
    if (node->untrimmed)
        TRY(content_trim(fd, node->attr.size));
    node->untrimmed = false;
    return 0;
}

/* After copy_up_content(), moves inline contents to a data file. */
int copy_up_to_file(struct view *view, struct node *node)
{
    g_autoptr(GBytes) bytes = NULL;

    if (node->staged->content == CONTENT_INLINE) {
        TRY(content_bytes(view, node, &bytes));
        TRY(start_data(view, node, -1, node->attr.size, bytes));
    }
    return descriptor_of_data(view, node);
}
