#include "job/backstop.h"

#include "ux/scope.h"

/* Longer than the supervisor gives what a command left running, when the limit finds it waiting. */
enum {
    DELAY_MICROSECONDS = 3 * G_USEC_PER_SEC / 2
};

struct backstop {
    struct sandbox *sandbox;
    int64_t deadline;
    GThread *thread;
    GMutex lock;
    GCond wake;
    bool is_stopped, has_fired;
};

static void *run(void *context)
{
    struct backstop *backstop = context;
    LOCKED(&backstop->lock);

    while (!backstop->is_stopped &&
           g_cond_wait_until(&backstop->wake, &backstop->lock, backstop->deadline))
        continue;
    backstop->has_fired = !backstop->is_stopped;
    if (backstop->has_fired)
        sandbox_kill(backstop->sandbox);
    return NULL;
}

struct backstop *backstop_start(struct sandbox *sandbox, int64_t deadline)
{
    struct backstop *backstop = g_new(struct backstop, 1);

    *backstop = (struct backstop){sandbox, deadline + DELAY_MICROSECONDS};
    g_mutex_init(&backstop->lock);
    g_cond_init(&backstop->wake);
    backstop->thread = g_thread_new("backstop", run, backstop);
    return backstop;
}

bool backstop_stop(struct backstop *backstop)
{
    if (!backstop)
        return false;
    g_mutex_lock(&backstop->lock);
    backstop->is_stopped = true;
    g_cond_signal(&backstop->wake);
    g_mutex_unlock(&backstop->lock);
    g_thread_join(backstop->thread);

    const bool has_fired = backstop->has_fired;
    g_cond_clear(&backstop->wake);
    g_mutex_clear(&backstop->lock);
    g_free(backstop);
    return has_fired;
}
