/* Frees nodes once neither the kernel nor the stage needs them. */
#include "view/blanking.h"

void node_unstage(struct view *view, struct node *node)
{
    struct staged *staged = g_steal_pointer(&node->staged);

    blanking_forget(view, node);
    if (!staged)
        return;
    if (staged->origin && g_hash_table_lookup(view->origins, staged->origin) == node)
        g_hash_table_remove(view->origins, staged->origin);
    g_hash_table_remove(view->writer.nodes, node);
    g_hash_table_remove(view->bytes, node);
    g_hash_table_remove(view->shadows, node);
    quota_charge(view, node);
    stage_clear_staged(staged);
    g_free(staged);
    node->bytes_dirty = node->data_dirty = node->untrimmed = node->stored = false;
    node->is_checkpointed = false;
}

void node_free(struct view *view, struct node *node)
{
    node_unstage(view, node);
    node_unindex_inode(view, node);
    node_release_number(view, node);
    if (view->mountpoint)
        g_hash_table_remove(view->rewritten, node);
    descriptor_drop(view, node);
    if (node->directory) {
        watches_remove(view, node);

        g_free(node->directory->origin);
        g_free(node->directory);
    }
    notices_set_resizing(view, node, false);
    g_hash_table_remove(view->nodes, node);
    g_free(node);
}

static bool is_needed(const struct node *node)
{
    if (node->lookups > 0 || node_is_root(node))
        return true;
    /* A deleted directory of the base keeps the rows that say what was in it. */
    return node->staged &&
           (node->names || node->attr.nlink > 0 || (node->directory && node->directory->origin));
}

static void erase_rows(struct view *view, struct node *node)
{
    if (node->stored) {
        stage_put_node(dirty_batch(view), node->id, NULL, NULL);
        stage_put_inline(dirty_batch(view), node->id, NULL);
    }
    data_drop_file(view, node);
}

void node_release(struct view *view, struct node *node)
{
    if (is_needed(node))
        return;
    if (node->staged)
        erase_rows(view, node);
    while (node->names) {
        struct entry *entry = node->names;
        view_entry_detach(entry);
        if (!entry->parent->directory->listed)
            view_entry_free(view, entry);
    }
    for (struct entry *entry; node->directory && (entry = view_entry_after(node, 0));) {
        struct node *child = view_entry_detach(entry);
        view_entry_free(view, entry);
        /* A child that has another hard link lives on under that name. */
        if (child && !child->names)
            node_release(view, child);
    }
    node_free(view, node);
}

void view_forget(struct view *view, uint64_t id, uint64_t lookups)
{
    struct node *node = node_find(view, id);

    if (!node || node->lookups == UINT32_MAX)
        return;
    node->lookups -= MIN(lookups, node->lookups);
    node_release(view, node);
}

bool view_is_looked_up(struct view *view, uint64_t id)
{
    struct node *node = node_find(view, id);
    return node && node->lookups > 0;
}
