/* Opens deep directories from a cached ancestor. See struct shortcut. */
#include <fcntl.h>
#include <string.h>

#include "source/internal.h"

enum {
    DEEP = 512,  /* a path of fewer bytes than this is walked whole */
    STRIDE = 64, /* a shortcut ends near a multiple of this many bytes, so nearby paths share it */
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
    const size_t prefix = end - path;

    if (prefix <= strlen(source->path))
        return source_open(source, path, O_PATH | O_DIRECTORY);
    if (!shortcut->path || shortcut->source != source || strlen(shortcut->path) != prefix ||
        memcmp(shortcut->path, path, prefix) != 0 || g_get_monotonic_time() > shortcut->expires) {
        shortcut_clear(shortcut);
        shortcut->path = g_strndup(path, prefix);
        shortcut->source = source;
        shortcut->fd = source_open(source, shortcut->path, O_PATH | O_DIRECTORY);
        shortcut->expires = g_get_monotonic_time() + MICROSECONDS;
    }
    return file_open_on_mount(TRY(shortcut->fd), end + 1, O_PATH | O_DIRECTORY);
}
