#include "sys/mounts.h"

#include <string.h>

#include "ux/error.h"

static void mount_free(void *pointer)
{
    struct mount *mount = pointer;

    g_free(mount->path);
    g_free(mount->type);
    g_free(mount->source);
    g_free(mount);
}

/* getmntent() would not do, since it decodes only some of the kernel's octal escapes. */
int mounts_read(GHashTable **ret)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents("/proc/self/mounts", &text, NULL, NULL))
        return ux_remedy(ux_refuse(-EIO, "cannot read the mount table"), "mount /proc");
    *ret = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, mount_free);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *source = strsep(&line, " "), *path = strsep(&line, " "),
                   *type = strsep(&line, " ");

        if (!type)
            continue;
        struct mount *mount =
            NEW(mount, g_strcompress(path), g_strcompress(type), g_strcompress(source));
        g_hash_table_replace(*ret, mount->path, mount);
    }
    return 0;
}

const struct mount *mounts_containing(GHashTable *mounts, const char *path)
{
    g_autofree char *prefix = g_strdup(path);

    for (char *slash; (slash = strrchr(prefix, '/')); *slash = '\0') {
        const struct mount *mount = g_hash_table_lookup(mounts, prefix);
        if (mount)
            return mount;
    }
    return g_hash_table_lookup(mounts, "/");
}
