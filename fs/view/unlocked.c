/* The view's lock, and letting go of it for what may be slow. */
#include "view/internal.h"

void view_lock(struct view *view)
{
    g_mutex_lock(&view->lock);
}

void view_unlock(struct view *view)
{
    g_mutex_unlock(&view->lock);
}

bool unlocked_begin(struct view *view)
{
    if (view->gathering > 0)
        return false;
    view->away++;
    view_unlock(view);
    return true;
}

void unlocked_end(struct view *view, bool began)
{
    if (!began)
        return;
    view_lock(view);
    if (--view->away == 0)
        g_cond_broadcast(&view->settled);
}

void view_quiesce(struct view *view)
{
    view->gathering++;
    while (view->away > 0 || view->writer.busy)
        g_cond_wait(&view->settled, &view->lock);
    view->gathering--;
}
