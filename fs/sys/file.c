#include "sys/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "sys/durable.h"
#include "ux/scope.h"

enum {
    CHUNK = 256 * 1024
};

int file_list(int directory, GPtrArray **ret)
{
    AUTO_FD fd = TRY(ux_path_open(directory, ".", O_RDONLY | O_DIRECTORY));
    g_autoptr(GPtrArray) names = ux_list_new();
    char buffer[32768];

    for (ssize_t size; (size = TRY(SYS(getdents64(fd, buffer, sizeof buffer)))) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const char *record = buffer + at;
            const char *name = record + offsetof(struct dirent64, d_name);
            struct dirent64 entry;

            memcpy(&entry, record, offsetof(struct dirent64, d_name));
            at += entry.d_reclen;
            if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
                continue;
            struct listed *listed = g_malloc(sizeof *listed + strlen(name) + 1);
            listed->ino = entry.d_ino;
            listed->type = entry.d_type;
            memcpy(listed->name, name, strlen(name) + 1);
            g_ptr_array_add(names, listed);
        }
    }
    *ret = g_steal_pointer(&names);
    return 0;
}

ssize_t file_read(int fd, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t got = TRY(SYS(pread(fd, (char *)buffer + done, size - done, offset + done)));
        if (got == 0)
            break;
        done += got;
    }
    return (ssize_t)done;
}

int file_read_start(int fd, size_t size, GBytes **ret)
{
    g_autofree char *bytes = g_malloc(size);
    const size_t got = TRY(file_read(fd, bytes, size, 0));

    *ret = g_bytes_new_take(g_steal_pointer(&bytes), got);
    return 0;
}

int file_write(int fd, const void *buffer, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;)
        done += TRY(DURABLE(pwrite(fd, (const char *)buffer + done, size - done, offset + done)));
    return 0;
}

static int copy_extent(int from, int to, off_t at, off_t end)
{
    TRY(SYS(lseek(to, at, SEEK_SET)));
    while (at < end && TRY(DURABLE(sendfile(to, from, &at, end - at))) > 0)
        continue;
    return 0;
}

int file_copy_data(int from, int to, uint64_t start, uint64_t end)
{
    for (off_t at = (off_t)start; (uint64_t)at < end;) {
        off_t data = SYS(lseek(from, at, SEEK_DATA));
        if (data == -ENXIO)
            break;
        at = TRY(SYS(lseek(from, TRY(data), SEEK_HOLE)));
        TRY(copy_extent(from, to, data, MIN(at, (off_t)end)));
    }
    return 0;
}

bool file_clone(int from, int to)
{
    return ioctl(to, FICLONE, from) == 0;
}

int file_copy(int from, int to, uint64_t size)
{
    if (size == 0 || !file_clone(from, to))
        TRY(file_copy_data(from, to, 0, size));
    return DURABLE(ftruncate(to, size));
}

int file_disk_space(int fd, struct disk_space *ret)
{
    struct statfs disk;

    TRY(SYS(fstatfs(fd, &disk)));
    if (disk.f_blocks == 0)
        return -EOPNOTSUPP;
    /* ext4 reserves blocks for root, and up to 4,096 more that not even root can use. */
    const uint64_t for_root = geteuid() == 0 && disk.f_type == EXT4_SUPER_MAGIC
                                  ? disk.f_bfree - MIN(disk.f_bfree, MIN(disk.f_blocks / 40, 4096))
                                  : 0;
    *ret = (struct disk_space){MAX(disk.f_bavail, for_root) * disk.f_frsize,
                               disk.f_blocks * disk.f_frsize};
    return 0;
}

void file_settle_space(int fd)
{
    struct statfs disk;

    if (fstatfs(fd, &disk) == 0 && disk.f_type == BTRFS_SUPER_MAGIC)
        syncfs(fd);
}

bool file_is_warm(int fd, uint64_t offset)
{
    char byte;
    return SYS(preadv2(fd, &(struct iovec){&byte, 1}, 1, (off_t)offset, RWF_NOWAIT)) != -EAGAIN;
}

int file_warm(int fd, uint64_t size, uint64_t offset)
{
    g_autofree char *buffer = g_malloc(MIN(size, CHUNK));

    for (uint64_t done = 0; done < size; done += CHUNK)
        TRY(file_read(fd, buffer, MIN(size - done, CHUNK), offset + done));
    return 0;
}

const char *file_link_at(GHashTable *known, const char *path)
{
    char buffer[PATH_MAX], *target;

    if (g_hash_table_lookup_extended(known, path, NULL, (void **)&target))
        return target;
    const ssize_t size = SYS(readlink(path, buffer, sizeof buffer));

    target = size < 0 && size != -EINVAL ? NULL : g_strndup(buffer, MAX(size, 0));
    g_hash_table_insert(known, g_strdup(path), target);
    return target;
}

int file_read_link(int directory, const char *name, GBytes **ret)
{
    char target[PATH_MAX];
    ssize_t size = TRY(SYS(readlinkat(directory, name, target, sizeof target)));

    *ret = g_bytes_new(target, size);
    return 0;
}

int durable_replace(int directory, const char *name, const char *text)
{
    g_autofree char *spare = g_strconcat(name, ".new", NULL);
    AUTO_FD fd = TRY(ux_path_open(directory, spare, O_WRONLY | O_CREAT | O_TRUNC));

    TRY(file_write(fd, text, strlen(text), 0));
    TRY(DURABLE(fsync(fd)));
    TRY(DURABLE(renameat(directory, spare, directory, name)));
    return DURABLE(fsync(directory));
}
