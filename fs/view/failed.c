/*
 * Deals with writes that failed. The kernel puts a write in its page cache before it passes the
 * write on, and may leave it there after a failure. A write through a mapping has no system call
 * that could report the failure, so the view remembers it.
 */
#include "view/cache.h"

bool view_note_failed_write(struct view *view, uint64_t id, uint64_t offset, bool is_mapped)
{
    struct node *node = node_find(view, id);

    if (!node)
        return false;
    notices_queue(view, node, NULL);

    const struct source *destination = node_destination(node);
    /* An unstaged node may be forgotten while its file still exists, so its path is saved now. */
    if (is_mapped && destination && destination->in_workspace)
        g_hash_table_insert(view->unsaved, GSIZE_TO_POINTER(id),
                            node->staged ? NULL : view_path(view, id, NULL));
    return !is_mapped && offset < node->attr.size;
}

char *view_find_unsaved(struct view *view)
{
    EACH_IN_TABLE (void, key, const char, remembered, view->unsaved) {
        const uint64_t id = GPOINTER_TO_SIZE(key);
        char *path = node_find(view, id) ? view_path(view, id, NULL) : g_strdup(remembered);

        if (path)
            return path;
    }
    return NULL;
}
