/* The queue of notices that tell the kernel what to drop from its caches. */
#include <sys/eventfd.h>

#include "view/cache.h"

static uint32_t seconds(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_SECOND;
}

void notices_set_resizing(struct view *view, struct node *node, bool resizing)
{
    if (resizing)
        g_hash_table_insert(view->resizing, node, GUINT_TO_POINTER(seconds() + 2));
    else
        g_hash_table_remove(view->resizing, node);
}

bool notices_is_resizing(struct view *view, const struct node *node)
{
    uint32_t until = GPOINTER_TO_UINT(g_hash_table_lookup(view->resizing, node));
    return until && seconds() < until;
}

static void notice_clear(void *notice)
{
    g_free(((struct view_notice *)notice)->name);
}

GArray *notices_new(void)
{
    GArray *notices = ux_array_of(struct view_notice);

    g_array_set_clear_func(notices, notice_clear);
    return notices;
}

void notices_queue(struct view *view, struct node *node, const char *name)
{
    VIEW_ASSERT_LOCKED(view);
    if (!name && node_follows_base(node) && view->mountpoint)
        g_hash_table_remove(view->rewritten, node);
    if (node->lookups == 0 && !node_is_root(node))
        return;
    if (view->notices->len == 0)
        eventfd_write(view->wake, 1);
    struct view_notice notice = {.id = node->id, .name = g_strdup(name)};
    g_array_append_val(view->notices, notice);
}

void view_notice_fds(struct view *view, int fds[2])
{
    fds[0] = view->inotify;
    fds[1] = view->wake;
}

void view_notice_files(struct view *view)
{
    EACH_VALUE (struct node, node, view->nodes)
        if (S_ISREG(node->attr.mode))
            notices_queue(view, node, NULL);
}
