#include <fcntl.h>
#include <string.h>

#include "git/format/fingerprint.h"
#include "git/format/layout.h"
#include "sys/xattrs.h"
#include "tree/foreign.h"
#include "tree/image.h"

static int open_staged(const struct image *image, const struct image_node *node,
                       struct content *ret)
{
    ret->size = node->attr.size;
    if (node->bytes) {
        ret->bytes = g_bytes_ref(node->bytes);
        return 0;
    }
    if (node->staged.content == CONTENT_FILE) {
        ret->fd = stage_open_data(image->stage, node->staged.data, O_RDONLY);
        return MIN(ret->fd, 0);
    }
    TRY(stage_read_inline(image->stage, image->generation, node->id, &ret->bytes));
    return g_bytes_get_size(ret->bytes) == ret->size ? 0 : UX_DAMAGED;
}

static int open_foreign(const struct image_node *node, struct content *ret)
{
    AUTO_FD fd = TRY(foreign_open(node->foreign, S_ISLNK(node->attr.mode) ? O_PATH : O_RDONLY));

    ret->size = node->attr.size;
    if (S_ISLNK(node->attr.mode))
        return file_read_link(fd, "", &ret->bytes);
    ret->fd = fd_take(&fd);
    return 0;
}

static int open_origin(struct base *base, const char *origin, struct content *ret)
{
    struct source *source;
    struct attr attr;

    TRY(base_find(base, origin, &attr, &source));
    if (S_ISLNK(attr.mode))
        TRY(base_read_link(base, source, origin, &ret->bytes));
    else
        ret->fd = TRY(source_open_file(source, origin, &attr));
    ret->size = attr.size;
    return 0;
}

int content_open(const struct image *image, const struct image_node *node, struct base *base,
                 const char *origin, struct content *ret)
{
    if (node && node->stored && node->staged.content == CONTENT_FOREIGN)
        return node->stored->open(node->stored, ret);
    if (node && node->staged.content == CONTENT_FOREIGN)
        return TRY_AS(open_foreign(node, ret), "cannot read %s", node->foreign);
    if (node && !image_has_base_content(node))
        return TRY_AS(open_staged(image, node, ret), "cannot read a file in the stage");
    return TRY_AS(open_origin(base, origin, ret), "cannot read %s", origin);
}

void content_close(struct content *content)
{
    g_clear_pointer(&content->bytes, g_bytes_unref);
    fd_close(&content->fd);
    if (content->reader)
        content->reader->free(g_steal_pointer(&content->reader));
}

ssize_t content_read(const struct content *content, void *buffer, size_t size, uint64_t offset)
{
    size = MIN(size, content->size - MIN(offset, content->size));
    if (size == 0)
        return 0;
    if (content->bytes)
        memcpy(buffer, (const char *)g_bytes_get_data(content->bytes, NULL) + offset, size);
    else if (content->reader)
        TRY(content->reader->read(content->reader, buffer, size, offset));
    else
        return file_read(content->fd, buffer, size, offset);
    return (ssize_t)size;
}

int content_copy(const struct content *content, int to)
{
    if (content->bytes)
        return file_write(to, g_bytes_get_data(content->bytes, NULL), content->size, 0);
    return content->reader ? content->reader->copy(content->reader, to)
                           : file_copy(content->fd, to, content->size);
}

static ssize_t read_for_fingerprint(const void *content, void *buffer, size_t size, uint64_t offset)
{
    return content_read(content, buffer, size, offset);
}

int content_fingerprint(const struct content *content, struct fingerprint *ret)
{
    if (content->reader)
        return fingerprint_stream(read_for_fingerprint, content, -1, content->size, ret);
    if (!content->bytes)
        return TRY_AS(fingerprint_file(content->fd, content->size, ret), "cannot read a file");
    *ret = fingerprint_of(g_bytes_get_data(content->bytes, NULL), g_bytes_get_size(content->bytes));
    return 0;
}

struct fingerprint content_fingerprint_at(struct content *content, const char *path)
{
    struct fingerprint print = {0};

    if (content->reader && git_is_index(path) && content_load(content) < 0)
        return print;
    if (content->bytes)
        return git_fingerprint(path, content->bytes);
    if (!content->reader)
        return git_fingerprint_file(path, content->fd, content->size);
    return content_fingerprint(content, &print) < 0 ? (struct fingerprint){0} : print;
}

struct fingerprint content_fingerprint_of(const struct image *image, const struct image_node *node,
                                          struct base *base, const char *origin, const char *path)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    return content_open(image, node, base, origin, &content) < 0
               ? (struct fingerprint){0}
               : content_fingerprint_at(&content, path);
}

struct fingerprint image_seen_fingerprint(const struct image *image, const char *path,
                                          const struct baseline *seen)
{
    struct source *source;
    struct attr attr;

    if (!fingerprint_known(seen->content) && base_find(image->base, path, &attr, &source) == 0 &&
        source->frozen && attr.ctime == seen->attr.ctime)
        return content_fingerprint_of(image, NULL, image->base, path, path);
    return seen->content;
}

int content_load(struct content *content)
{
    if (content->bytes)
        return 0;
    g_autofree char *bytes = g_malloc0(content->size);

    const int r = (int)MIN(content_read(content, bytes, content->size, 0), 0);

    if (r < 0)
        return content->reader ? r : ux_fail(r, "cannot read a file");
    content->bytes = g_bytes_new_take(g_steal_pointer(&bytes), content->size);
    return 0;
}

int content_xattrs(const struct image_node *node, struct base *base, const char *origin,
                   GBytes **ret)
{
    struct source *source;
    struct attr attr;

    if (node && staged_owns_xattrs(&node->staged)) {
        *ret = node->staged.xattrs ? g_bytes_ref(node->staged.xattrs) : NULL;
        return 0;
    }
    if (node && node->foreign) {
        TRY_AS(foreign_xattrs(node->foreign, ret), "cannot read the xattrs of %s", node->foreign);
        acl_follow_mode(ret, node->attr.mode); /* the store may have changed its mode */
        return 0;
    }
    TRY_AS(base_find(base, origin, &attr, &source), "cannot read %s", origin);
    return TRY_AS(source_read_xattrs(source, origin, ret), "cannot read the xattrs of %s", origin);
}
