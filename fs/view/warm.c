/*
 * Waits for a slow base without the lock. Each function brings what an operation is about to need
 * into the kernel's caches, and discards what it learns. So nothing can be out of date when the
 * operation then runs, whole, under the lock. Errors are ignored: the operation will meet them
 * again.
 */

#include "view/cache.h"
#include "view/guard.h"

static bool has_origin(struct view *view, uint64_t id, struct node **ret)
{
    return view->quiescing == 0 && node_get_directory(view, id, ret) == 0 &&
           (*ret)->directory->origin;
}

void warm_name(struct view *view, uint64_t parent, const char *name)
{
    struct node *node;

    if (!has_origin(view, parent, &node))
        return;
    const struct source *source = node->source;
    const struct entry *entry = view_entry_find(node, name);

    if (entry && (entry->staged || (entry->node && !node_is_unwatched(node))))
        return;
    g_autofree char *path = ux_path_join(node->directory->origin, name);
    UNLOCKED(view, source_warm(source, path));
}

void warm_listing(struct view *view, uint64_t id)
{
    struct node *node;

    if (!has_origin(view, id, &node) || (node->directory->listed && !node_is_unwatched(node)))
        return;
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node);

    UNLOCKED(view, source_warm_directory(source, path));
}

void warm_child(struct view *view, uint64_t parent, const char *name)
{
    struct node *node;
    const struct entry *entry =
        has_origin(view, parent, &node) ? view_entry_find(node, name) : NULL;

    if (entry && entry->node && node_is_attached(entry->node))
        warm_listing(view, entry->node->id);
}

void warm_attr(struct view *view, uint64_t id)
{
    struct node *node;

    if (node_get(view, id, &node) < 0 || !node_is_unwatched(node))
        return;
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node);

    if (path)
        UNLOCKED(view, source_warm(source, path));
}

void warm_link(struct view *view, uint64_t id)
{
    g_autoptr(GBytes) ignored = NULL;
    struct node *node;

    if (node_get(view, id, &node) < 0 || !node_is_slow(node))
        return;
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node);

    if (path)
        UNLOCKED(view, base_read_link(view->base, source, path, &ignored));
}

/* Even opening a file on a slow source may block, so this opens a descriptor of its own. */
static int warm_remote(const struct source *source, const char *path, uint64_t size,
                       uint64_t offset)
{
    struct attr attr;
    AUTO_FD fd = TRY(source_open_file(source, path, &attr));

    return file_warm(fd, size, offset);
}

void warm_contents(struct view *view, uint64_t id, uint64_t size, uint64_t offset)
{
    struct node *node;

    if (node_get(view, id, &node) < 0 || !S_ISREG(node->attr.mode) || node_is_inline(node) ||
        offset >= node->attr.size)
        return;
    size = MIN(size, node->attr.size - offset);
    if (node_is_slow(node)) {
        const struct source *source = node->source;
        g_autofree char *path = node_origin(node);

        if (path)
            UNLOCKED(view, warm_remote(source, path, size, offset));
        return;
    }
    int fd = descriptor_unrefreshed(view, node);

    if (fd < 0 || file_is_warm(fd, offset + size - 1))
        return;
    AUTO_FD own = descriptor_dup(fd);
    UNLOCKED(view, file_warm(own, size, offset));
}

void warm_whole(struct view *view, uint64_t id)
{
    struct node *node;
    struct attr attr;

    if (node_get(view, id, &node) < 0 || capacity_check_change(node) < 0)
        return;
    const struct source *source = node->source;
    g_autofree char *path = node_origin(node);
    AUTO_FD fd = path ? UNLOCKED(view, source_open_file(source, path, &attr)) : -ESTALE;

    if (fd >= 0 && node_get(view, id, &node) == 0 && node_is_attached(node))
        descriptor_cache(view, node, fd_take(&fd));
}
