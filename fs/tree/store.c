/* Writes an image into a stage. */
#include <fcntl.h>
#include <string.h>

#include "tree/editor.h"

enum {
    BYTES_AT_ONCE = 8 << 20
};

struct storer {
    const struct image *image;
    struct stage *stage;
    struct stage_counters counters;
    struct stage_batch *batch;
    GHashTable *ids; /* by node */
    uint64_t bytes;
};

static void storer_clear(struct storer *storer)
{
    stage_batch_free(storer->batch);
    g_hash_table_unref(storer->ids);
}

static int flush(struct storer *storer)
{
    int r = stage_write(storer->stage, storer->batch, storer->counters, 0);

    stage_batch_free(storer->batch);
    storer->batch = stage_batch_new();
    storer->bytes = 0;
    return TRY_AS(r, "cannot write the stage");
}

static int store_contents(struct storer *storer, const struct image_node *node, uint64_t id,
                          struct staged *staged)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    staged->content = CONTENT_INLINE;
    if (!S_ISREG(node->attr.mode) && !S_ISLNK(node->attr.mode))
        return 0;
    TRY(content_open(storer->image, node, storer->image->base, node->staged.origin, &content));
    if (content.size <= STAGE_INLINE_MAX) {
        TRY(content_load(&content));
        stage_put_inline(storer->batch, id, content.bytes);
        storer->bytes += content.size;
        return storer->bytes < BYTES_AT_ONCE ? 0 : flush(storer);
    }
    staged->content = CONTENT_FILE;
    staged->data = (struct data_file){storer->counters.next_id++, storer->counters.generation};
    if (node->staged.content == CONTENT_FILE)
        return TRY_AS(
            stage_link_data(storer->image->stage, node->staged.data, storer->stage, staged->data),
            "cannot write the stage");

    AUTO_FD fd = stage_open_data(storer->stage, staged->data, O_WRONLY | O_CREAT | O_EXCL);
    const int r = fd < 0 ? fd : content_copy(&content, fd);

    if (r == UX_DAMAGED)
        return r;
    return TRY_AS(r, "cannot copy %s", node->foreign ?: node->staged.origin ?: "a file");
}

static uint64_t choose_id(struct storer *storer, const struct image_node *node)
{
    if (g_strcmp0(node->staged.origin, base_workspace(storer->image->base)) == 0)
        return STAGE_WORKSPACE;
    return g_strcmp0(node->staged.origin, "/") == 0 ? STAGE_HOST : storer->counters.next_id++;
}

/*
 * Whether NODE is a file that the job moved or linked from the workspace into the scratch. Scratch
 * that is stored by itself needs a copy of such a file, since a commit may change the original.
 */
static bool is_from_workspace(const struct image *image, const struct image_node *node)
{
    return image->stage && !node->names && node->staged.origin &&
           base_commits(image->base, node->staged.origin);
}

static int store_node(struct storer *storer, const struct image_node *node, bool is_deleted,
                      uint64_t *ret);

/*
 * The node of a deleted entry is stored too, since it says what was deleted. The workspace's node
 * is a root in the stage, and so gets no name.
 */
static int store_name(struct storer *storer, uint64_t parent, const struct image_name *name)
{
    g_autofree char *origin = image_name_origin(name);
    const struct image_node *old =
        origin ? g_hash_table_lookup(storer->image->origins, origin) : NULL;
    uint64_t id = 0, ignored;

    if (name->node)
        TRY(store_node(storer, name->node, false, &id));
    if (old && !old->placed)
        TRY(store_node(storer, old, true, &ignored));
    if (id != STAGE_WORKSPACE)
        stage_put_name(storer->batch, parent, name->name, id, &name->replaced);
    return 0;
}

