#include "sys/durable.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "ux/path.h"
#include "ux/scope.h"

int (*durable_hook)(void);

struct filesystem {
    dev_t device;
    int fd;
};

int durable_sync_directory(int directory)
{
    AUTO_FD fd = TRY(ux_path_open(directory, ".", O_RDONLY | O_DIRECTORY));
    return DURABLE(fsync(fd));
}

int durable_sync_path(const char *directory)
{
    AUTO_FD fd = TRY(SYS(open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    return DURABLE(fsync(fd));
}

int durable_ensure_directory(int directory, const char *name)
{
    const int r = DURABLE(mkdirat(directory, name, 0700));
    return r == -EEXIST ? 0 : r;
}

static int note_filesystem(struct barrier *barrier, int fd)
{
    struct stat status;

    TRY(SYS(fstat(fd, &status)));
    if (!barrier->filesystems)
        barrier->filesystems = ux_array_of(struct filesystem);
    for (unsigned i = 0; i < barrier->filesystems->len; i++)
        if (g_array_index(barrier->filesystems, struct filesystem, i).device == status.st_dev)
            return 0;
    struct filesystem added = {status.st_dev, TRY(SYS(fcntl(fd, F_DUPFD_CLOEXEC, 0)))};
    g_array_append_val(barrier->filesystems, added);
    return 0;
}

int durable_barrier_add(struct barrier *barrier, int fd)
{
    if (barrier->many || barrier->count == BARRIER_FEW)
        return durable_barrier_add_filesystem(barrier, fd);
    TRY(note_filesystem(barrier, fd));
    barrier->few[barrier->count] = TRY(SYS(fcntl(fd, F_DUPFD_CLOEXEC, 0)));
    barrier->count++;
    return 0;
}

int durable_barrier_add_filesystem(struct barrier *barrier, int fd)
{
    TRY(note_filesystem(barrier, fd));
    barrier->many = true;
    return 0;
}

int durable_barrier_wait(struct barrier *barrier)
{
    int r = 0;

    if (!barrier->many) {
        for (unsigned i = 0; r == 0 && i < barrier->count; i++)
            r = DURABLE(fsync(barrier->few[i]));
    } else {
        for (unsigned i = 0; r == 0 && i < barrier->filesystems->len; i++)
            r = DURABLE(syncfs(g_array_index(barrier->filesystems, struct filesystem, i).fd));
    }
    durable_barrier_clear(barrier);
    return r;
}

void durable_barrier_clear(struct barrier *barrier)
{
    for (unsigned i = 0; i < barrier->count; i++)
        close(barrier->few[i]);
    for (unsigned i = 0; barrier->filesystems && i < barrier->filesystems->len; i++)
        close(g_array_index(barrier->filesystems, struct filesystem, i).fd);
    g_clear_pointer(&barrier->filesystems, g_array_unref);
    barrier->count = 0;
    barrier->many = false;
}
