/* Where stores are, and how a workspace's is found. */
#include <btrfsutil.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "store/binding.h"
#include "store/clean_guard.h"
#include "store/folder.h"
#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "ux/path.h"
#include "ux/scope.h"

/* Each ATTEMPT gives another name, for when an earlier directory at this path has a store. */
static char *store_name(const char *workspace, unsigned attempt)
{
    g_autofree char *key = g_strdup_printf("%u:%s", geteuid(), workspace);
    g_autofree char *label = g_strndup(ux_path_name(workspace), 40);

    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    return g_strdup_printf("%s-%016" PRIx64 FOLDER_STORE_SUFFIX, *label ? label : "root",
                           fingerprint_of(key, strlen(key)).low + attempt);
}

struct search {
    const char *workspace;
    char *identity, *best;
    enum binding_match match;
};

/* Makes the store called NAME the best so far, if it matches better. Frees NAME, if any. */
static void consider(struct search *search, char *name)
{
    g_autofree char *path =
        name && search->match < BINDING_CERTAIN ? folder_resolve(name, search->workspace) : NULL;

    g_free(name);
    if (!path)
        return;

    AUTO(binding_clear) struct binding binding = binding_read(path);
    const enum binding_match match = binding_match(&binding, search->workspace, search->identity);
    if (match <= search->match)
        return;
    ux_replace(&search->best, g_steal_pointer(&path));
    search->match = match;
}

char *store_find(const char *workspace)
{
    struct search search = {workspace, binding_identify(workspace)};

    consider(&search, folder_index_get(workspace));
    consider(&search, store_name(workspace, 0));
    if (search.match < BINDING_CERTAIN && search.identity && *search.identity)
        consider(&search, folder_index_get(search.identity));
    g_free(search.identity);
    return search.best;
}

/* A view is indexed by its device, which is unique while it is mounted. Its path may change. */
static char *view_key(const char *mountpoint)
{
    struct place place = {0};
    struct attr attr;

    attr_read(AT_FDCWD, mountpoint, &attr, &place);
    return g_strdup_printf("view %" PRIu64, place.device);
}

void store_note_view(const struct store *store, const char *mountpoint)
{
    g_autofree char *key = view_key(mountpoint), *name = folder_name_of(store->path);
    folder_index_set(key, name);
}

char *store_find_by_view(const char *mountpoint, const char *workspace)
{
    g_autofree char *key = view_key(mountpoint), *name = folder_index_get(key);
    g_autofree char *path = name ? folder_resolve(name, mountpoint) : NULL;
    AUTO(binding_clear) struct binding binding = path ? binding_read(path) : (struct binding){0};

    return g_strcmp0(binding.workspace, workspace) == 0 ? g_steal_pointer(&path)
                                                        : store_find(workspace);
}

/* A broken link still reserves its name, since its store may have moved or be unmounted. */
char *store_make_up_name(const char *workspace)
{
    for (unsigned attempt = 0;; attempt++) {
        g_autofree char *name = store_name(workspace, attempt);
        g_autofree char *entry = store_folder_entry(name), *taken = folder_resolve(name, workspace);

        if (!taken && !g_file_test(entry, G_FILE_TEST_IS_SYMLINK))
            return g_steal_pointer(&name);
    }
}

static bool same_mount(const char *a, const char *b)
{
    struct place first, second;
    struct attr attr;

    return attr_read(AT_FDCWD, a, &attr, &first) == 0 &&
           attr_read(AT_FDCWD, b, &attr, &second) == 0 && first.mount == second.mount;
}

/* On Btrfs a store is a subvolume, which keeps it out of snapshots. */
static int make_directory(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    AUTO_FD above = TRY(SYS(open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    mode_t mask = umask(0077);
    int r = 0;

    if (btrfs_util_create_subvolume_fd(above, ux_path_name(path), 0, NULL, NULL) != BTRFS_UTIL_OK)
        r = DURABLE(mkdirat(above, ux_path_name(path), 0700));
    umask(mask);
    return r == -EEXIST ? 0 : r < 0 ? r : DURABLE(fsync(above));
}

/*
 * Under sudo, HOME may still be the user's, and a folder of root's there would lock the user out.
 */
static int check_folder_owner(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    struct stat status;

    if (stat(folder, &status) < 0)
        return strcmp(parent, folder) == 0 ? 0 : check_folder_owner(parent);
    if (status.st_uid == geteuid() || status.st_uid == 0 || folder_is_chosen())
        return 0;
    return ux_remedy(
        ux_refuse(-EPERM, "%s belongs to another user, so no store goes there", folder),
        "set HOME or UXFS_STORE to a directory of your own");
}

static char *make_beside(const char *workspace, const char *name)
{
    g_autofree char *folder = store_folder(), *parent = g_path_get_dirname(workspace);
    g_autofree char *hidden = g_strconcat(".", name, NULL), *path = ux_path_join(parent, hidden);

    return !folder_is_chosen() && !same_mount(folder, workspace) && same_mount(parent, workspace) &&
                   strcmp(parent, workspace) != 0 && clean_guard_make(path, make_directory) == 0
               ? folder_resolve(name, workspace)
               : NULL;
}

/* The index is written first, so that the next holder of the folder's lock finds this store. */
static int make_store(const char *workspace, char **ret)
{
    AUTO_FD lock = TRY(folder_lock());

    *ret = store_find(workspace);
    if (*ret)
        return 0;

    g_autofree char *name = store_make_up_name(workspace);
    TRY(folder_index_set(workspace, name));
    g_autofree char *beside = make_beside(workspace, name), *usual = store_folder_entry(name);
    TRY(beside ? folder_link(name, beside) : make_directory(usual));
    *ret = g_strdup(beside ?: usual);
    return 0;
}

int store_place(const char *workspace, char **ret)
{
    g_autofree char *folder = store_folder();

    if (ux_path_below(workspace, folder))
        return ux_remedy(ux_refuse(-EINVAL, "%s is within the folder for stores", workspace),
                         "set UXFS_STORE to a directory that does not hold the workspace");
    TRY(check_folder_owner(folder));

    const int r = make_store(workspace, ret);
    return r < 0 ? ux_remedy(ux_fail(r, "cannot make a store in %s", folder),
                             "set UXFS_STORE to a directory that you can write to")
                 : 0;
}
