/*
 * A filesystem creates only one entry at a time in a directory, so the work is shared out in
 * batches, each for one directory. When enough batches are waiting, the calling thread builds the
 * next one itself. That bounds the memory, and also works if no thread can be started.
 */
#include "commit/builders.h"

#include <fcntl.h>
#include <stdatomic.h>

enum {
    THREADS_MAX = 7,
    WAITING_PER_THREAD = 4,
    BATCH_ENTRIES = 128,
    BATCH_BYTES = 1 << 20,
};

struct item {
    struct material material;
    char *name, *path;
};

struct batch {
    int workdir;
    char *directory; /* relative to the workdir */
    uint64_t bytes;
    unsigned count;
    struct item items[BATCH_ENTRIES];
};

struct builders {
    GPtrArray *threads;
    GAsyncQueue *waiting; /* of struct batch; a pointer to these builders tells a thread to end */
    struct batch *filling;
    _Atomic int failure;
    char *failed_path; /* written by whoever set the failure, and read once the threads are gone */
};

static void fail(struct builders *builders, int code, const char *path)
{
    if (atomic_compare_exchange_strong(&builders->failure, &(int){0}, code))
        builders->failed_path = g_strdup(path);
}

/* Builds BATCH's entries, unless there has been a failure, and frees it. */
static void build_batch(struct builders *builders, struct batch *batch)
{
    AUTO_FD directory = ux_path_open(batch->workdir, batch->directory, O_PATH | O_DIRECTORY);

    for (struct item *item = batch->items; item < batch->items + batch->count; item++) {
        if (!builders->failure) {
            AUTO_FD fd =
                directory < 0 ? directory : build_entry(&item->material, directory, item->name);

            if (fd < 0)
                fail(builders, fd, item->path);
        }
        build_material_clear(&item->material);
        g_free(item->name);
        g_free(item->path);
    }
    g_free(batch->directory);
    g_free(batch);
}

static void *run_builder(void *context)
{
    struct builders *builders = context;

    for (void *next; (next = g_async_queue_pop(builders->waiting)) != builders;)
        build_batch(builders, next);
    return NULL;
}

struct builders *builders_new(void)
{
    struct builders *builders = g_new(struct builders, 1);
    const unsigned wanted = MIN(g_get_num_processors() - 1, THREADS_MAX);
    GThread *thread;

    *builders = (struct builders){g_ptr_array_new(), g_async_queue_new()};
    while (builders->threads->len < wanted &&
           (thread = g_thread_try_new("builder", run_builder, builders, NULL)))
        g_ptr_array_add(builders->threads, thread);
    return builders;
}

static void submit_batch(struct builders *builders)
{
    struct batch *batch = g_steal_pointer(&builders->filling);
    const int waiting = MAX(g_async_queue_length(builders->waiting), 0);

    if ((unsigned)waiting < builders->threads->len * WAITING_PER_THREAD)
        g_async_queue_push(builders->waiting, batch);
    else
        build_batch(builders, batch);
}

void builders_add(struct builders *builders, struct material *material, int workdir,
                  const char *built, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(built);
    const struct batch *last = builders->filling;

    if (last && (last->count == BATCH_ENTRIES || last->bytes >= BATCH_BYTES ||
                 last->workdir != workdir || !g_str_equal(last->directory, directory)))
        submit_batch(builders);
    if (!builders->filling) {
        builders->filling = g_new0(struct batch, 1);
        builders->filling->workdir = workdir;
        builders->filling->directory = g_steal_pointer(&directory);
    }
    builders->filling->bytes += material->content.size;
    builders->filling->items[builders->filling->count++] =
        (struct item){*material, g_strdup(ux_path_name(built)), g_strdup(path)};
    *material = MATERIAL_NONE;
}

static void drain(struct builders *builders)
{
    if (builders->filling)
        build_batch(builders, g_steal_pointer(&builders->filling));
    for (struct batch *batch; (batch = g_async_queue_try_pop(builders->waiting));)
        build_batch(builders, batch);
    for (unsigned i = 0; i < builders->threads->len; i++)
        g_async_queue_push(builders->waiting, builders);
    EACH (GThread, thread, builders->threads)
        g_thread_join(thread);
    g_ptr_array_set_size(builders->threads, 0);
}

int builders_finish(struct builders *builders)
{
    drain(builders);
    return builders->failure
               ? ux_fail(builders->failure, "cannot prepare %s", builders->failed_path)
               : 0;
}

int builders_check(struct builders *builders)
{
    return builders->failure ? builders_finish(builders) : 0;
}

void builders_free(struct builders *builders)
{
    fail(builders, -ECANCELED, NULL);
    drain(builders);
    g_ptr_array_unref(builders->threads);
    g_async_queue_unref(builders->waiting);
    g_free(builders->failed_path);
    g_free(builders);
}
