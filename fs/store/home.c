#include "store/home.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "store/store.h"
#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"

/*
 * On other filesystems, such as overlayfs and FUSE, a directory's handle or birth time can change
 * by itself.
 */
static bool has_lasting_handles(const struct statfs *filesystem)
{
    static const uint32_t known[] = {EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, XFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC};

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if ((uint32_t)filesystem->f_type == known[i])
            return true;
    return false;
}

/*
 * A file handle has the inode's number, a generation that tells it from an earlier inode of that
 * number, and on Btrfs the subvolume. The birth time, if there is one, tells filesystems apart. A
 * device number would not survive a reboot, and only on ext4 is the fsid never derived from one.
 */
char *store_home_identify(const char *path)
{
    g_autofree struct file_handle *handle = g_malloc(sizeof *handle + MAX_HANDLE_SZ);
    struct statfs filesystem;
    struct attr attr;
    uint64_t fsid = 0;
    int mount;

    if (statfs(path, &filesystem) < 0 || attr_read(AT_FDCWD, path, &attr, NULL) < 0)
        return NULL;
    if (strcmp(path, "/") == 0 || !has_lasting_handles(&filesystem))
        return g_strdup("");
    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(AT_FDCWD, path, handle, &mount, 0) < 0)
        return NULL;
    if (filesystem.f_type == EXT4_SUPER_MAGIC)
        memcpy(&fsid, &filesystem.f_fsid, sizeof fsid);

    g_autofree char *encoded = g_base64_encode(handle->f_handle, handle->handle_bytes);
    return g_strdup_printf("%s:%" PRId64 ":%" PRIx64, encoded, attr.btime, fsid);
}

static char *read_text(const char *store, const char *name)
{
    g_autofree char *path = ux_path_join(store, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

struct home store_home_read(const char *store)
{
    g_autofree char *format = read_text(store, "format"), *lines = read_text(store, "identity");
    const char *end = strchr(format, '\n');

    return (struct home){end && end[1] == '/' ? g_strdup(end + 1) : NULL,
                         g_strsplit(g_strchomp(lines), "\n", -1)};
}

void store_home_clear(struct home *home)
{
    g_clear_pointer(&home->workspace, g_free);
    g_clear_pointer(&home->identities, g_strfreev);
}

static int replace(const char *store, const char *name, const char *text)
{
    AUTO_FD directory = TRY(SYS(open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    return durable_replace(directory, name, text);
}

int store_home_write_identities(const char *store, const char *const *identities)
{
    g_autofree char *text = g_strjoinv("\n", (char **)identities);
    return replace(store, "identity", text);
}

int store_home_write_workspace(const char *store, const char *workspace)
{
    g_autofree char *old = read_text(store, "format");
    g_autofree char *text = g_strdup_printf("%.*s\n%s", (int)strcspn(old, "\n"), old, workspace);

    return replace(store, "format", text);
}

static bool has(const struct home *home, const char *identity)
{
    return identity && g_strv_contains((const char *const *)home->identities, identity);
}

/* Whether the directory at the recorded path, which has IDENTITY, could be the workspace. */
static bool may_be(const struct home *home, const char *identity)
{
    return !has(home, HOME_RELEASED) && !has(home, HOME_REMOVED) &&
           (!*home->identities || !identity || has(home, identity));
}

enum ux_store_state store_home_state(const struct home *home)
{
    if (!home->workspace || has(home, HOME_REMOVED))
        return UX_STORE_BROKEN;

    /* A link may have been left at the old path. */
    g_autofree char *real = realpath(home->workspace, NULL);
    if (g_strcmp0(real, home->workspace) != 0 || !g_file_test(real, G_FILE_TEST_IS_DIR))
        return UX_STORE_MISSING;

    g_autofree char *identity = store_home_identify(real);
    return may_be(home, identity) ? UX_STORE_PRESENT : UX_STORE_REPLACED;
}

/*
 * A bind mount or a cloned disk has the same identity as the workspace, so a directory counts as
 * the moved workspace only if nothing matches at the old path.
 */
enum store_home_claim store_home_claim(const struct home *home, const char *path,
                                       const char *identity)
{
    if (!home->workspace || strcmp(home->workspace, path) == 0)
        return has(home, identity)      ? CLAIM_CERTAIN
               : may_be(home, identity) ? CLAIM_BY_PATH
                                        : CLAIM_NONE;
    return has(home, identity) && !store_contains(path) &&
                   store_home_state(home) != UX_STORE_PRESENT
               ? CLAIM_MOVED
               : CLAIM_NONE;
}
