/*
 * Writes that failed. The kernel puts a write in its cache before it passes it on, and may leave it
 * there if it fails. One that came from a mapping has no system call to report its failure.
 */
#include "view/guard.h"
#include "view/internal.h"

bool view_note_failed_write(struct view *view, uint64_t id, uint64_t offset, bool is_mapped)
{
    struct node *node = node_find(view, id);

    if (!node)
        return false;
    view_watch_notice(view, node, NULL);

    const struct source *side = node_side(node);
    /* A node that is not staged may be forgotten while its file is still there. */
    if (is_mapped && side && side->in_workspace)
        g_hash_table_insert(view->unsaved, GSIZE_TO_POINTER(id),
                            node->staged ? NULL : view_path(view, id, NULL));
    return !is_mapped && offset < node->attr.size;
}

char *view_find_unsaved(struct view *view)
{
    GHashTableIter each;
    void *key, *remembered;

    g_hash_table_iter_init(&each, view->unsaved);
    while (g_hash_table_iter_next(&each, &key, &remembered)) {
        const uint64_t id = GPOINTER_TO_SIZE(key);
        char *path = node_find(view, id) ? view_path(view, id, NULL) : g_strdup(remembered);

        if (path)
            return path;
    }
    return NULL;
}
