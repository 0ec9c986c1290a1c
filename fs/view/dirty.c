/* Notes which rows of the stage are out of date, for the writer to put in its next batch. */
#include "view/staging.h"

static void wake(struct view *view)
{
    struct writer *writer = &view->writer;

    VIEW_ASSERT_LOCKED(view);
    if (!writer->dirty || writer->bytes >= BATCH_SOON)
        g_cond_signal(&writer->wake);
    writer->dirty = true;
}

struct stage_batch *dirty_batch(struct view *view)
{
    wake(view);
    return view->writer.batch;
}

void dirty_mark_node(struct view *view, struct node *node)
{
    g_hash_table_add(view->writer.nodes, node);
    quota_charge(view, node);
    wake(view);
}

void dirty_mark_entry(struct view *view, struct entry *entry)
{
    g_hash_table_add(view->writer.entries, entry);
    wake(view);
}

void dirty_touch(struct view *view, struct node *node, unsigned changed)
{
    node->attr.ctime = attr_now();
    if (changed & (ATTR_MTIME | CHANGED_ENTRIES)) {
        node->attr.mtime = node->attr.ctime;
        node->staged->changed &= ~MTIME_NOTES;
    }
    node->staged->changed |= changed;
    dirty_mark_node(view, node);
}

void dirty_retire_data(struct view *view, struct data_file data)
{
    if (data.generation > stage_pinned(view->stage))
        stage_drop_data(dirty_batch(view), data);
    else
        g_array_append_val(view->writer.retired, data);
}

void view_fail(struct view *view, int code)
{
    VIEW_ASSERT_LOCKED(view);
    view->writer.failure = code == -ENOSPC ? -EIO : code;
}
