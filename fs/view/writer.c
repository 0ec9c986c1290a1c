/* The thread that writes changed nodes to the stage in batches, and the sealing of generations. */
#include <malloc.h>

#include "view/internal.h"

enum {
    BATCH_SOON = 8 << 20,  /* bytes of inline contents at which a batch starts early */
    BATCH_FULL = 64 << 20, /* and at which writes wait for it */
};

struct waiter {
    void (*done)(void *context, int result);
    void *context;
};

static void wake(struct view *view)
{
    struct writer *writer = &view->writer;
    if (!writer->dirty || writer->bytes >= BATCH_SOON)
        g_cond_signal(&writer->wake);
    writer->dirty = true;
}

struct stage_batch *writer_batch(struct view *view)
{
    wake(view);
    return view->writer.batch;
}

void writer_mark_node(struct view *view, struct node *node)
{
    g_hash_table_add(view->writer.nodes, node);
    quota_charge(view, node);
    wake(view);
}

void writer_mark_entry(struct view *view, struct entry *entry)
{
    g_hash_table_add(view->writer.entries, entry);
    wake(view);
}

static gboolean collect_node(void *key, void *value, void *context)
{
    struct view *view = context;
    struct writer *writer = &view->writer;
    struct node *node = key;

    stage_put_node(writer->batch, node->id, &node->attr, node->staged);
    if (node->bytes_dirty) {
        stage_put_inline(writer->batch, node->id, g_hash_table_lookup(view->bytes, node));
        g_array_append_val(writer->in_flight, node->id);
    }
    if (node->data_dirty && writer->durable)
        stage_put_data(writer->batch, node->staged->data);
    node->bytes_dirty = node->data_dirty = false;
    node->stored = true;
    return true;
}

static gboolean collect_entry(void *key, void *value, void *context)
{
    static const struct witness nothing;
    struct writer *writer = context;
    struct entry *entry = key;

    stage_put_name(writer->batch, entry->parent->id, entry->name, entry->node ? entry->node->id : 0,
                   entry->replaced ?: &nothing);
    return true;
}

static void collect(struct view *view)
{
    struct writer *writer = &view->writer;

    g_hash_table_foreach_remove(writer->nodes, collect_node, view);
    g_hash_table_foreach_remove(writer->entries, collect_entry, writer);
    writer->unwritten = writer->batch;
    writer->batch = stage_batch_new();
    writer->bytes = 0;
    writer->dirty = false;
}

static void drop_written_bytes(struct view *view)
{
    GArray *ids = view->writer.in_flight;

    for (unsigned i = 0; i < ids->len; i++) {
        struct node *node;
        if (node_get(view, g_array_index(ids, uint64_t, i), &node) == 0 && !node->bytes_dirty)
            g_hash_table_remove(view->bytes, node);
    }
    g_array_set_size(ids, 0);
}

/* A batch that met a full disk is tried again. After any other failure, nothing is known. */
static int lasting_failure(const struct writer *writer)
{
    return writer->failure == -ENOSPC ? 0 : writer->failure;
}

static int write_unwritten(struct view *view, bool unlock)
{
    struct writer *writer = &view->writer;
    struct stage_counters counters = {writer->generation, view->next_id};
    uint32_t held = writer->held;
    int r = 0;

    writer->busy = true;
    if (unlock)
        view_unlock(view);
    if (!stage_batch_is_empty(writer->unwritten))
        r = stage_write(view->stage, writer->unwritten, counters, held);
    if (unlock)
        view_lock(view);
    if (r == 0) {
        g_clear_pointer(&writer->unwritten, stage_batch_free);
        drop_written_bytes(view);
    }
    if (!lasting_failure(writer))
        writer->failure = r == -EDQUOT ? -ENOSPC : r;
    writer->busy = false;
    g_cond_broadcast(&view->settled);
    return r;
}

static int flush(struct view *view, bool unlock)
{
    struct writer *writer = &view->writer;
    g_autoptr(GArray) waiters = writer->waiters;
    int r = lasting_failure(writer);

    writer->waiters = g_array_new(false, false, sizeof(struct waiter));
    if (r == 0 && writer->unwritten) {
        stage_free_dropped(view->stage, writer->unwritten);
        stage_free_dropped(view->stage, writer->batch);
        r = write_unwritten(view, unlock);
    }
    fill_wait(view);
    if (r == 0 && (r = lasting_failure(writer)) == 0) {
        collect(view);
        r = write_unwritten(view, unlock);
    }
    for (unsigned i = 0; i < waiters->len; i++) {
        struct waiter waiter = g_array_index(waiters, struct waiter, i);
        waiter.done(waiter.context, r);
    }
    return r;
}

