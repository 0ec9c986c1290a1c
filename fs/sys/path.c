#include "ux/path.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "sys/files.h"
#include "ux/error.h"

char *ux_path_join(const char *directory, const char *name)
{
    return g_strconcat(directory, strcmp(directory, "/") == 0 ? "" : "/", name, NULL);
}

const char *ux_path_below(const char *path, const char *top)
{
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);

    if (strncmp(path, top, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] ? NULL : path + length;
}

const char *ux_path_relative(const char *path, const char *top)
{
    const char *rest = ux_path_below(path, top);
    return rest && *rest ? rest : ".";
}

bool ux_path_within_any(const char *path, const char *const *tops)
{
    for (; tops && *tops; tops++)
        if (ux_path_below(path, *tops))
            return true;
    return false;
}

size_t ux_path_longest(const char *path, const char *const *tops)
{
    size_t longest = 0;

    for (; tops && *tops; tops++)
        if (ux_path_below(path, *tops))
            longest = MAX(longest, strlen(*tops));
    return longest;
}

bool ux_path_overlaps(const char *a, const char *b)
{
    return ux_path_below(a, b) || ux_path_below(b, a);
}

bool ux_path_overlaps_any(const char *path, const char *const *others)
{
    for (; others && *others; others++)
        if (ux_path_overlaps(path, *others))
            return true;
    return false;
}

char *ux_path_resolve(const char *path)
{
    char *real = realpath(path, NULL);

    if (real)
        return real;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *above = strcmp(parent, path) == 0 ? g_strdup("/") : ux_path_resolve(parent);
    return ux_path_join(above, ux_path_name(path));
}

char *ux_path_between(const char *from, const char *path)
{
    if (ux_path_below(path, from))
        return g_strdup(ux_path_relative(path, from));
    g_autofree char *above = g_path_get_dirname(from);
    g_autofree char *rest = ux_path_between(above, path);

    return strcmp(rest, ".") == 0 ? g_strdup("..") : g_strconcat("../", rest, NULL);
}

const char *ux_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int ux_path_directory(const char *given, char **ret)
{
    g_autofree char *path = realpath(given, NULL);
    int r = path ? 0 : ux_errno();

    if (r == 0 && !g_file_test(path, G_FILE_TEST_IS_DIR))
        r = -ENOTDIR;
    if (r < 0)
        return ux_remedy(ux_fail(r, "cannot use %s", given),
                         "name a directory that exists, and that you may enter");
    *ret = g_steal_pointer(&path);
    return 0;
}

struct file_fd_path file_fd_path(int fd)
{
    struct file_fd_path path;

    g_snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

static int open_resolving(int directory, const char *relative, int flags, uint64_t resolve)
{
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC | O_NOFOLLOW),
        .mode = flags & O_CREAT ? 0600 : 0,
        .resolve = resolve | RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };

    if (!*relative)
        return SYS(open(file_fd_path(directory).text, flags | O_CLOEXEC));
    return (int)SYS(syscall(SYS_openat2, directory, relative, &how, sizeof how));
}

int ux_path_open(int directory, const char *relative, int flags)
{
    return open_resolving(directory, relative, flags, 0);
}

int file_open_on_mount(int directory, const char *relative, int flags)
{
    return open_resolving(directory, relative, flags, RESOLVE_NO_XDEV);
}

int file_open_parent(int directory, const char *relative)
{
    g_autofree char *parent = g_path_get_dirname(relative);
    return ux_path_open(directory, parent, O_PATH | O_DIRECTORY);
}

bool ux_path_exists(const char *path)
{
    return lstat(path, &(struct stat){0}) == 0;
}

bool ux_path_exists_in(const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);

    return access(path, F_OK) == 0;
}
