#include "source/shortcut.h"

#include <fcntl.h>
#include <string.h>

#include "sys/files.h"
#include "ux/error.h"

enum {
    DEEP = 512,  /* bytes of a path; a shorter one is walked whole */
    STRIDE = 64, /* paths whose lengths differ by less share a shortcut */
    MICROSECONDS = 5000,
};

void shortcut_clear(struct shortcut *shortcut)
{
    g_clear_pointer(&shortcut->path, g_free);
    fd_close(&shortcut->fd);
}

int shortcut_open(struct shortcut *shortcut, const struct source *source, const char *path)
{
    const size_t length = strlen(path);
    const char *end = length < DEEP ? path : memrchr(path, '/', length / STRIDE * STRIDE);
    const size_t kept = end - path;

    if (kept <= strlen(source->path))
        return source_open(source, path, O_PATH | O_DIRECTORY);
    if (!shortcut->path || shortcut->source != source || strlen(shortcut->path) != kept ||
        memcmp(shortcut->path, path, kept) != 0 || g_get_monotonic_time() > shortcut->expires) {
        shortcut_clear(shortcut);
        shortcut->path = g_strndup(path, kept);
        shortcut->source = source;
        shortcut->fd = source_open(source, shortcut->path, O_PATH | O_DIRECTORY);
        shortcut->expires = g_get_monotonic_time() + MICROSECONDS;
    }
    return file_open_on_mount(TRY(shortcut->fd), end + 1, O_PATH | O_DIRECTORY);
}