static bool is_urgent(const struct writer *writer)
{
    return writer->stopping || writer->waiters->len > 0 ||
           (writer->bytes >= BATCH_SOON && !writer->failure);
}

static void *run(void *context)
{
    struct view *view = context;
    struct writer *writer = &view->writer;

    view_lock(view);
    while (!writer->stopping) {
        if (!writer->dirty && !writer->unwritten && !is_urgent(writer)) {
            g_cond_wait(&writer->wake, &view->lock);
            continue;
        }
        int64_t deadline = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
        while (!is_urgent(writer) && g_cond_wait_until(&writer->wake, &view->lock, deadline))
            continue;
        if (!writer->stopping && flush(view, true) == 0 && !writer->dirty && !is_urgent(writer) &&
            g_get_monotonic_time() >= deadline)
            AWAY(view, malloc_trim(0)); /* all is quiet: give back what the batches took */
    }
    view_unlock(view);
    return NULL;
}

void view_start(struct view *view)
{
    /* Otherwise these follow the largest batch so far, and that much is never given back. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    view->writer.thread = g_thread_new("writer", run, view);
}

void view_sync(struct view *view, void (*done)(void *context, int result), void *context)
{
    struct writer *writer = &view->writer;
    struct waiter waiter = {done, context};

    if (!writer->durable || (!writer->dirty && !writer->unwritten)) {
        done(context, writer->failure);
        return;
    }
    g_array_append_val(writer->waiters, waiter);
    g_cond_signal(&writer->wake);
}

void writer_wait_room(struct view *view)
{
    while (view->writer.bytes >= BATCH_FULL && !view->writer.failure)
        g_cond_wait(&view->settled, &view->lock);
}

static void hold(struct writer *writer, uint32_t generation)
{
    g_array_append_val(writer->holds, generation);
    writer->held = generation;
}

int view_seal(struct view *view, uint32_t *ret)
{
    away_gather(view);
    TRY(flush(view, false));
    *ret = view->writer.generation++;
    hold(&view->writer, *ret);
    return 0;
}

void view_hold(struct view *view, uint32_t generation)
{
    hold(&view->writer, generation);
}

void view_release(struct view *view, uint32_t generation)
{
    GArray *holds = view->writer.holds;

    for (unsigned i = 0; i < holds->len; i++)
        if (g_array_index(holds, uint32_t, i) == generation)
            g_array_remove_index(holds, i);
    view->writer.held = holds->len ? g_array_index(holds, uint32_t, holds->len - 1) : 0;
}

void view_fail(struct view *view, int code)
{
    view->writer.failure = code == -ENOSPC ? -EIO : code;
}

void writer_open(struct view *view, const struct view_options *options)
{
    struct writer *writer = &view->writer;

    *writer = (struct writer){
        .nodes = g_hash_table_new(NULL, NULL),
        .entries = g_hash_table_new(NULL, NULL),
        .batch = stage_batch_new(),
        .in_flight = g_array_new(false, false, sizeof(uint64_t)),
        .waiters = g_array_new(false, false, sizeof(struct waiter)),
        .holds = g_array_new(false, false, sizeof(uint32_t)),
        .generation = options->held + 1,
        .durable = options->durable,
    };
    g_cond_init(&writer->wake);

    hold(writer, options->held);
}

void writer_reset(struct view *view)
{
    struct writer *writer = &view->writer;

    g_hash_table_remove_all(writer->nodes);
    g_hash_table_remove_all(writer->entries);
    g_clear_pointer(&writer->unwritten, stage_batch_free);
    stage_batch_free(writer->batch);
    writer->batch = stage_batch_new();
    g_array_set_size(writer->in_flight, 0);
    g_array_set_size(writer->holds, 0);
    writer->bytes = writer->held = 0;
    writer->failure = 0;
    g_cond_broadcast(&view->settled);
}

void writer_stop(struct view *view)
{
    view_lock(view);
    view->writer.stopping = true;
    g_cond_signal(&view->writer.wake);
    view_unlock(view);
    if (view->writer.thread)
        g_thread_join(g_steal_pointer(&view->writer.thread));
}

void writer_close(struct view *view)
{
    struct writer *writer = &view->writer;

    g_clear_pointer(&writer->unwritten, stage_batch_free);
    stage_batch_free(writer->batch);
    g_hash_table_unref(writer->nodes);
    g_hash_table_unref(writer->entries);
    g_array_unref(writer->in_flight);
    g_array_unref(writer->waiters);
    g_array_unref(writer->holds);
    g_cond_clear(&writer->wake);
}
