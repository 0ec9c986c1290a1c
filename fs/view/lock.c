/* The view's lock, and releasing it around calls that may be slow. */
#include "view/internal.h"

/* Only the holder stores its own id, so a relaxed load tells a thread the truth about itself. */
static void set_owner(struct view *view, pthread_t owner)
{
    atomic_store_explicit(&view->owner, owner, memory_order_relaxed);
}

bool view_lock_is_held(const struct view *view)
{
    return atomic_load_explicit(&view->owner, memory_order_relaxed) == pthread_self();
}

void view_lock(struct view *view)
{
    VIEW_ASSERT_UNLOCKED(view);
    g_mutex_lock(&view->lock);
    set_owner(view, pthread_self());
}

void view_unlock(struct view *view)
{
    VIEW_ASSERT_LOCKED(view);
    set_owner(view, 0);
    g_mutex_unlock(&view->lock);
}

bool view_wait_until(struct view *view, GCond *condition, int64_t deadline)
{
    bool in_time = true;

    VIEW_ASSERT_LOCKED(view);
    if (deadline)
        in_time = g_cond_wait_until(condition, &view->lock, deadline);
    else
        g_cond_wait(condition, &view->lock);
    set_owner(view, pthread_self());
    return in_time;
}

void view_wait(struct view *view)
{
    view_wait_until(view, &view->settled, 0);
}

bool view_unlocked_begin(struct view *view)
{
    if (view->quiescing > 0)
        return false;
    view->unlocked++;
    view_unlock(view);
    return true;
}

void view_unlocked_end(struct view *view, bool began)
{
    if (!began)
        return;
    view_lock(view);
    if (--view->unlocked == 0)
        g_cond_broadcast(&view->settled);
}

void view_quiesce(struct view *view)
{
    VIEW_ASSERT_LOCKED(view);
    view->quiescing++;
    while (view->unlocked > 0 || view->writer.busy)
        view_wait(view);
    view->quiescing--;
}