static int store_node(struct storer *storer, const struct image_node *node, bool is_deleted,
                      uint64_t *ret)
{
    g_autoptr(GBytes) xattrs = NULL;
    struct staged staged = node->staged;
    struct attr attr = node->attr;

    *ret = GPOINTER_TO_SIZE(g_hash_table_lookup(storer->ids, node));
    if (*ret)
        return 0;
    *ret = choose_id(storer, node);
    g_hash_table_insert(storer->ids, (void *)node, GSIZE_TO_POINTER(*ret));
    if (is_from_workspace(storer->image, node))
        staged = (struct staged){.changed = ATTR_ALL};
    if (!image_has_base_content(node) || !staged.origin) {
        TRY(content_xattrs(node, storer->image->base, node->staged.origin, &xattrs));
        TRY(store_contents(storer, node, *ret, &staged));
        staged.xattrs = xattrs;
    }
    if (is_deleted)
        attr.nlink = 0;
    else if (node->names || image_has_base_content(node))
        attr.nlink = MAX(attr.nlink, 1);
    else
        attr.nlink = image_count_names(node);
    stage_put_node(storer->batch, *ret, &attr, &staged);
    if (node->names)
        EACH_IN_TREE (struct image_name, name, node->names)
            TRY(store_name(storer, *ret, name));
    return 0;
}

int image_store(const struct image *image, struct stage *stage)
{
    const struct stage_counters first = {.generation = 1, .next_id = STAGE_FIRST_ID};
    AUTO(storer_clear)
    struct storer storer = {image, stage, first, stage_batch_new(), g_hash_table_new(NULL, NULL)};
    const bool is_wide = strcmp(image->top, image->home) != 0;
    uint64_t ignored;

    TRY(store_node(&storer, is_wide ? g_hash_table_lookup(image->origins, "/") : image->root, false,
                   &ignored));
    return flush(&storer);
}

static int forget_name(void *batch, uint64_t parent, const char *name, uint64_t node,
                       const struct baseline *replaced)
{
    stage_put_name(batch, parent, name, 0, NULL);
    return 0;
}

/* Whether a view needs NODE. It does not need one that a commit added only for its own use. */
static bool is_served(const struct image_node *node)
{
    return node->id ? node->id != STAGE_WORKSPACE
                    : node->staged.content == CONTENT_FOREIGN || node->bytes || node->is_touched;
}

static int write_back(struct storer *storer, const struct image_node *node, bool is_empty)
{
    struct staged staged = node->staged;
    struct attr attr = node->attr;

    if (g_hash_table_contains(storer->ids, node))
        return 0;
    const uint64_t id = node->id ?: storer->counters.next_id++;

    g_hash_table_insert(storer->ids, (void *)node, GSIZE_TO_POINTER(id));
    if (node->bytes || node->staged.content == CONTENT_FOREIGN)
        TRY(store_contents(storer, node, id, &staged));
    attr.nlink = MAX(attr.nlink, 1);
    stage_put_node(storer->batch, id, &attr, &staged);
    if (!node->names || is_empty)
        return 0;
    EACH_IN_TREE (struct image_name, name, node->names) {
        if (name->node && !is_served(name->node))
            continue;
        if (name->node)
            TRY(write_back(storer, name->node, false));
        stage_put_name(storer->batch, id, name->name,
                       GPOINTER_TO_SIZE(g_hash_table_lookup(storer->ids, name->node)),
                       &name->replaced);
    }
    return 0;
}

int image_write_back(const struct image *image, struct stage *copy)
{
    static const struct stage_visitor forgetter = {.name = forget_name};
    struct stage_counters counters;

    TRY_AS(stage_counters(copy, &counters), "cannot read the stage");
    counters.generation++;
    AUTO(storer_clear)
    struct storer storer = {image, copy, counters, stage_batch_new(), g_hash_table_new(NULL, NULL)};

    TRY_AS(stage_load(copy, STAGE_LATEST, &forgetter, storer.batch), "cannot read the stage");
    EACH (const struct image_node, node, image->nodes)
        if (node->id == STAGE_HOST || node->id == STAGE_WORKSPACE)
            TRY(write_back(&storer, node,
                           node->id == STAGE_WORKSPACE && node != image->root && !node->placed));
    EACH (const struct image_node, node, image->nodes)
        if (node->id && !g_hash_table_contains(storer.ids, node))
            stage_put_node(storer.batch, node->id, NULL, NULL);
    return flush(&storer);
}
