/* The life of a node. */
#include "view/blanking.h"
#include "view/gitdir_alias.h"

/* An inode number has its source above this bit. It stays below 2^53,
 * which JavaScript can count. */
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

static void release_number(struct view *view, struct node *node)
{
    if (node->borrows_number)
        g_hash_table_remove(view->borrowed, &node->number);
    node->borrows_number = false;
}

void node_keep_number(struct view *view, struct node *node, uint64_t number)
{
    release_number(view, node);
    node->number = number;
    if (number != stage_number(node->id) && !(node->source && number == origin_number(node)) &&
        !g_hash_table_contains(view->borrowed, &number))
        node->borrows_number = g_hash_table_add(view->borrowed, &node->number);
}

struct node *node_new(struct view *view, uint64_t id, const struct attr *attr)
{
    struct node *node = g_new(struct node, 1);

    *node = (struct node){.id = id, .attr = *attr};
    node->number = stage_number(id);
    if (S_ISDIR(attr->mode)) {
        node->directory = g_new(struct directory, 1);
        *node->directory = (struct directory){.watch = -1};
    }
    g_hash_table_add(view->nodes, node);
    return node;
}

void node_set_origin(struct view *view, struct node *node, struct source *source, const char *path)
{
    release_number(view, node);
    node->source = source;
    node->number = origin_number(node);
    if (g_hash_table_contains(view->borrowed, &node->number))
        node->number = stage_number(node->id);
    if (node->directory) {
        g_free(node->directory->origin);
        node->directory->origin = g_strdup(path);
        node->directory->base_links = node->attr.nlink;
    }
}

void node_share(struct view *view, struct node *node)
{
    if (!node->shared && !node->directory && !g_hash_table_contains(view->inodes, node))
        node->shared = g_hash_table_add(view->inodes, node);
}

void node_unshare(struct view *view, struct node *node)
{
    if (node->shared)
        g_hash_table_remove(view->inodes, node);
    node->shared = false;
}

struct node *node_find(struct view *view, uint64_t id)
{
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

struct source *node_side(const struct node *node)
{
    while (!node->source && node->names)
        node = node->names->parent;
    return node->source;
}

void node_count_lookup(struct node *node)
{
    node->lookups += node->lookups < UINT32_MAX;
}

static uint64_t shown_size(struct view *view, struct node *node)
{
    if (S_ISLNK(node->attr.mode))
        return link_shown_size(view, node);
    GBytes *rewritten = rewrite_shown(view, node);

    return rewritten ? g_bytes_get_size(rewritten) : node->attr.size;
}

void node_describe(struct view *view, struct node *node, struct view_node *ret)
{
    const struct attr *attr = &node->attr;

    view_watch_note_resizing(view, node, false);
    ret->id = node->id;
    ret->loose = view_watch_is_loose(node);
    ret->stat = (struct stat){
        .st_ino = node->number,
        .st_mode = attr->mode,
        .st_nlink = attr->nlink,
        .st_uid = attr->uid,
        .st_gid = attr->gid,
        .st_rdev = attr->rdev,
        .st_size = (off_t)shown_size(view, node),
        .st_blocks = (blkcnt_t)attr->blocks,
        .st_blksize = 4096,
        .st_atim = attr_timespec(attr->atime),
        .st_mtim = attr_timespec(attr->mtime),
        .st_ctim = attr_timespec(attr->ctime),
    };
}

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

/* It has no names or entries left. */
void node_free(struct view *view, struct node *node)
{
    node_unstage(view, node);
    node_unshare(view, node);
    release_number(view, node);
    rewrite_forget(view, node);
    descriptor_drop(view, node);
    if (node->directory) {
        view_watch_remove(view, node);

        g_free(node->directory->origin);
        g_free(node->directory);
    }
    view_watch_note_resizing(view, node, false);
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
        stage_put_node(writer_batch(view), node->id, NULL, NULL);
        stage_put_inline(writer_batch(view), node->id, NULL);
    }
    content_drop_data(view, node);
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
        /* One that is still known by another name keeps that name. */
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
