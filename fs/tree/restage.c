/* Turns an image that has been merged with the workspace back into rows, for an update. */

#include <fcntl.h>
#include <string.h>

#include "git/format/fingerprint.h"
#include "git/format/layout.h"
#include "tree/content.h"
#include "tree/editor.h"

enum {
    LARGEST_OF_GITS = 256 << 20
};

struct restager {
    struct image *image;
    struct base *live;
    struct restaging *ids;
    struct stage_batch *batch;
    GHashTable *done; /* node -> its id */
};

static int write_contents(struct restager *restager, const struct image_node *node, uint64_t id,
                          struct staged *staged)
{
    const struct image *image = restager->image;
    AUTO(content_close) struct content content = CONTENT_NONE;

    staged->content = CONTENT_INLINE;
    if (!S_ISREG(node->attr.mode) && !S_ISLNK(node->attr.mode))
        return 0;
    TRY(content_open(image, node, image->base, node->staged.origin, &content));
    if (content.size <= STAGE_INLINE_MAX) {
        TRY(content_load(&content));
        stage_put_inline(restager->batch, id, content.bytes);
        return 0;
    }

    staged->content = CONTENT_FILE;
    staged->data = (struct data_file){restager->ids->next_id++, image->generation + 1};
    stage_remove_data(image->stage, staged->data); /* an update that failed may have left it */
    AUTO_FD fd = stage_open_data(image->stage, staged->data, O_WRONLY | O_CREAT | O_EXCL);
    TRY_AS(fd < 0 ? fd : content_copy(&content, fd), "cannot write the stage");
    stage_put_data(restager->batch, staged->data);
    stage_put_inline(restager->batch, id, NULL);
    return 0;
}

/*
 * Saves what the workspace has under NAME, if that is the version which the name now replaces. The
 * next merge starts from it. As in a view, a work tree's file that is only deleted is not read.
 */
static struct baseline renew_baseline(struct restager *restager, const struct image_name *name,
                                      const char *path)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    const char *gitdir = base_gitdir(restager->live);
    const bool is_gits = git_is_in_repository(path) || (gitdir && ux_path_below(path, gitdir));
    struct baseline seen = name->replaced;
    struct attr now;

    if (!S_ISREG(seen.attr.mode) ||
        seen.attr.size > (is_gits ? LARGEST_OF_GITS : STAGE_ANCESTOR_MAX) ||
        (!is_gits && (!name->node || image_has_base_content(name->node))) ||
        content_open(NULL, NULL, restager->live, path, &content) < 0 ||
        content_load(&content) < 0 || base_find(restager->live, path, &now, NULL) < 0 ||
        !attr_same_version(&now, &seen.attr))
        return seen;
    seen.content = git_fingerprint(path, content.bytes);
    if (fingerprint_known(seen.content) && content.size > 0)
        stage_put_ancestor(restager->batch, seen.content, content.bytes);
    return seen;
}

static uint64_t choose_id(struct restager *restager, const struct image_node *node)
{
    struct restaging *ids = restager->ids;
    const char *origin = node->names ? node->staged.origin : NULL;

    if (node->id)
        return node->id;
    if (g_strcmp0(origin, base_workspace(restager->live)) == 0)
        return STAGE_WORKSPACE;

    const uint64_t known =
        origin && ids->find_directory ? ids->find_directory(ids->context, origin) : 0;
    return known ?: ids->next_id++;
}

static int write_node(struct restager *restager, const struct image_node *node, bool is_deleted,
                      uint64_t *ret);

/* The node of a deleted directory is written too, since it says what was deleted. */
static int write_name(struct restager *restager, uint64_t parent, const struct image_name *name)
{
    g_autofree char *origin = image_name_origin(name);
    const struct image_node *old =
        origin ? g_hash_table_lookup(restager->image->origins, origin) : NULL;
    const struct baseline seen = origin ? renew_baseline(restager, name, origin) : name->replaced;
    uint64_t id = 0;

    if (name->node)
        TRY(write_node(restager, name->node, false, &id));
    if (old && old->names && !old->placed && !name->forced)
        TRY(write_node(restager, old, true, &(uint64_t){0}));
    if (id != STAGE_WORKSPACE && (id || seen.attr.mode))
        stage_put_name(restager->batch, parent, name->name, id, &seen);
    return 0;
}

static int write_node(struct restager *restager, const struct image_node *node, bool is_deleted,
                      uint64_t *ret)
{
    g_autoptr(GBytes) xattrs = NULL;
    struct staged staged = node->staged;
    struct attr attr = node->attr;

    *ret = GPOINTER_TO_SIZE(g_hash_table_lookup(restager->done, node));
    if (*ret)
        return 0;
    *ret = choose_id(restager, node);
    g_hash_table_insert(restager->done, (void *)node, GSIZE_TO_POINTER(*ret));

    if (node->bytes || staged.content == CONTENT_FOREIGN) {
        TRY(content_xattrs(node, restager->image->base, staged.origin, &xattrs));
        TRY(write_contents(restager, node, *ret, &staged));
        staged.xattrs = xattrs;
    } else if (staged.content == CONTENT_INLINE && node->id && !node->names) {
        stage_restore_inline(restager->batch, *ret, restager->image->generation);
    }
    staged.changed &= ~(COPIED_LATE | (node->bytes ? PINNED_FOR_GIT : 0));
    attr.nlink = is_deleted ? 0 : MAX(attr.nlink, 1);
    stage_put_node(restager->batch, *ret, &attr, &staged);

    if (node->names)
        EACH_IN_TREE (const struct image_name, name, node->names)
            TRY(write_name(restager, *ret, name));
    return 0;
}

/* Above the workspace and its extra directories, an image has nodes that are in no stage. */
static int write_tops(struct restager *restager, const struct image_node *node)
{
    if (base_commits(restager->live, node->staged.origin))
        return write_node(restager, node, false, &(uint64_t){0});
    EACH_IN_TREE (const struct image_name, name, node->names)
        if (name->node && name->node->names && name->node->staged.origin)
            TRY(write_tops(restager, name->node));
    return 0;
}

int image_restage(struct image *image, struct base *live, struct restaging *ids,
                  struct stage_batch *batch)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

    TRY(image_survey(image));
    return image->root ? write_tops(&(struct restager){image, live, ids, batch, done}, image->root)
                       : 0;
}
