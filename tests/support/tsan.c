/*
 * Tells ThreadSanitizer how GLib orders threads. GLib builds its locks directly on futexes, which
 * the sanitizer cannot see. The linker sends the product's calls through these wrappers, as
 * meson.build asks.
 */
#include <glib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names */
void __tsan_acquire(void *object);
void __tsan_release(void *object);

#define WRAP(type, name, ...)                                                                      \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    type __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    const gboolean was_signalled = __real_g_cond_wait_until(condition, mutex, end);
    __tsan_acquire(mutex);
    return was_signalled;
}

/* An item that passes through a queue or a pool orders its sender before its receiver. */
static void *receive(void *item)
{
    if (item)
        __tsan_acquire(item);
    return item;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    return receive(__real_g_async_queue_pop(queue));
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
    return receive(__real_g_async_queue_try_pop(queue));
}

/* The product's pools have no data of their own, so that can carry the pool's function. */
static void run_in_pool(void *item, void *function)
{
    ((GFunc)function)(receive(item), NULL);
    __tsan_release(function);
}

WRAP(GThreadPool *, g_thread_pool_new_full, GFunc function, void *data, GDestroyNotify free_item,
     int threads, gboolean is_exclusive, GError **error)
{
    g_assert(!data);
    return __real_g_thread_pool_new_full(run_in_pool, (void *)function, free_item, threads,
                                         is_exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *item, GError **error)
{
    __tsan_release(item);
    return __real_g_thread_pool_push(pool, item, error);
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean drops_items, gboolean waits)
{
    void *function = pool->user_data;

    __real_g_thread_pool_free(pool, drops_items, waits);
    if (waits)
        __tsan_acquire(function);
}

/* GLib's own memory is ordered by the locks inside it, which no wrapper reaches. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */
