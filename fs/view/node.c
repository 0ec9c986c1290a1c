/* Creating and finding nodes, and their numbers, paths and attributes. */
#include "view/cache.h"

/*
 * A reported inode number has the number of its source above this bit. The whole stays below 2^53,
 * so that JavaScript represents it exactly.
 */
enum {
    SOURCE_SHIFT = 40,
    STAGE_SOURCE = 4095
};

static unsigned inode_hash(const void *pointer)
{
    return (unsigned)((const struct node *)pointer)->attr.ino;
}

static gboolean inode_equal(const void *first, const void *second)
{
    const struct node *a = first, *b = second;
    return a->source == b->source && attr_same_inode(&a->attr, &b->attr);
}

GHashTable *node_inodes_new(void)
{
    return g_hash_table_new(inode_hash, inode_equal);
}

static uint64_t stage_number(uint64_t id)
{
    return id ^ (uint64_t)STAGE_SOURCE << SOURCE_SHIFT;
}

static uint64_t origin_number(const struct node *node)
{
    return node->attr.ino ^ (uint64_t)node->source->number << SOURCE_SHIFT;
}

void node_release_number(struct view *view, struct node *node)
{
    if (node->borrows_number)
        g_hash_table_remove(view->borrowed, &node->number);
    node->borrows_number = false;
}

/*
 * A fork goes on showing the files that a commit has removed, and the filesystem may reuse their
 * numbers. So there, the first file to show a number holds it against any other.
 */
static bool may_outlive_number(const struct node *node)
{
    return node->source && node->source->preserved >= 0;
}

void node_retain_number(struct view *view, struct node *node, uint64_t number)
{
    node_release_number(view, node);
    node->number = number;
    if (number != stage_number(node->id) &&
        (!node->source || number != origin_number(node) || may_outlive_number(node)) &&
        !g_hash_table_contains(view->borrowed, &number))
        node->borrows_number = g_hash_table_add(view->borrowed, &node->number);
}

struct node *node_new(struct view *view, uint64_t id, const struct attr *attr)
{
    struct node *node = NEW(node, .id = id, .number = stage_number(id), .attr = *attr);

    if (S_ISDIR(attr->mode))
        node->directory = NEW(directory, .watch = -1);
    g_hash_table_add(view->nodes, node);
    return node;
}

void node_set_origin(struct view *view, struct node *node, struct source *source, const char *path)
{
    node_release_number(view, node);
    node->source = source;
    node->number = origin_number(node);

    const char *held = g_hash_table_lookup(view->borrowed, &node->number);
    const struct node *holder = held ? (const void *)(held - offsetof(struct node, number)) : NULL;
    if (!holder && may_outlive_number(node))
        node_retain_number(view, node, node->number);
    else if (holder && !(may_outlive_number(node) && attr_same_inode(&holder->attr, &node->attr)))
        node->number = stage_number(node->id);
    if (node->directory) {
        ux_replace(&node->directory->origin, g_strdup(path));
        node->directory->base_links = node->attr.nlink;
    }
}

void node_index_inode(struct view *view, struct node *node)
{
    if (!node->is_indexed && !node->directory && !g_hash_table_contains(view->inodes, node))
        node->is_indexed = g_hash_table_add(view->inodes, node);
}

void node_unindex_inode(struct view *view, struct node *node)
{
    if (node->is_indexed)
        g_hash_table_remove(view->inodes, node);
    node->is_indexed = false;
}

struct node *node_find(struct view *view, uint64_t id)
{
    VIEW_ASSERT_LOCKED(view);                     /* every operation starts by finding a node */
    return g_hash_table_lookup(view->nodes, &id); /* a node starts with its id */
}

int node_get(struct view *view, uint64_t id, struct node **ret)
{
    struct node *node = node_find(view, id);

    if (!node || node->stale)
        return -ESTALE;
    *ret = node;
    return 0;
}

int node_get_directory(struct view *view, uint64_t id, struct node **ret)
{
    TRY(node_get(view, id, ret));
    return (*ret)->directory ? 0 : -ENOTDIR;
}

char *node_origin(const struct node *node)
{
    if (node->directory)
        return g_strdup(node->directory->origin);
    if (node->staged)
        return g_strdup(node->staged->origin);
    return node->names ? view_entry_origin(node->names) : NULL;
}

struct source *node_destination(const struct node *node)
{
    while (!node->source && node->names)
        node = node->names->parent;
    return node->source;
}

void node_count_lookup(struct node *node)
{
    node->lookups += node->lookups < UINT32_MAX;
}

bool node_is_unwatched(const struct node *node)
{
    if (!node_follows_base(node) || !source_can_change(node->source))
        return false;
    if (node->directory)
        return node->directory->watch < 0;
    return node->source->remote || (node->names && node_is_unwatched(node->names->parent));
}

/* Returns FRESH, with the attributes that the transaction has changed laid over it. */
static struct attr overlay(const struct node *node, struct attr fresh)
{
    const struct attr *own = &node->attr;
    unsigned changed = node->staged->changed;

    if (changed & ATTR_MODE)
        fresh.mode = own->mode;
    if (changed & ATTR_OWNER) {
        fresh.uid = own->uid;
        fresh.gid = own->gid;
    }
    if (changed & ATTR_ATIME)
        fresh.atime = own->atime;
    if (changed & (ATTR_MTIME | CHANGED_ENTRIES))
        fresh.mtime = own->mtime;
    fresh.ctime = MAX(fresh.ctime, own->ctime);
    if (node->directory && own->nlink > 1)
        fresh.nlink = MAX((int64_t)own->nlink + fresh.nlink - node->directory->base_links, 2);
    else
        fresh.nlink = own->nlink;
    return fresh;
}

void node_refresh_attr(struct view *view, struct node *node, const struct attr *fresh)
{
    if (!node_follows_base(node) || !attr_same_type(&node->attr, fresh))
        return;
    struct attr old = node->attr;

    if (!attr_same_inode(&old, fresh))
        node_unindex_inode(view, node);
    node->attr = node->staged ? overlay(node, *fresh) : *fresh;
    if (node->directory)
        node->directory->base_links = fresh->nlink;
    else if (fresh->nlink > 1)
        node_index_inode(view, node);
    node->was_resized |= node->attr.size != old.size;
    node->has_unread_edit |= node->attr.size != old.size || node->attr.mtime != old.mtime;
    if (S_ISREG(old.mode) && node->attr.size < old.size && node->lookups > 0)
        notices_set_resizing(view, node, true);
    if (!attr_same_version(&old, &node->attr) || old.mtime != node->attr.mtime ||
        old.nlink != node->attr.nlink) {
        node->no_xattrs = false;
        notices_queue(view, node, NULL);
    }
}

int node_xattrs(struct node *node, GBytes **ret)
{
    *ret = NULL;
    if (node->staged && staged_owns_xattrs(node->staged)) {
        *ret = node->staged->xattrs ? g_bytes_ref(node->staged->xattrs) : NULL;
        return 0;
    }
    if (node->no_xattrs)
        return 0;
    g_autofree char *path = node_origin(node);
    if (path)
        TRY(source_read_xattrs(node->source, path, ret));
    node->no_xattrs = !*ret;
    return 0;
}

char *node_directory_path(const struct view *view, const struct node *node)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (; !node_is_root(node) && node->names; node = node->names->parent)
        g_ptr_array_add(names, node->names->name);

    const char *origin = node->directory->origin ?: "/";
    const char *top = node->id == STAGE_WORKSPACE ? base_workspace(view->base) : origin;
    GString *path = g_string_new(top);
    for (unsigned i = names->len; i-- > 0;)
        g_string_append(g_string_append(path, path->len > 1 ? "/" : ""), names->pdata[i]);
    return g_string_free(path, false);
}

char *node_path_in(const struct view *view, const struct node *parent, const char *name)
{
    g_autofree char *above = node_directory_path(view, parent);
    return ux_path_join(above, name);
}

char *view_path(struct view *view, uint64_t id, const char *name)
{
    const struct node *node = node_find(view, id);

    if (node && node->directory)
        return name ? node_path_in(view, node, name) : node_directory_path(view, node);
    return node && node->names ? node_path_in(view, node->names->parent, node->names->name) : NULL;
}
