/* Compares the files of an image with what git has. A file that cannot be read matches nothing. */
#include "git/repository.h"

static bool has_id(const struct image *image, const struct image_node *node, const char *origin,
                   const git_oid *id)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (content_open(image, node, image->base, origin, &content) < 0 ||
        content.size > LOOSE_LARGEST || content_load(&content) < 0)
        return false;
    const git_oid own = loose_identify(GIT_OBJECT_BLOB, content.bytes);
    return oid_equal(&own, id);
}

bool git_contents_are_blob(const struct image *image, const struct image_node *node,
                           const char *path, const struct item *item)
{
    return S_ISREG(item->mode) && (!node || S_ISREG(node->attr.mode)) &&
           has_id(image, node, node ? node->staged.origin : path, &item->id);
}

bool git_contents_are_item(const struct image *image, const struct version *version,
                           const struct item *item)
{
    const uint32_t mode = version->attr.mode;

    if (!mode || !item->mode)
        return mode == item->mode;
    return (S_ISREG(mode) || S_ISLNK(mode)) &&
           item->mode == (S_ISLNK(mode)    ? MODE_LINK
                          : mode & S_IXUSR ? MODE_PROGRAM
                                           : MODE_FILE) &&
           has_id(image, version->node, version->origin, &item->id);
}
