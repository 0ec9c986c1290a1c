/* Reads the files that decide an outline, from the changes or else from the workspace. */
#include <fcntl.h>

#include "outline/internal.h"

void outline_files_init(struct files *files, const char *top,
                        const struct ux_outline_options *options)
{
    *files =
        (struct files){top, options, ux_table_new(NULL), g_hash_table_new(g_str_hash, g_str_equal),
                       g_hash_table_new(g_str_hash, g_str_equal)};

    EACH (struct ux_change, change, options->list) {
        g_hash_table_insert(files->changes, g_canonicalize_filename(change->path, top), change);
        if (change->from)
            g_hash_table_insert(files->changes, g_canonicalize_filename(change->from, top), change);
    }
    if (!options->contents)
        return;
    EACH (struct change, change, options->contents->list) {
        if (change->old)
            g_hash_table_insert(files->old, change->old->path, change->old);
        if (change->new)
            g_hash_table_insert(files->new, change->new->path, change->new);
    }
}

void outline_files_clear(struct files *files)
{
    g_hash_table_unref(files->changes);
    g_hash_table_unref(files->old);
    g_hash_table_unref(files->new);
}

bool outline_is_changed(const struct files *files, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    return g_hash_table_contains(files->changes, path);
}

static int open_on_disk(const char *path, struct content *ret)
{
    struct attr attr;

    if (attr_read(AT_FDCWD, path, &attr, NULL) < 0 || !S_ISREG(attr.mode))
        return -1;
    ret->size = attr.size;
    ret->fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return ret->fd;
}

GBytes *outline_files_read(const struct files *files, const char *path, bool is_after, size_t most)
{
    const struct version *version = g_hash_table_lookup(is_after ? files->new : files->old, path);
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (files->options->contents && g_hash_table_contains(files->changes, path)) {
        if (!version || !S_ISREG(version->attr.mode) ||
            diff_version_open(files->options->contents, version, &content) < 0)
            return NULL;
    } else if (open_on_disk(path, &content) < 0) {
        return NULL;
    }
    return content.size <= most && content_load(&content) == 0 ? g_bytes_ref(content.bytes) : NULL;
}
