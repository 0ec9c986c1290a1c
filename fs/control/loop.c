#include "ux/loop.h"

#include <sys/eventfd.h>
#include <sys/stat.h>
#include <systemd/sd-event.h>

#include "ux/error.h"
#include "ux/library.h"

#define FUNCTIONS(F) F(new) F(unref) F(run) F(add_io) F(add_time) F(source_disable_unref)
#define MEMBER(name) __typeof__(sd_event_##name) *(name);

static struct {
    FUNCTIONS(MEMBER)
} sd_loop;

struct task {
    ux_task_work *work;
    ux_task_done *done;
    void *context;
};

struct ux_worker {
    const char *name;
    GThread *thread;
    GQueue tasks;       /* only the loop's thread uses this. The first task has been begun */
    GAsyncQueue *inbox; /* hands a task to the thread; or the worker itself, to stop the thread */
    int finished;       /* an eventfd, by which the thread hands back the task and `outcome` */
    struct ux_error outcome;
    struct ux_loop_source source;
};

struct ux_loop {
    sd_event *event;
    struct ux_worker *worker;
    bool has_exited;
    struct ux_error outcome;
};

void ux_loop_exit(struct ux_loop *loop, int code)
{
    if (loop->outcome.code == 0) {
        loop->outcome = *ux_error();
        loop->outcome.code = code;
    }
    loop->has_exited = true;
}

static int on_time(sd_event_source *unused, uint64_t time, void *context)
{
    const struct ux_loop_source *source = context;

    source->handle(source->context);
    return 0;
}

static int on_io(sd_event_source *unused, int fd, uint32_t events, void *context)
{
    return on_time(unused, 0, context);
}

static void exit_if_failed(struct ux_loop *loop, int r)
{
    if (r < 0)
        ux_loop_exit(loop, ux_fail(r, "cannot wait"));
}

/* On Linux, epoll's events have the same values as poll's. */
void ux_loop_watch(struct ux_loop_source *source, int fd, short events)
{
    g_clear_pointer(&source->io, sd_loop.source_disable_unref);
    if (fd >= 0)
        exit_if_failed(source->loop,
                       sd_loop.add_io(source->loop->event, &source->io, fd, events, on_io, source));
}

void ux_loop_wake_at(struct ux_loop_source *source, int64_t time)
{
    g_clear_pointer(&source->timer, sd_loop.source_disable_unref);
    if (time)
        exit_if_failed(source->loop,
                       sd_loop.add_time(source->loop->event, &source->timer, CLOCK_MONOTONIC, time,
                                        G_TIME_SPAN_MILLISECOND, on_time, source));
}

void ux_loop_remove(struct ux_loop_source *source)
{
    ux_loop_watch(source, -1, 0);
    ux_loop_wake_at(source, 0);
}

static int run_task(const struct task *task)
{
    return task->work ? task->work(task->context) : 0;
}

static void *run_worker(void *context)
{
    struct ux_worker *worker = context;

    for (void *task; (task = g_async_queue_pop(worker->inbox)) != worker;) {
        ux_error()->code = run_task(task);
        worker->outcome = *ux_error();
        eventfd_write(worker->finished, 1);
    }
    return NULL;
}

static void begin_next_task(struct ux_worker *worker)
{
    if (!worker->thread)
        worker->thread = g_thread_new(worker->name, run_worker, worker);
    if (worker->tasks.head)
        g_async_queue_push(worker->inbox, worker->tasks.head->data);
}

/* The task stays in the queue during its handler, so that a task submitted there waits its turn. */
static void on_task_finished(void *context)
{
    struct ux_worker *worker = context;
    const struct task *task = g_queue_peek_head(&worker->tasks);

    eventfd_read(worker->finished, &(eventfd_t){0});
    *ux_error() = worker->outcome;
    if (task->done)
        task->done(task->context, worker->outcome.code);
    g_free(g_queue_pop_head(&worker->tasks));
    begin_next_task(worker);
}

int ux_worker_new(struct ux_loop *loop, const char *name, struct ux_worker **ret)
{
    const int finished = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot start a worker");

    *ret = g_new(struct ux_worker, 1);
    **ret = (struct ux_worker){name, .inbox = g_async_queue_new(), .finished = finished,
                               .source = {loop, on_task_finished, *ret}};
    ux_loop_watch(&(*ret)->source, finished, POLLIN);
    return 0;
}

void ux_worker_submit(struct ux_worker *worker, ux_task_work *work, ux_task_done *done,
                      void *context)
{
    const struct task task = {work, done, context};

    if (!worker->thread && worker->source.loop->has_exited) {
        run_task(&task);
        return;
    }
    g_queue_push_tail(&worker->tasks, g_memdup2(&task, sizeof task));
    if (worker->tasks.length == 1)
        begin_next_task(worker);
}

void ux_loop_submit(struct ux_loop *loop, ux_task_work *work, ux_task_done *done, void *context)
{
    ux_worker_submit(loop->worker, work, done, context);
}

static int notify(void *text)
{
    ux_notify("%s", (char *)text);
    g_free(text);
    return 0;
}

void ux_loop_notify(struct ux_loop *loop, char *text)
{
    ux_loop_submit(loop, notify, NULL, text);
}

static void finish_tasks(struct ux_worker *worker)
{
    if (!worker->thread)
        return;
    g_async_queue_push(worker->inbox, worker);
    g_thread_join(g_steal_pointer(&worker->thread));
    g_free(g_queue_pop_head(&worker->tasks)); /* the thread has run this one */
    for (struct task *task; (task = g_queue_pop_head(&worker->tasks)); g_free(task))
        run_task(task);
}

void ux_worker_free(struct ux_worker *worker)
{
    finish_tasks(worker);
    ux_loop_remove(&worker->source);
    close(worker->finished);
    g_async_queue_unref(worker->inbox);
    g_free(worker);
}

int ux_loop_new(struct ux_loop **ret)
{
    static const char *const names[] = {FUNCTIONS(UX_LIBRARY_NAME) NULL};
    g_autofree struct ux_loop *loop = g_new0(struct ux_loop, 1);

    TRY(ux_library_load("libsystemd.so.0", "sd_event_", names, &sd_loop));
    TRY_AS(sd_loop.new(&loop->event), "cannot make an event loop");

    const int r = ux_worker_new(loop, "worker", &loop->worker);
    if (r < 0)
        sd_loop.unref(loop->event);
    else
        *ret = g_steal_pointer(&loop);
    return r;
}

int ux_loop_run(struct ux_loop *loop, void (*prepare)(void *context), void *context)
{
    while (!loop->has_exited) {
        if (prepare)
            prepare(context);
        if (!loop->has_exited)
            exit_if_failed(loop, sd_loop.run(loop->event, UINT64_MAX));
    }
    finish_tasks(loop->worker);
    if (loop->outcome.code < 0)
        *ux_error() = loop->outcome;
    return loop->outcome.code;
}

void ux_loop_free(struct ux_loop *loop)
{
    ux_worker_free(loop->worker);
    sd_loop.unref(loop->event);
    g_free(loop);
}

/* The directory has a link for each thread, besides the usual two. A thread that was just joined
 * still counts until the kernel has released it, so this waits up to five seconds. */
bool ux_is_single_threaded(void)
{
    struct stat tasks;

    for (int tries = 0; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3; tries++) {
        if (tries == 5000)
            return false;
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return true;
}
