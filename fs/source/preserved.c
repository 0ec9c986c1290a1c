/* Reading the files that are preserved for a fork. */

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "source/preserved.h"
#include "sys/files.h"
#include "ux/error.h"

enum {
    RECORD_MAX = 1 << 20
};

static char *name_for(const char *path, const char *suffix)
{
    const struct fingerprint key = fingerprint_of(path, strlen(path));

    return g_strdup_printf("%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low, suffix);
}

char *preserved_record_name(const char *path)
{
    g_autofree char *above = g_path_get_dirname(path), *folder = name_for(above, "");

    return ux_path_join(folder, ux_path_name(path));
}

char *preserved_data_name(const char *path)
{
    return name_for(path, ".data");
}

char *preserved_whole_name(const char *path)
{
    return name_for(path, ".whole");
}

bool preserved_is_whole(int directory, const char *path)
{
    g_autofree char *name = directory >= 0 ? preserved_whole_name(path) : NULL;

    return name && faccessat(directory, name, F_OK, 0) == 0;
}

static int read_record(int fd, struct attr *attr, GBytes **xattrs)
{
    const off_t size = TRY(SYS(lseek(fd, 0, SEEK_END)));
    g_autoptr(GBytes) bytes = NULL;

    TRY(file_read_start(fd, MIN(size, RECORD_MAX), &bytes));
    const size_t length = g_bytes_get_size(bytes);
    if (length < sizeof *attr)
        return -EIO;
    memcpy(attr, g_bytes_get_data(bytes, NULL), sizeof *attr);
    if (xattrs)
        *xattrs = length > sizeof *attr
                      ? g_bytes_new_from_bytes(bytes, sizeof *attr, length - sizeof *attr)
                      : NULL;
    return true;
}

int preserved_find(int directory, const char *path, struct attr *attr, GBytes **xattrs)
{
    if (directory < 0)
        return false;

    g_autofree char *name = preserved_record_name(path), *above = g_path_get_dirname(path);
    AUTO_FD fd = SYS(openat(directory, name, O_RDONLY | O_CLOEXEC));

    if (fd != -ENOENT)
        return read_record(TRY(fd), attr, xattrs);
    if (!preserved_is_whole(directory, above))
        return false;
    *attr = (struct attr){0};
    if (xattrs)
        *xattrs = NULL;
    return true;
}

int preserved_open(int directory, const char *path)
{
    g_autofree char *name = preserved_data_name(path);

    return SYS(openat(directory, name, O_RDONLY | O_CLOEXEC));
}

int preserved_list(int directory, const char *path, GPtrArray *names)
{
    g_autofree char *folder = directory >= 0 ? name_for(path, "") : NULL;
    AUTO_FD fd = folder ? SYS(openat(directory, folder, O_PATH | O_CLOEXEC)) : -ENOENT;
    GPtrArray *found;

    if (fd == -ENOENT)
        return 0;
    TRY(file_list(TRY(fd), &found));
    EACH (struct listed, listed, found)
        listed->type = 0; /* that of the record says nothing */
    g_ptr_array_extend_and_steal(names, found);
    return 0;
}
