/* Opens, reads and prefetches the files of one source. */
#include <fcntl.h>

#include "source/preserved.h"
#include "sys/files.h"
#include "sys/xattrs.h"
#include "ux/error.h"

int source_open(const struct source *source, const char *path, int flags)
{
    const char *below = ux_path_below(path, source->path);
    return !source->location || !below ? -ENOENT : file_open_on_mount(source->fd, below, flags);
}

int source_find_preserved(const struct source *source, const char *path, struct attr *attr)
{
    return MIN(preserved_find(source->preserved, path, attr, NULL), 0);
}

int source_read_attr(const struct source *source, const char *path, int fd, struct attr *attr)
{
    TRY(attr_read(fd, "", attr, NULL));
    return path ? source_find_preserved(source, path, attr) : 0;
}

static int open_local_file(const struct source *source, const char *path, struct attr *attr)
{
    /* O_NONBLOCK, in case a FIFO has taken the file's place. */
    AUTO_FD fd = source_open(source, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOATIME);

    if (fd == -EPERM)
        fd = source_open(source, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP || fd == -ENXIO)
        return -ESTALE;
    TRY(attr_read(TRY(fd), "", attr, NULL));
    return S_ISREG(attr->mode) ? fd_take(&fd) : -ESTALE;
}

int source_open_file(const struct source *source, const char *path, struct attr *attr)
{
    if (source->attached)
        return attached_open(source, path, attr);
    if (source->tree)
        return source->tree->open(source->tree, path, attr);

    AUTO_FD fd = open_local_file(source, path, attr);
    if (!TRY(preserved_find(source->preserved, path, attr, NULL)))
        return fd < 0 ? fd : fd_take(&fd);
    return S_ISREG(attr->mode) ? preserved_open(source->preserved, path) : -ESTALE;
}

static int warm(const struct source *source, int fd)
{
    struct stat ignored;
    return fd >= 0 && source->remote ? SYS(fstat(fd, &ignored)) : MIN(fd, 0);
}

int source_warm(const struct source *source, const char *path)
{
    AUTO_FD fd = source_open(source, path, O_PATH);
    struct attr ignored;

    return source->attached ? attached_find(source, path, true, &ignored) : warm(source, fd);
}

int source_warm_directory(const struct source *source, const char *path)
{
    g_autoptr(GPtrArray) names = NULL;
    struct attr ignored;

    if (source->attached)
        return remote_list(source->attached, ux_path_below(path, source->path),
                           &(GPtrArray *){NULL});

    AUTO_FD directory = TRY(source_open(source, path, O_PATH | O_DIRECTORY));
    TRY(file_list(directory, &names));
    EACH (struct listed, listed, names) {
        AUTO_FD fd = source->remote ? file_open_on_mount(directory, listed->name, O_PATH) : -1;
        if (warm(source, fd) < 0)
            attr_read(directory, listed->name, &ignored, NULL);
    }
    return 0;
}

int source_read_xattrs(const struct source *source, const char *path, GBytes **ret)
{
    if (source->tree)
        return source->tree->read_xattrs(source->tree, path, ret);
    AUTO_FD fd = source_open(source, path, O_PATH);
    if (TRY(preserved_find(source->preserved, path, &(struct attr){0}, ret)))
        return 0;
    if (fd != -ENOENT)
        return xattrs_read(TRY(fd), ret);
    *ret = NULL;
    return 0;
}
