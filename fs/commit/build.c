/* Builds one new entry, ready to be renamed into the workspace. */
#include <fcntl.h>

#include "commit/internal.h"

int build_metadata(int fd, const struct attr *attr, GBytes *xattrs)
{
    return attr_apply(fd, attr, xattrs ? ATTR_ALL : ATTR_ALL & ~ATTR_XATTRS, xattrs);
}

/* Only the commit can enter DIRECTORY, so the file may have its mode from the start. */
static int make_file(const struct attr *attr, const struct content *content, int directory,
                     const char *name)
{
    AUTO_FD fd = TRY(DURABLE(openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                    attr->mode & ACCESSPERMS)));

    TRY(content_copy(content, fd));
    return fd_take(&fd);
}

static int make_special(const struct attr *attr, const struct content *content, int directory,
                        const char *name)
{
    if (S_ISLNK(attr->mode)) {
        g_autofree char *target = g_strndup(g_bytes_get_data(content->bytes, NULL), content->size);
        TRY(DURABLE(symlinkat(target, directory, name)));
    } else {
        TRY(DURABLE(mknodat(directory, name, (attr->mode & S_IFMT) | 0600, attr->rdev)));
    }
    return ux_path_open(directory, name, O_PATH);
}

int build_material_read(const struct image *image, struct image_node *node, struct base *live,
                        struct material *ret)
{
    ret->node = node;
    if (S_ISREG(node->attr.mode) || S_ISLNK(node->attr.mode))
        TRY(content_open(image, node, live, node->staged.origin, &ret->content));
    return content_xattrs(node, live, node->staged.origin, &ret->xattrs);
}

void build_material_clear(struct material *material)
{
    content_close(&material->content);
    g_clear_pointer(&material->xattrs, g_bytes_unref);
}

int build_entry(const struct material *material, int directory, const char *name)
{
    const struct attr *attr = &material->node->attr;
    AUTO_FD fd = TRY(S_ISREG(attr->mode) ? make_file(attr, &material->content, directory, name)
                                         : make_special(attr, &material->content, directory, name));

    TRY(build_metadata(fd, attr, material->xattrs));
    TRY(attr_read(fd, "", &material->node->built, NULL));
    return fd_take(&fd);
}
