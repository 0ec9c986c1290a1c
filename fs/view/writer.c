/*
 * The thread that writes changed nodes to the stage in batches, and the sealing of generations.
 *
 * A batch has every change up to one instant, and lands in one LMDB transaction. Under
 * VIEW_CHECKPOINTS the data files that it names are not overwritten until a later one has landed,
 * so each batch is a checkpoint: the stage is always a state that the view once had.
 */
#include <malloc.h>

#include "view/internal.h"

enum {
    BATCH_SOON = 8 << 20,  /* bytes of inline contents at which a batch starts early */
    BATCH_FULL = 64 << 20, /* and at which writes wait for it */
};

/* A job that ends sooner than this after its first change pays for no sync but its last. */
static const int64_t LAZY_MICROSECONDS = 3 * G_TIME_SPAN_SECOND;

/* Writes wait for a checkpoint that has taken this long, or the next would be later still. */
static const int64_t SLOW_MICROSECONDS = 3 * G_TIME_SPAN_SECOND;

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

void writer_retire_data(struct view *view, struct data_file data)
{
    if (data.generation > stage_pinned(view->stage))
        stage_drop_data(writer_batch(view), data);
    else
        g_array_append_val(view->writer.retired, data);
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

/* A batch that met a full disk is joined by this one, which may undo much of it. */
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

/* A batch that met a full disk is tried again. After any other failure, nothing is known. */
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

/* Only if the disk was filled by someone else: room.c keeps our own writes from doing that. */
static int write_on_full_disk(struct view *view, struct stage_counters counters)
{
    stage_free_dropped(view->stage, view->writer.unwritten);
    return stage_write(view->stage, view->writer.unwritten, counters, stage_pinned(view->stage));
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
    return r == -ENOSPC || r == -EDQUOT ? write_on_full_disk(view, counters) : r;
}

enum flush_cause {
    BY_TIME, /* in the writer's thread, which lets go of the lock */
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

    if (writer->quiescing > 0)
        return file_write(fd, buffer, size, offset);
    writer->writing++;
    const int r = AWAY(view, file_write(fd, buffer, size, offset));
    if (--writer->writing == 0 && writer->quiescing > 0)
        g_cond_broadcast(&view->settled);
    return r;
}

/* It waits for no reader, since one may be held up for ever by a mount that has hung. */
static void quiesce(struct view *view)
{
    struct writer *writer = &view->writer;

    writer->quiescing++;
    while (writer->writing > 0 || view->fill.node || writer->busy)
        g_cond_wait(&view->settled, &view->lock);
    writer->quiescing--;
}

static int flush(struct view *view, enum flush_cause cause)
{
    struct writer *writer = &view->writer;

    quiesce(view);

    g_autoptr(GArray) waiters = writer->waiters;
    int r = lasting_failure(writer);

    writer->waiters = g_array_new(false, false, sizeof(struct waiter));
    if (r == 0) {
        collect(view);
        r = write_unwritten(view, cause);
    }
    for (unsigned i = 0; i < waiters->len; i++) {
        struct waiter waiter = g_array_index(waiters, struct waiter, i);
        waiter.done(waiter.context, r);
    }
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
            g_cond_wait(&writer->wake, &view->lock);
            continue;
        }
        int64_t deadline = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
        while (!is_urgent(view) && g_cond_wait_until(&writer->wake, &view->lock, deadline))
            continue;
        if (writer->stopping)
            break;

        const uint64_t wanted = view->room.wanted;
        const int r = flush(view, BY_TIME);
        if (view->room.wanted == wanted) /* or else what the asker has pending is not written yet */
            room_tidy(view);
        if (r == 0 && !writer->dirty && !is_urgent(view) && g_get_monotonic_time() >= deadline)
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
    view_lock(view);
    pin_for_snapshot(view);
    view_unlock(view);
}

void view_sync(struct view *view, void (*done)(void *context, int result), void *context)
{
    struct writer *writer = &view->writer;
    struct waiter waiter = {done, context};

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
        g_cond_wait(&view->settled, &view->lock);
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
        .retired = g_array_new(false, false, sizeof(struct data_file)),
        .safety = options->safety,
    };
    g_cond_init(&writer->wake);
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
