#include "store/binding.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "store/folder.h"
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
char *binding_identify(const char *path)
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

struct binding binding_read(const char *store)
{
    g_autofree char *format = read_text(store, "format"), *lines = read_text(store, "identity");
    const char *end = strchr(format, '\n');

    return (struct binding){end && end[1] == '/' ? g_strdup(end + 1) : NULL,
                            g_strsplit(g_strchomp(lines), "\n", -1)};
}

void binding_clear(struct binding *binding)
{
    g_clear_pointer(&binding->workspace, g_free);
    g_clear_pointer(&binding->identities, g_strfreev);
}

static int replace(const char *store, const char *name, const char *text)
{
    AUTO_FD directory = TRY(SYS(open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    return durable_replace(directory, name, text);
}

int binding_write_identities(const char *store, const char *const *identities)
{
    g_autofree char *text = g_strjoinv("\n", (char **)identities);
    return replace(store, "identity", text);
}

int binding_write_workspace(const char *store, const char *workspace)
{
    g_autofree char *old = read_text(store, "format");
    g_autofree char *text = g_strdup_printf("%.*s\n%s", (int)strcspn(old, "\n"), old, workspace);

    return replace(store, "format", text);
}

static bool has(const struct binding *binding, const char *identity)
{
    return identity && g_strv_contains((const char *const *)binding->identities, identity);
}

/* Whether the directory at the recorded path, which has IDENTITY, could be the workspace. */
static bool may_be(const struct binding *binding, const char *identity)
{
    return !has(binding, BINDING_RELEASED) && !has(binding, BINDING_REMOVED) &&
           (!*binding->identities || !identity || has(binding, identity));
}

enum ux_store_state binding_state(const struct binding *binding)
{
    if (!binding->workspace || has(binding, BINDING_REMOVED))
        return UX_STORE_BROKEN;

    /* A link may have been left at the old path. */
    g_autofree char *real = realpath(binding->workspace, NULL);
    if (g_strcmp0(real, binding->workspace) != 0 || !g_file_test(real, G_FILE_TEST_IS_DIR))
        return UX_STORE_MISSING;

    g_autofree char *identity = binding_identify(binding->workspace);
    return may_be(binding, identity) ? UX_STORE_PRESENT : UX_STORE_REPLACED;
}

/*
 * A bind mount or a cloned disk has the same identity as the workspace, so a directory counts as
 * the moved workspace only if nothing matches at the old path.
 */
enum binding_match binding_match(const struct binding *binding, const char *path,
                                 const char *identity)
{
    if (!binding->workspace || strcmp(binding->workspace, path) == 0)
        return has(binding, identity)      ? BINDING_CERTAIN
               : may_be(binding, identity) ? BINDING_BY_PATH
                                           : BINDING_NONE;
    return has(binding, identity) && !store_contains(path) &&
                   binding_state(binding) != UX_STORE_PRESENT
               ? BINDING_MOVED
               : BINDING_NONE;
}

int store_check_workspace(const struct store *store)
{
    AUTO(binding_clear) struct binding binding = binding_read(store->path);

    if (g_strcmp0(binding.workspace, store->workspace) == 0 &&
        binding_state(&binding) == UX_STORE_PRESENT)
        return 0;
    return ux_remedy(
        ux_refuse(-ESTALE, "the workspace that was at %s has been moved, deleted or replaced",
                  store->workspace),
        "its work is kept: unmount any view of it, then run uxfs where it is now, or give a copy "
        "of it to `uxfs stores adopt`");
}

/* Each bind mount of a directory has its own store. The identity maps to the first of them. */
static bool leads_to_another(const char *identity, const char *name)
{
    g_autofree char *other = folder_index_get(identity);
    g_autofree char *path = other && strcmp(other, name) != 0 ? folder_resolve(other, NULL) : NULL;
    AUTO(binding_clear) struct binding binding = path ? binding_read(path) : (struct binding){0};

    return path && has(&binding, identity);
}

int store_index(const char *store, const char *workspace, const char *identity)
{
    g_autofree char *name = folder_name_of(store), *listed = folder_resolve(name, NULL);

    if (!listed)
        TRY(folder_link(name, store));
    if (identity && *identity && !leads_to_another(identity, name))
        TRY(folder_index_set(identity, name));
    return folder_index_set(workspace, name);
}

void store_bind(const struct store *store)
{
    AUTO(binding_clear) struct binding binding = binding_read(store->path);
    g_autofree char *identity = binding_identify(store->workspace);
    g_autofree char *name = folder_name_of(store->path);
    const char *const only[] = {identity, NULL};

    g_assert(store->is_locked && "store lock held");
    if (binding_state(&binding) != UX_STORE_PRESENT ||
        store_index(store->path, store->workspace, identity) < 0 || !identity || !*identity ||
        g_strv_equal((const char *const *)binding.identities, only) ||
        binding_write_identities(store->path, only) < 0)
        return;
    for (char **old = binding.identities; *old; old++)
        if (strcmp(*old, identity) != 0)
            folder_index_drop(*old, name);
}

/*
 * Records both identities. Until the next store_bind(), the store belongs to whichever of the two
 * directories is at the workspace's path.
 */
static int expect(const char *store, const char *workspace, const char *copy)
{
    g_autofree char *now = binding_identify(workspace), *next = binding_identify(copy);

    if (!now || !next || !*now || !*next)
        return 0;
    TRY(store_index(store, workspace, next));
    return binding_write_identities(store, (const char *const[]){now, next, NULL});
}

int store_expect_copy(const char *original, const char *copy)
{
    g_autoptr(GPtrArray) stores = store_list();

    EACH (const char, store, stores) {
        AUTO(binding_clear) struct binding binding = binding_read(store);
        const char *rest = binding.workspace ? ux_path_below(binding.workspace, original) : NULL;
        g_autofree char *path = rest ? g_build_filename(copy, rest, NULL) : NULL;

        if (path && binding_state(&binding) == UX_STORE_PRESENT)
            TRY_AS(expect(store, binding.workspace, path), "cannot write in %s", store);
    }
    return 0;
}
