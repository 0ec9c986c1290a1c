/* Carrying the nodes that are in use over to a new base, after a commit or an abort. */
#include <string.h>

#include "view/git_support.h"

/* Whether NODE is a file that was deleted but is still open. */
static bool is_orphan(const struct node *node)
{
    return node->staged && !node->stale && node->lookups > 0 && node->attr.nlink == 0 &&
           S_ISREG(node->attr.mode);
}

void view_rebase_begin(struct view *view)
{
    view_quiesce(view);

    EACH_VALUE (struct node, node, view->nodes) {
        if (!is_orphan(node) || !node_follows_base(node))
            continue;
        blanking_remember(view, node);
        /* if this fails, the node goes stale */
        copy_up_content(view, node, UINT64_MAX, COPY_LOCKED);
    }
}

static int carry_orphan(struct view *view, struct node *node, struct stage *stage)
{
    struct staged *staged = node->staged;
    GBytes *bytes;

    if (staged->content == CONTENT_BASE)
        return -ESTALE;
    if (staged->content == CONTENT_FILE) {
        TRY(stage_link_data(view->stage, staged->data, stage, staged->data));
    } else {
        TRY(data_get_bytes(view, node, &bytes));
        data_set_bytes(view, node, bytes);
    }
    g_clear_pointer(&staged->origin, g_free);
    node->stored = false;
    dirty_mark_node(view, node);
    return 0;
}

/* Makes NODE the clean node for what the new base has at PATH. */
static void adopt(struct view *view, struct node *node, const char *path, const struct attr *attr,
                  struct source *source)
{
    uint64_t number = node->number;

    node_unstage(view, node);
    node->was_resized |= node->attr.size != attr->size;
    node->attr = *attr;
    node_set_origin(view, node, source, path);
    node_retain_number(view, node, number);
    node->reached = true;
    node->no_xattrs = node->has_baseline = node->may_read = node->may_write = node->is_made = false;
    if (node->directory)
        watches_add(view, node);
    else if (attr->nlink > 1)
        node_index_inode(view, node);
}

static bool survives(const struct node *node, const char *path, const struct attr *now,
                     bool committed)
{
    if (!attr_same_type(&node->attr, now) || (node->lookups == 0 && !node->directory))
        return false;
    if (node->reached || !node->staged)
        return attr_same_inode(&node->attr, now);
    return committed || (node->staged->origin &&
                         (strcmp(node->staged->origin, path) == 0 ||
                          (!node->directory && attr_same_inode(&node->staged->base, now))));
}

static void carry_entry(struct view *view, struct entry *entry, bool committed, GPtrArray *queue)
{
    g_autofree char *path = view_entry_origin(entry);
    struct node *node = entry->node;
    struct source *source;
    struct attr now;

    if (!node || (node->lookups == 0 && !(path && gitdir_alias_needs(view, path))) ||
        origin_lookup(view, entry->parent, path, &now, &source) < 0 ||
        !survives(node, path, &now, committed)) {
        if (node)
            notices_queue(view, entry->parent, entry->name);
        view_entry_free(view, entry);
        return;
    }
    entry->staged = entry->has_ancestor = false;
    g_clear_pointer(&entry->replaced, g_free);
    if (node->reached)
        return;
    adopt(view, node, path, &now, source);
    if (node->directory)
        g_ptr_array_add(queue, node);
}

static void carry_tree(struct view *view, bool committed)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    const char *paths[] = {[STAGE_HOST] = "/", [STAGE_WORKSPACE] = base_workspace(view->base)};

    for (uint64_t id = STAGE_HOST; id <= STAGE_WORKSPACE; id++) {
        struct node *root = node_find(view, id);
        struct source *source;
        struct attr now = root->attr;

        base_find(view->base, paths[id], &now, &source); /* a root's source is always found */
        adopt(view, root, paths[id], &now, source);
        g_ptr_array_add(queue, root);
    }
    EACH (struct node, directory, queue) {
        g_autoptr(GPtrArray) entries = view_entry_all(directory);
        EACH (struct entry, entry, entries)
            carry_entry(view, entry, committed, queue);
    }
}

static void drop_unreached(struct view *view, GPtrArray *nodes)
{
    EACH (struct node, node, nodes)
        for (struct entry *entry;
             !node->reached && node->directory && (entry = view_entry_after(node, 0));)
            view_entry_free(view, entry);
    EACH (struct node, node, nodes) {
        notices_queue(view, node, NULL);
        if (node->reached)
            continue;
        node_unstage(view, node);
        node->source = NULL;
        node->stale = true;
        if (node->lookups == 0)
            node_free(view, node);
    }
}

void view_rebase(struct view *view, struct base *base, struct stage *stage, bool committed)
{
    g_autoptr(GPtrArray) nodes = ux_table_values(view->nodes);
    OWNED(base) old = view->base;

    writer_reset(view);
    memset(view->guard.retries, 0, sizeof view->guard.retries);
    g_hash_table_remove_all(view->origins);
    EACH (struct node, node, nodes) {
        node_unindex_inode(view, node);
        descriptor_drop(view, node);
        if (node->directory)
            watches_remove(view, node);
        node->reached = is_orphan(node) && carry_orphan(view, node, stage) == 0;
        if (node->reached)
            node->source = NULL;
    }
    view->base = base;
    view->stage = stage;
    carry_tree(view, committed);
    drop_unreached(view, nodes);

    EACH_VALUE (struct node, node, view->nodes)
        if (node->directory && !node->stale)
            refresh_listing(view, node);
    pin_for_snapshot(view);
}
