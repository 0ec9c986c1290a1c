/*
 * The thread that writes changed nodes to the stage in batches, and the sealing of generations.
 *
 * A batch has every change up to one instant, and is written in one LMDB transaction. Under
 * VIEW_CHECKPOINTS, the data files that a batch names are not overwritten until a later batch has
 * been written. Each batch is then a checkpoint: the stage is always a state that the view once
 * had.
 */
#include <malloc.h>

#include "view/git_support.h"

enum {
    BATCH_FULL = 64 << 20 /* bytes of inline contents at which writes wait for the writer */
};

/* A job that ends within this time of its first change pays only for the sync at its end. */
static const int64_t LAZY_MICROSECONDS = 3 * G_TIME_SPAN_SECOND;

/*
 * Writes wait for a checkpoint that has taken this long, or the next one would take longer still.
 */
static const int64_t SLOW_MICROSECONDS = 3 * G_TIME_SPAN_SECOND;

struct waiter {
    void (*done)(void *context, int result);
    void *context;
};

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
    if (node->data_dirty)
        stage_put_data(writer->batch, node->staged->data);
    node->is_checkpointed =
        writer->safety == VIEW_CHECKPOINTS && node->staged->content == CONTENT_FILE;
    node->bytes_dirty = node->data_dirty = false;
    node->stored = true;
    return true;
}

static gboolean collect_entry(void *key, void *value, void *context)
{
    static const struct baseline nothing;
    struct writer *writer = context;
    struct entry *entry = key;

    stage_put_name(writer->batch, entry->parent->id, entry->name, entry->node ? entry->node->id : 0,
                   entry->replaced ?: &nothing);
    return true;
}

static void drop_unpinned_data(struct view *view)
{
    GArray *retired = view->writer.retired;

    for (unsigned i = retired->len; i-- > 0;) {
        if (g_array_index(retired, struct data_file, i).generation <= stage_pinned(view->stage))
            continue;
        stage_drop_data(view->writer.batch, g_array_index(retired, struct data_file, i));
        g_array_remove_index_fast(retired, i);
    }
}

/*
 * Moves all changes so far into writer->unwritten. If a batch that met a full disk is still there,
 * they are appended to it, and may cancel much of it.
 */
