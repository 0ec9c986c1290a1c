#include "sys/mounts.h"

#include <mntent.h>
#include <stdio.h>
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

int mounts_read(GHashTable **ret)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    char line[8 * PATH_MAX];

    if (!table)
        return ux_remedy(ux_fail(ux_errno(), "cannot read the mount table"), "mount /proc");
    *ret = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, mount_free);
    for (struct mntent row; getmntent_r(table, &row, line, sizeof line);) {
        struct mount *mount = g_new(struct mount, 1);
        *mount =
            (struct mount){g_strdup(row.mnt_dir), g_strdup(row.mnt_type), g_strdup(row.mnt_fsname)};
        g_hash_table_replace(*ret, mount->path, mount);
    }
    endmntent(table);
    return 0;
}

const struct mount *mounts_holding(GHashTable *mounts, const char *path)
{
    g_autofree char *prefix = g_strdup(path);

    for (char *slash; (slash = strrchr(prefix, '/')); *slash = '\0') {
        const struct mount *mount = g_hash_table_lookup(mounts, prefix);
        if (mount)
            return mount;
    }
    return g_hash_table_lookup(mounts, "/");
}
