/* A limit on what is staged, which acts as a disk quota does. */
#include "view/staging.h"

enum {
    ROW_BYTES = 512 /* about how many bytes the rows of a name and its node take */
};

static uint64_t content_size(const struct node *node)
{
    if (node->directory || node->staged->content == CONTENT_BASE)
        return 0;
    return node_is_inline(node) ? node->attr.size : node->attr.blocks * 512;
}

static uint64_t cost_of(const struct node *node)
{
    uint64_t names = node->directory ? 1 : MAX(node->attr.nlink, 1);
    GBytes *xattrs = node->staged->xattrs;

    return names * ROW_BYTES + content_size(node) + (xattrs ? g_bytes_get_size(xattrs) : 0);
}

void quota_charge(struct view *view, struct node *node)
{
    struct quota *quota = &view->quota;

    if (!quota->charges)
        return;
    quota->used -= GPOINTER_TO_SIZE(g_hash_table_lookup(quota->charges, node));
    if (!node->staged) {
        g_hash_table_remove(quota->charges, node);
        return;
    }
    quota->used += cost_of(node);
    g_hash_table_insert(quota->charges, node, GSIZE_TO_POINTER(cost_of(node)));
}

static uint64_t remaining(const struct quota *quota)
{
    return quota->most - MIN(quota->used, quota->most);
}

int quota_check(struct view *view, uint64_t more)
{
    if (!view->quota.charges || more <= remaining(&view->quota))
        return 0;
    view->quota.met = true;
    return -EDQUOT;
}

/* If the file is or becomes sparse, the whole range is charged, as though it were a hole now. */
int quota_check_range(struct view *view, const struct node *node, uint64_t offset, uint64_t size)
{
    uint64_t present = content_size(node), end = offset + size;

    if (present < node->attr.size || (offset > node->attr.size && end > STAGE_INLINE_MAX))
        return quota_check(view, size);
    return quota_check(view, end - MIN(end, present));
}

void quota_limit(const struct view *view, struct statvfs *space)
{
    if (!view->quota.charges)
        return;
    space->f_blocks = MIN(space->f_blocks, view->quota.most / space->f_frsize);
    space->f_bfree = space->f_bavail =
        MIN(space->f_bavail, remaining(&view->quota) / space->f_frsize);
}

bool view_met_limit(const struct view *view)
{
    return view->quota.met;
}
