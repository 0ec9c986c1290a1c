/* Copies a node of the base into the stage, a part at a time: its name, xattrs and contents. */
#include <fcntl.h>

#include "view/guard.h"
#include "view/staging.h"

/*
 * A copy of fewer bytes than this takes about as long as one request, and is made under the lock.
 */
enum {
    LARGE = 1 << 20
};

static void stage_node(struct view *view, struct node *node)
{
    struct staged staged = {.base = node->attr, .origin = node_origin(node)};

    node->staged = g_memdup2(&staged, sizeof staged);
    g_hash_table_replace(view->origins, staged.origin, node);
    dirty_mark_node(view, node);
}

int copy_up_entry(struct view *view, struct entry *entry)
{
    if (entry->staged)
        return 0;
    TRY(copy_up_node(view, entry->parent));
    TRY(view_baseline_of_entry(view, entry, &entry->replaced));
    entry->staged = true;
    dirty_mark_entry(view, entry);
    if (!entry->node || entry->node->staged)
        return 0;
    /* A node's origin is the path of its first name, so that name must be staged too. */
    if (entry != entry->node->names || node_is_root(entry->node))
        return copy_up_node(view, entry->node);
    stage_node(view, entry->node);
    return 0;
}

int copy_up_node(struct view *view, struct node *node)
{
    if (node->staged)
        return 0;
    if (!node_is_root(node))
        return node->names ? copy_up_entry(view, node->names) : -ESTALE;
    stage_node(view, node);
    return 0;
}

int copy_up_for_change(struct view *view, struct node *node)
{
    /* A follower must not write: its data files are shared with the view that it follows. */
    TRY(view->follows ? -EROFS : view->writer.failure);
    TRY(guard_change(view, node));
    TRY(capacity_check_change(node));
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
    return node_xattrs(node, &node->staged->xattrs);
}

/*
 * A data file that no node owns yet. It is removed at the end of its scope, unless a node takes it.
 */
struct spare {
    struct view *view;
    struct data_file data;
    int fd;
    struct shadow *shadow; /* if the file is a reused shadow, the changes that it lacks */
};

static struct spare spare_new(struct view *view)
{
    struct data_file data = {view->next_id++, view->writer.generation};
    return (struct spare){view, data,
                          stage_open_data(view->stage, data, O_RDWR | O_CREAT | O_TRUNC)};
}

/*
 * Reuses the node's shadow under a new name if no checkpoint needs it, or else makes an empty file.
 */
static struct spare spare_for(struct view *view, struct node *node)
{
    OWNED(shadow) shadow = shadow_take(view, node);
    AUTO_FD fd = shadow ? stage_open_data(view->stage, shadow->data, O_RDWR) : -1;
    const struct data_file data = {view->next_id, view->writer.generation};

    if (fd >= 0 && !stage_data_is_shared(fd) &&
        stage_rename_data(view->stage, shadow->data, data) == 0) {
        view->next_id++;
        return (struct spare){view, data, fd_take(&fd), g_steal_pointer(&shadow)};
    }
    if (shadow)
        stage_remove_data(view->stage, shadow->data);
    return spare_new(view);
}

static int spare_fill(struct spare *spare, int from, uint64_t size)
{
    return spare->shadow ? shadow_catch_up(spare->shadow, from, spare->fd, size)
                         : file_copy(from, spare->fd, size);
}

static void spare_clear(struct spare *spare)
{
    g_clear_pointer(&spare->shadow, shadow_free);
    if (spare->fd >= 0)
        stage_remove_data(spare->view->stage, spare->data);
    fd_close(&spare->fd);
}

static void take_spare(struct view *view, struct node *node, struct spare *spare, uint64_t size)
{
    if (node->is_checkpointed && size >= LARGE &&
        node->staged->data.generation > stage_pinned(view->stage))
        shadow_add(view, node, size);
    else
        data_drop_file(view, node);
    node->is_checkpointed = node->untrimmed = false;
    g_hash_table_remove(view->bytes, node);
    node->bytes_dirty = node_is_inline(node) && node->stored;
    node->staged->content = CONTENT_FILE;
    node->staged->data = spare->data;
    node->attr.size = size;
    node->data_dirty = true;
    descriptor_cache(view, node, fd_take(&spare->fd));
    dirty_mark_node(view, node);
}