static void collect(struct view *view)
{
    struct writer *writer = &view->writer;

    shadow_drop_idle(view, view->room.wanted > 0);
    drop_unpinned_data(view);
    g_hash_table_foreach_remove(writer->nodes, collect_node, view);
    g_hash_table_foreach_remove(writer->entries, collect_entry, writer);
    if (writer->unwritten)
        stage_batch_append(writer->unwritten, writer->batch);
    else
        writer->unwritten = writer->batch;
    writer->batch = stage_batch_new();
    writer->bytes = 0;
    writer->dirty = false;
    writer->collected++;
    if (!writer->sync_due && stage_batch_has_rows(writer->unwritten))
        writer->sync_due = g_get_monotonic_time() + LAZY_MICROSECONDS;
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

/*
 * A batch that met a full disk is tried again. After any other failure the stage's state is
 * unknown.
 */
static int lasting_failure(const struct writer *writer)
{
    return writer->failure == -ENOSPC ? 0 : writer->failure;
}

static bool awaits_first_sync(const struct view *view)
{
    const struct writer *writer = &view->writer;
    return writer->safety == VIEW_CHECKPOINTS && writer->sync_due && stage_is_lazy(view->stage) &&
           !lasting_failure(writer);
}

static int write_batch(struct view *view, struct stage_counters counters, bool syncs)
{
    struct stage_batch *batch = view->writer.unwritten;

    if (syncs) {
        TRY(stage_sync(view->stage, 0));
        TRY(stage_note_synced(view->stage));
    }
    if (stage_batch_is_empty(batch))
        return 0;

    const int r = stage_write(view->stage, batch, counters, stage_pinned(view->stage));
    if (r != -ENOSPC && r != -EDQUOT)
        return r;
    /* Another program has filled the disk. room.c stops the view's own writes before that. */
    stage_free_dropped(view->stage, batch);
    return stage_write(view->stage, batch, counters, stage_pinned(view->stage));
}

enum flush_cause {
    BY_TIME, /* in the writer's thread, which releases the lock while it writes */
    BY_SEAL,
    BY_FINISH,
};

static int write_unwritten(struct view *view, enum flush_cause cause)
{
    struct writer *writer = &view->writer;
    const struct stage_counters counters = {writer->generation, view->next_id};
    const int64_t now = g_get_monotonic_time();
    const bool syncs = awaits_first_sync(view) &&
                       (cause == BY_SEAL || (cause == BY_TIME && now >= writer->sync_due));

    writer->busy = true;
    writer->busy_since = now;
    if (cause == BY_TIME)
        view_unlock(view);
    const int r = write_batch(view, counters, syncs);
    if (cause == BY_TIME)
        view_lock(view);
    if (r == 0) {
        g_clear_pointer(&writer->unwritten, stage_batch_free);
        drop_written_bytes(view);
        writer->landed = writer->collected;
    }
    if (!lasting_failure(writer))
        writer->failure = r == -EDQUOT ? -ENOSPC : r;
    writer->busy = false;
    g_cond_broadcast(&view->settled);
    return r;
}

int writer_write_data(struct view *view, int fd, const void *buffer, size_t size, uint64_t offset)
{
    struct writer *writer = &view->writer;

    if (writer->draining > 0)
        return file_write(fd, buffer, size, offset);
    writer->writing++;
    const int r = UNLOCKED(view, file_write(fd, buffer, size, offset));
    if (--writer->writing == 0 && writer->draining > 0)
        g_cond_broadcast(&view->settled);
    return r;
}

/* Waits for writes to data files, but not for reads: a hung mount may block a read for ever. */
static void drain_writes(struct view *view)
{
    struct writer *writer = &view->writer;

    writer->draining++;
    while (writer->writing > 0 || view->fill.node || writer->busy)
        view_wait(view);
    writer->draining--;
}

static int flush(struct view *view, enum flush_cause cause)
{
    struct writer *writer = &view->writer;

    VIEW_ASSERT_LOCKED(view);
    drain_writes(view);

    g_autoptr(GArray) waiters = writer->waiters;
    int r = lasting_failure(writer);

    writer->waiters = ux_array_of(struct waiter);
    if (r == 0) {
        collect(view);
        r = write_unwritten(view, cause);
    }
    EACH_OF (const struct waiter, waiter, waiters)
        waiter->done(waiter->context, r);
    return r;
}

static bool is_urgent(const struct view *view)
{
    const struct writer *writer = &view->writer;

    return writer->stopping || writer->waiters->len > 0 || view->room.wanted > 0 ||
           (writer->bytes >= BATCH_SOON && !writer->failure);
}

static void *run(void *context)
{
    struct view *view = context;
    struct writer *writer = &view->writer;

    view_lock(view);
    while (!writer->stopping) {
        if (!writer->dirty && !writer->unwritten && !awaits_first_sync(view) && !is_urgent(view)) {
            view_wait_until(view, &writer->wake, 0);
            continue;
        }
        int64_t deadline = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
        while (!is_urgent(view) && view_wait_until(view, &writer->wake, deadline))
            continue;
        if (writer->stopping)
            break;

        const uint64_t wanted = view->room.wanted;
        const int r = flush(view, BY_TIME);
        /* If a new request for space came meanwhile, its changes must be written first. */
        if (view->room.wanted == wanted)
            room_tidy(view);
        if (r == 0 && !writer->dirty && !is_urgent(view) && g_get_monotonic_time() >= deadline)
            UNLOCKED(view, malloc_trim(0)); /* the view is idle: return the batches' memory */
    }
    view_unlock(view);
    return NULL;
}

void view_start(struct view *view)
{
    /*
     * By default these thresholds grow with the largest batch, whose memory is then never returned.
     */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    view->writer.thread = g_thread_new("writer", run, view);
    view_lock(view);
    pin_for_new_base(view, false);
    view_unlock(view);
}

void view_sync(struct view *view, void (*done)(void *context, int result), void *context)
{
    struct writer *writer = &view->writer;
    struct waiter waiter = {done, context};

    VIEW_ASSERT_LOCKED(view);
    if (writer->safety != VIEW_SYNCED || (!writer->dirty && !writer->unwritten)) {
        done(context, writer->failure);
        return;
    }
    g_array_append_val(writer->waiters, waiter);
    g_cond_signal(&writer->wake);
}

static bool is_behind(const struct writer *writer)
{
    return writer->bytes >= BATCH_FULL ||
           (writer->safety == VIEW_CHECKPOINTS && writer->busy &&
            g_get_monotonic_time() > writer->busy_since + SLOW_MICROSECONDS);
}

void writer_throttle(struct view *view)
{
    while (is_behind(&view->writer) && !view->writer.failure)
        view_wait(view);
}

int view_seal(struct view *view, uint32_t *ret)
{
    TRY(flush(view, BY_SEAL));
    *ret = view->writer.generation++;
    return 0;
}

int view_finish(struct view *view)
{
    shadow_drop_idle(view, true);
    view->writer.stopping = true;

    const int r = flush(view, BY_FINISH);
    if (r != -ENOSPC)
        return r;
    room_tidy(view);
    return flush(view, BY_FINISH);
}

void writer_open(struct view *view, const struct view_options *options)
{
    struct writer *writer = &view->writer;

    *writer = (struct writer){
        .nodes = g_hash_table_new(NULL, NULL),
        .entries = g_hash_table_new(NULL, NULL),
        .batch = stage_batch_new(),
        .in_flight = ux_array_of(uint64_t),
        .waiters = ux_array_of(struct waiter),
        .retired = ux_array_of(struct data_file),
        .safety = options->safety,
    };
    g_cond_init(&writer->wake);
}

void writer_reset(struct view *view)
{
    struct writer *writer = &view->writer;

    VIEW_ASSERT_LOCKED(view);
    g_hash_table_remove_all(writer->nodes);
    g_hash_table_remove_all(writer->entries);
    g_clear_pointer(&writer->unwritten, stage_batch_free);
    stage_batch_free(writer->batch);
    writer->batch = stage_batch_new();
    g_array_set_size(writer->in_flight, 0);
    g_array_set_size(writer->retired, 0);
    writer->bytes = 0;
    writer->failure = 0;
    g_cond_broadcast(&view->settled);
}

void writer_stop(struct view *view)
{
    view_lock(view);
    view->writer.stopping = true;
    g_cond_signal(&view->writer.wake);
    g_cond_broadcast(&view->settled);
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
    g_array_unref(writer->retired);
    g_cond_clear(&writer->wake);
}
