/*
 * Lets a large file be overwritten between checkpoints. The data file that the last checkpoint
 * names must stay as it is, so the first overwrite after a checkpoint goes to a copy, and the old
 * file becomes the node's shadow. Once a later checkpoint has been written, the shadow is brought
 * up to date and serves as the next copy. The two files take turns, so a checkpoint costs only as
 * much as was written.
 */
#include <fcntl.h>

#include "sys/durable.h"
#include "view/staging.h"

enum {
    IDLE_BATCHES = 60 /* a shadow that is unused for this many batches is removed */
};

struct range {
    uint64_t start, end;
};

void shadow_free(struct shadow *shadow)
{
    g_array_unref(shadow->written);
    g_array_unref(shadow->punched);
    g_free(shadow);
}

void shadow_add(struct view *view, struct node *node, uint64_t size)
{
    const struct shadow shadow = {
        .data = node->staged->data,
        .size = size,
        .free_after = view->writer.collected + 1,
        .written = ux_array_of(struct range),
        .punched = ux_array_of(struct range),
    };

    shadow_drop(view, node);
    g_hash_table_insert(view->shadows, node, g_memdup2(&shadow, sizeof shadow));
}

void shadow_drop(struct view *view, struct node *node)
{
    const struct shadow *shadow = g_hash_table_lookup(view->shadows, node);

    if (shadow)
        stage_drop_data(dirty_batch(view), shadow->data);
    g_hash_table_remove(view->shadows, node);
}

void shadow_drop_idle(struct view *view, bool all)
{
    struct shadow *shadow;
    GHashTableIter each;

    g_hash_table_iter_init(&each, view->shadows);
    while (g_hash_table_iter_next(&each, NULL, (void **)&shadow)) {
        if (!all && view->writer.collected < shadow->free_after + IDLE_BATCHES)
            continue;
        stage_drop_data(dirty_batch(view), shadow->data);
        g_hash_table_iter_remove(&each);
    }
}

void shadow_note_change(struct view *view, struct node *node, uint64_t offset, uint64_t length,
                        bool is_hole)
{
    struct shadow *shadow = g_hash_table_lookup(view->shadows, node);

    if (shadow && offset < shadow->size)
        g_array_append_vals(is_hole ? shadow->punched : shadow->written,
                            &(struct range){offset, offset + length}, 1);
}

void shadow_note_size(struct view *view, struct node *node, uint64_t size)
{
    struct shadow *shadow = g_hash_table_lookup(view->shadows, node);

    if (shadow)
        shadow->size = MIN(shadow->size, size);
}

bool shadow_is_busy(struct view *view, struct node *node)
{
    const struct shadow *shadow = g_hash_table_lookup(view->shadows, node);
    return shadow && node->is_checkpointed && view->writer.landed < shadow->free_after;
}

struct shadow *shadow_take(struct view *view, struct node *node)
{
    struct shadow *shadow = g_hash_table_lookup(view->shadows, node);

    if (!shadow || view->writer.landed < shadow->free_after)
        return NULL;
    g_hash_table_steal(view->shadows, node);
    return shadow;
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static int copy_written(GArray *written, int from, int to, uint64_t size)
{
    g_array_sort(written, compare_ranges);
    for (unsigned i = 0; i < written->len;) {
        struct range run = g_array_index(written, struct range, i++);

        for (; i < written->len && g_array_index(written, struct range, i).start <= run.end; i++)
            run.end = MAX(run.end, g_array_index(written, struct range, i).end);
        TRY(file_copy_data(from, to, run.start, MIN(run.end, size)));
    }
    return 0;
}

int shadow_catch_up(struct shadow *shadow, int from, int to, uint64_t size)
{
    const uint64_t common = MIN(shadow->size, size);

    TRY(DURABLE(ftruncate(to, common)));
    EACH_OF (const struct range, hole, shadow->punched)
        TRY(DURABLE(fallocate(to, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, hole->start,
                              hole->end - hole->start)));
    TRY(copy_written(shadow->written, from, to, common));
    TRY(file_copy_data(from, to, common, size));
    return DURABLE(ftruncate(to, size));
}