/*
 * NODE outlasts the time without the lock, since the kernel references a file that it is changing.
 */
static int copy_unlocked(struct view *view, struct node *node, int from, struct spare *spare,
                         uint64_t size)
{
    AUTO_FD own = TRY(descriptor_dup(from));

    node->copying = true;
    int r = UNLOCKED(view, spare_fill(spare, own, size));
    node->copying = false;
    g_cond_broadcast(&view->settled);
    return r;
}

static int copy_large(struct view *view, struct node *node, int from, uint64_t size,
                      enum copy_mode mode)
{
    AUTO(spare_clear) struct spare spare = spare_for(view, node);
    const uint64_t old = node->staged->data.id;
    int to = TRY(spare.fd);

    if (mode == COPY_LOCKED || size < LARGE)
        TRY(spare_fill(&spare, from, size));
    else if (mode == COPY_UNLOCKED || spare.shadow || !fill_begin(view, node, from, to, size))
        TRY(copy_unlocked(view, node, from, &spare, size));
    if (node->staged->data.id == old) /* otherwise a rename has copied the file meanwhile */
        take_spare(view, node, &spare, size);
    return 0;
}

static int copy_from(struct view *view, struct node *node, int from, uint64_t keep,
                     enum copy_mode mode)
{
    uint64_t size = MIN(keep, node->attr.size);

    if (node_follows_base(node))
        TRY(quota_check(view, size > STAGE_INLINE_MAX ? MIN(size, node->attr.blocks * 512) : size));
    if (size > STAGE_INLINE_MAX)
        return copy_large(view, node, from, size, mode);
    g_autofree char *bytes = g_malloc0(size);
    TRY(file_read(from, bytes, size, 0));
    data_set_bytes(view, node, g_bytes_new_take(g_steal_pointer(&bytes), size));
    return 0;
}

static int copy_origin(struct view *view, struct node *node, uint64_t keep, enum copy_mode mode)
{
    GBytes *bytes = NULL;
    bool is_saved = false;

    TRY(copy_up_xattrs(view, node));
    if (keep > 0)
        view_baseline_extend(view, node);
    for (struct entry *entry = node->names; entry; entry = entry->alias)
        is_saved |= view_baseline_content(view, entry) && node->attr.nlink == 1 &&
                    attr_same_inode(&entry->replaced->attr, &node->staged->base);
    if (!is_saved)
        view_baseline_save(view, node, keep > 0 ? BASELINE_COPIED : BASELINE_DISCARDED);
    if (S_ISREG(node->attr.mode) && keep > 0) {
        TRY(copy_from(view, node, TRY(descriptor_of_origin(view, node)), keep, mode));
        view_baseline_copy(view, node);
        return 0;
    }
    if (S_ISLNK(node->attr.mode))
        TRY(data_get_bytes(view, node, &bytes));
    data_set_bytes(view, node, bytes ?: g_bytes_new(NULL, 0));
    return 0;
}

int copy_up_content(struct view *view, struct node *node, uint64_t keep, enum copy_mode mode)
{
    if (node->staged->content == CONTENT_BASE)
        return copy_origin(view, node, keep, mode);
    if (node->staged->content == CONTENT_INLINE)
        return 0;

    int fd = TRY(descriptor_of_data(view, node));
    if (node->staged->data.generation <= stage_pinned(view->stage) || keep == 0 ||
        stage_data_is_shared(fd))
        return copy_from(view, node, fd, keep, mode);
    if (node->untrimmed)
        TRY(data_trim_file(fd, node->attr.size));
    node->untrimmed = false;
    return 0;
}

int copy_up_to_overwrite(struct view *view, struct node *node, uint64_t keep)
{
    if (!node->is_checkpointed)
        return copy_up_content(view, node, keep, COPY_UNLOCKED);
    return copy_from(view, node, TRY(descriptor_of_data(view, node)), keep, COPY_UNLOCKED);
}

int copy_up_to_file(struct view *view, struct node *node)
{
    if (node_is_inline(node)) {
        AUTO(spare_clear) struct spare spare = spare_new(view);
        g_autoptr(GBytes) bytes = NULL;

        TRY(data_get_bytes(view, node, &bytes));
        TRY(file_write(TRY(spare.fd), g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0));
        take_spare(view, node, &spare, node->attr.size);
    }
    return descriptor_of_data(view, node);
}
