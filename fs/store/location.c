/* Where stores are, and how a workspace's is found. */
#include <btrfsutil.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "store/store.h"
#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "ux/path.h"
#include "ux/scope.h"

#define SUFFIX ".uxfs"
enum {
    HASH_DIGITS = 16
};

static const char *chosen_folder(void)
{
    const char *folder = g_getenv("UXFS_STORE");
    return folder && *folder ? folder : NULL;
}

char *store_folder(void)
{
    const char *state = g_getenv("XDG_STATE_HOME");
    g_autofree char *usual = state && g_path_is_absolute(state)
                                 ? g_build_filename(state, "uxfs", NULL)
                                 : g_build_filename(g_get_home_dir(), ".local/state/uxfs", NULL);
    g_autofree char *absolute = g_canonicalize_filename(chosen_folder() ?: usual, NULL);

    return ux_path_resolve(absolute);
}

static char *store_name(const char *workspace)
{
    g_autofree char *key = g_strdup_printf("%u:%s", geteuid(), workspace);
    g_autofree char *label = g_strndup(ux_path_name(workspace), 40);

    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    return g_strdup_printf("%s-%016" PRIx64 SUFFIX, *label ? label : "root",
                           fingerprint_of(key, strlen(key)).low);
}

bool store_is_named(const char *name)
{
    size_t length = strlen(name), tail = HASH_DIGITS + strlen(SUFFIX);

    return length > tail && g_str_has_suffix(name, SUFFIX) && name[length - tail - 1] == '-' &&
           strspn(name + length - tail, "0123456789abcdef") == HASH_DIGITS;
}

bool store_holds(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name; name++)
        if (store_is_named(*name))
            return true;
    return false;
}

static char *path_in_folder(const char *workspace)
{
    g_autofree char *folder = store_folder();
    g_autofree char *name = store_name(workspace);

    return ux_path_join(folder, name);
}

static char *path_beside(const char *workspace)
{
    g_autofree char *parent = g_path_get_dirname(workspace);
    g_autofree char *name = store_name(workspace);
    g_autofree char *hidden = g_strconcat(".", name, NULL);

    return ux_path_join(parent, hidden);
}

static bool is_ours(const char *path)
{
    struct attr attr;

    return attr_read(AT_FDCWD, path, &attr, NULL) == 0 && S_ISDIR(attr.mode) &&
           attr.uid == geteuid() && !(attr.mode & (S_IRWXG | S_IRWXO));
}

char *store_find(const char *workspace)
{
    g_autofree char *usual = path_in_folder(workspace);
    g_autofree char *beside = path_beside(workspace);

    return realpath(usual, NULL)
               ?: (!chosen_folder() && is_ours(beside) ? g_steal_pointer(&beside) : NULL);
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

/* Under sudo, HOME may still be the user's. What root left there would lock the user out. */
static int check_folder_owner(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    struct stat status;

    if (stat(folder, &status) < 0)
        return strcmp(parent, folder) == 0 ? 0 : check_folder_owner(parent);
    if (status.st_uid == geteuid() || status.st_uid == 0 || chosen_folder())
        return 0;
    return ux_remedy(
        ux_refuse(-EPERM, "%s belongs to another user, so no store goes there", folder),
        "set HOME or UXFS_STORE to a directory of your own");
}

int store_place(const char *workspace, char **ret)
{
    g_autofree char *folder = store_folder();
    g_autofree char *parent = g_path_get_dirname(workspace);
    g_autofree char *usual = path_in_folder(workspace);
    g_autofree char *beside = path_beside(workspace);

    if (ux_path_below(workspace, folder))
        return ux_remedy(ux_refuse(-EINVAL, "%s is within the folder for stores", workspace),
                         "set UXFS_STORE to a directory that does not hold the workspace");
    TRY(check_folder_owner(folder));
    int r = SYS(g_mkdir_with_parents(folder, 0700));
    if (r == 0 && !chosen_folder() && !same_mount(folder, workspace) &&
        same_mount(parent, workspace) && strcmp(parent, workspace) != 0 &&
        make_directory(beside) == 0 && is_ours(beside)) {
        r = DURABLE(symlink(beside, usual));
        if (r == 0 || r == -EEXIST) {
            *ret = g_steal_pointer(&beside);
            return 0;
        }
    }
    if (r == 0)
        r = make_directory(usual);
    if (r < 0)
        return ux_remedy(ux_fail(r, "cannot make a store in %s", folder),
                         "set UXFS_STORE to a directory that you can write to");
    *ret = g_steal_pointer(&usual);
    return 0;
}

GPtrArray *store_list(void)
{
    g_autofree char *folder = store_folder();
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = ux_path_join(folder, name);
        char *real = store_is_named(name) ? realpath(path, NULL) : NULL;
        if (real)
            g_ptr_array_add(paths, real);
    }
    return paths;
}
