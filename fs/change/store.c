/* From an image that was made by hand to a stage's rows. */
#include <fcntl.h>
#include <string.h>

#include "change/editor.h"
#include "ux/error.h"

enum {
    GENERATION = 1,
    BYTES_AT_ONCE = 8 << 20
};

struct storer {
    const struct image *image;
    struct stage *stage;
    struct stage_batch *batch;
    GHashTable *ids; /* by node */
    uint64_t next_id, bytes;
};

static int flush(struct storer *storer)
{
    int r = stage_write(storer->stage, storer->batch,
                        (struct stage_counters){GENERATION, storer->next_id}, 0);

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
    TRY(content_open(storer->image, node, NULL, NULL, &content));
    if (content.size <= STAGE_INLINE_MAX) {
        TRY(content_load(&content));
        stage_put_inline(storer->batch, id, content.bytes);
        storer->bytes += content.size;
        return storer->bytes < BYTES_AT_ONCE ? 0 : flush(storer);
    }
    staged->content = CONTENT_FILE;
    staged->data = (struct data_file){storer->next_id++, GENERATION};

    AUTO_FD fd = stage_open_data(storer->stage, staged->data, O_WRONLY | O_CREAT | O_EXCL);
    return TRY_AS(fd < 0 ? fd : file_copy(content.fd, fd, content.size), "cannot copy %s",
                  node->foreign);
}

static uint64_t choose_id(struct storer *storer, const struct image_node *node)
{
    if (g_strcmp0(node->staged.origin, storer->image->home) == 0)
        return STAGE_WORKSPACE;
    return g_strcmp0(node->staged.origin, "/") == 0 ? STAGE_HOST : storer->next_id++;
}

static uint32_t count_links(const struct image_node *node)
{
    uint32_t count = 0;

    if (node->names || image_has_base_content(node))
        return MAX(node->attr.nlink, 1);
    for (const struct image_name *name = node->placed; name; name = name->alias)
        count++;
    return count;
}

static int store_node(struct storer *storer, const struct image_node *node, bool is_deleted,
                      uint64_t *ret);

/* A deleted entry keeps its node, which says what it was. The workspace is a root of its own. */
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
    if (!image_has_base_content(node)) {
        TRY(content_xattrs(node, NULL, NULL, &xattrs));
        TRY(store_contents(storer, node, *ret, &staged));
        staged.xattrs = xattrs;
    }
    attr.nlink = is_deleted ? 0 : count_links(node);
    stage_put_node(storer->batch, *ret, &attr, &staged);
    if (node->names)
        EACH_IN_TREE (struct image_name, name, node->names)
            TRY(store_name(storer, *ret, name));
    return 0;
}

int image_store(const struct image *image, struct stage *stage)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    struct storer storer = {image, stage, stage_batch_new(), ids, STAGE_FIRST_ID};
    const bool is_wide = strcmp(image->top, image->home) != 0;
    uint64_t ignored;
    int r = store_node(&storer, is_wide ? g_hash_table_lookup(image->origins, "/") : image->root,
                       false, &ignored)
                ?: flush(&storer);

    stage_batch_free(storer.batch);
    return r;
}
