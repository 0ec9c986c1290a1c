/*
 * A displaced file may have another name, in the workspace or outside it. A write through that name
 * would change history's version, so the revision gets a copy in place of the link. A file that is
 * not copied here, because of a limit or a failure, is separated from its other names when the
 * revision is packed.
 */
#include <fcntl.h>
#include <stdio.h>

#include "commit/internal.h"
#include "sys/files.h"
#include "tree/foreign.h"

enum {
    FILES_MAX = 256, /* each copy is synced, and a package manager may link whole trees */
    BYTES_MAX = 64 << 20,
};

struct unsharer {
    struct store *store;
    char *spare; /* the path in the store at which each copy is made */
    uint64_t files, bytes;
};

static int replace_with_copy(const struct unsharer *unsharer, const char *stored, int from,
                             const struct attr *attr)
{
    const int store = unsharer->store->fd;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, attr_timespec(attr->mtime)};
    AUTO_FD parent = TRY(file_open_parent(store, stored));
    AUTO_FD copy = TRY(SYS(openat(store, unsharer->spare, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                  S_IRUSR | S_IWUSR)));
    struct attr after;

    TRY(file_copy(from, copy, attr->size));
    TRY(attr_read(from, "", &after, NULL));
    if (after.mtime != attr->mtime)
        return -ESTALE;
    TRY(SYS(futimens(copy, times)));
    TRY(DURABLE(fsync(copy)));
    return DURABLE(renameat(store, unsharer->spare, parent, ux_path_name(stored)));
}

static void unshare_file(void *context, struct tree_entry *file)
{
    struct unsharer *unsharer = context;
    struct attr attr;

    if (file->storage != STORAGE_FILE || file->attr.nlink < 2 || unsharer->files == FILES_MAX ||
        file->attr.size > BYTES_MAX - unsharer->bytes)
        return;
    g_autofree char *path = g_build_filename(unsharer->store->path, file->text, NULL);
    AUTO_FD from = foreign_open(path, O_RDONLY);

    if (from < 0 || attr_read(from, "", &attr, NULL) < 0 || attr.nlink < 2 ||
        attr.size != file->attr.size)
        return;
    unsharer->files++;
    unsharer->bytes += attr.size;
    if (replace_with_copy(unsharer, file->text, from, &attr) < 0)
        unlinkat(unsharer->store->fd, unsharer->spare, 0);
}

void unshare_displaced(struct store *store, const struct versions *versions)
{
    g_autofree char *spare =
        g_strdup_printf("revisions/%" G_GUINT64_FORMAT "/copy", versions->number);

    versions_each_file(NULL, versions->before, unshare_file, &(struct unsharer){store, spare});
}
