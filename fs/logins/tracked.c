/*
 * A file counts as tracked by its contents, not by its name. A job can add a name to the index, but
 * not the hash of a text that it has never seen.
 */
#include "logins/tracked.h"

#include <string.h>

#include "git/format/pointers.h"
#include "sys/files.h"
#include "ux/path.h"

enum {
    LARGEST_INDEX = 256 << 20,
    LONGEST_HASH = 32
};

static bool index_has(GBytes *index, GChecksumType type, GBytes *text)
{
    g_autoptr(GChecksum) sum = g_checksum_new(type);
    g_autofree char *header = g_strdup_printf("blob %zu", g_bytes_get_size(text));
    uint8_t hash[LONGEST_HASH];
    size_t size = sizeof hash;

    g_checksum_update(sum, (const guchar *)header, (gssize)strlen(header) + 1);
    g_checksum_update(sum, g_bytes_get_data(text, NULL), (gssize)g_bytes_get_size(text));
    g_checksum_get_digest(sum, hash, &size);
    return g_bytes_get_size(index) > 0 &&
           memmem(g_bytes_get_data(index, NULL), g_bytes_get_size(index), hash, size);
}

GBytes *logins_read_base(struct base *base, const char *path, uint64_t most)
{
    struct source *source;
    struct attr attr;

    if (base_find(base, path, &attr, &source) < 0 || !S_ISREG(attr.mode) || source->attached)
        return NULL;
    AUTO_FD fd = source_open_file(source, path, &attr);
    GBytes *bytes = NULL;

    if (fd >= 0 && attr.size <= most)
        file_read_start(fd, attr.size, &bytes);
    return bytes;
}

/* NULL if DIRECTORY is not the top of a work tree. */
static GBytes *read_index(struct base *base, const char *directory)
{
    g_autofree char *dot_git = ux_path_join(directory, ".git");
    g_autoptr(GBytes) pointer = logins_read_base(base, dot_git, POINTER_MAX);
    g_autofree char *named =
        pointer ? git_pointer_read(git_pointer_kind_of(".git"), pointer) : NULL;
    g_autofree char *own = g_canonicalize_filename(named ?: dot_git, directory);
    g_autofree char *path = ux_path_join(own, "index");

    return logins_read_base(base, path, LARGEST_INDEX);
}

bool logins_are_tracked(struct base *base, const char *path, GBytes *text)
{
    g_autofree char *directory = g_strdup(path);

    if (strstr(path, "/.git/"))
        return false;
    for (char *slash; (slash = strrchr(directory, '/')) > directory;) {
        *slash = '\0';
        if (!ux_path_overlaps(directory, base_workspace(base)))
            return false;
        g_autoptr(GBytes) index = read_index(base, directory);

        if (index)
            return index_has(index, G_CHECKSUM_SHA1, text) ||
                   index_has(index, G_CHECKSUM_SHA256, text);
    }
    return false;
}
