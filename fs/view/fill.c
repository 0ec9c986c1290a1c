/*
 * Copies a large file in the background, so that an append need not wait for the copy. The new data
 * file gets its length and its space at once, and the filler thread copies the old contents into
 * it. No batch is collected until the thread is done, so no row ever names a half-filled file.
 * Every access to that file but an append waits too.
 */
#include <fcntl.h>

#include "sys/durable.h"
#include "view/staging.h"

static void *run(void *context)
{
    struct view *view = context;
    struct fill *fill = &view->fill;
    int r = file_copy_data(fill->from, fill->to, 0, fill->size);
    struct node *node;

    fd_close(&fill->from);
    fd_close(&fill->to);
    view_unlocked_end(view, true);
    if (node_get(view, fill->node, &node) == 0) {
        node->copying = false;
        if (r < 0)
            view_fail(view, r);
    }
    fill->node = 0;
    g_cond_broadcast(&view->settled);
    view_unlock(view);
    return NULL;
}

/* Reserves the space. With that done and a local origin, only a failing disk can stop the copy. */
static bool is_safe(const struct node *node, int to, uint64_t size)
{
    bool sparse = node->attr.blocks * 512 < size;

    return !sparse && !node_is_slow(node) && DURABLE(fallocate(to, 0, 0, size)) == 0;
}

bool fill_begin(struct view *view, struct node *node, int from, int to, uint64_t size)
{
    if (file_clone(from, to))
        return DURABLE(ftruncate(to, size)) == 0; /* there is nothing left to fill */
    if (view->fill.node || view->writer.draining > 0 || view->quiescing > 0 ||
        !is_safe(node, to, size))
        return false;
    AUTO_FD own_from = descriptor_dup(from);
    AUTO_FD own_to = descriptor_dup(to);

    if (own_from < 0 || own_to < 0)
        return false;
    fill_close(view);
    view->fill = (struct fill){
        .node = node->id, .size = size, .from = fd_take(&own_from), .to = fd_take(&own_to)};
    node->copying = true;
    view->unlocked++;
    view->fill.thread = g_thread_new("filler", run, view);
    return true;
}

void fill_close(struct view *view)
{
    if (view->fill.thread)
        g_thread_join(g_steal_pointer(&view->fill.thread));
}
