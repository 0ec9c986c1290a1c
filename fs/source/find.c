/* Looks up, lists and reads the paths of a base, and works out which source each belongs to. */
#include <fcntl.h>
#include <string.h>

#include "git/format/layout.h"
#include "source/internal.h"
#include "source/preserved.h"
#include "store/store.h"
#include "sys/mounts.h"

/* In a snapshot, a nested subvolume is an empty directory with this inode number. */
enum {
    SUBVOLUME_STUB_INODE = 2
};

static const char *const pseudo_filesystems[] = {
    VIEW_FILESYSTEM, "autofs",    "binfmt_misc", "bpf",      "cgroup",   "cgroup2",
    "configfs",      "debugfs",   "devpts",      "devtmpfs", "efivarfs", "fusectl",
    "hugetlbfs",     "mqueue",    "nsfs",        "proc",     "pstore",   "rpc_pipefs",
    "securityfs",    "selinuxfs", "sysfs",       "tracefs",  NULL,
};

static bool is_listed(GPtrArray *paths, const char *path)
{
    return g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL);
}

static bool leads_to(GPtrArray *paths, const char *path)
{
    EACH (const char, each, paths)
        if (ux_path_below(each, path))
            return true;
    return false;
}

bool base_is_immovable(const struct base *base, const char *path)
{
    return leads_to(base->exposed, path) || leads_to(base->masked, path) ||
           leads_to(base->remote_paths, path) || layer_below(base->layers, path);
}

static bool is_masked(const struct base *base, const char *path, const struct attr *attr)
{
    return S_ISDIR(attr->mode) &&
           (store_is_named(ux_path_name(path)) || is_listed(base->masked, path));
}

static struct attr synthetic_attr(const char *path, mode_t mode)
{
    return (struct attr){.ino = (uint32_t)g_str_hash(path) | 1U << 31,
                         .mode = mode,
                         .uid = geteuid(),
                         .gid = getegid(),
                         .nlink = S_ISDIR(mode) ? 2 : 1};
}

/*
 * Looks up a PATH that is the top of a source of its own, and adds that source if it is new. PATH
 * is read from the host, even if its parent is in a snapshot.
 */
static int enter_source(struct base *base, const char *path, bool masked, struct attr *attr,
                        struct source **source)
{
    struct source *known = g_hash_table_lookup(base->tops, path);
    struct place place = {0};
    int r = attr_read(AT_FDCWD, path, attr, &place);

    if (!known || (!known->masked && !place_equal(known->place, place))) {
        g_autoptr(GHashTable) old = base->mounts;
        if (mounts_read(&base->mounts) < 0)
            base->mounts = g_steal_pointer(&old);
        known = NULL;
    }
    const struct mount *mount = g_hash_table_lookup(base->mounts, path);
    if (mount && (r == -EACCES || strcmp(mount->type, VIEW_FILESYSTEM) == 0)) {
        *attr = synthetic_attr(path, S_IFDIR | 0755);
        masked = true;
    } else if (r < 0) {
        *attr = (struct attr){0};
        return r == -ENOENT ? 0 : r;
    }
    masked = masked || is_masked(base, path, attr) ||
             (mount && g_strv_contains(pseudo_filesystems, mount->type));
    if (masked && !S_ISDIR(attr->mode))
        /* A masked file shows as a socket, which can be neither opened nor connected to. */
        *attr = synthetic_attr(path, S_IFSOCK);
    if (known && known->masked == masked) {
        *source = known;
        return 0;
    }
    return base_add_source(base, path, masked ? NULL : path, source);
}

/* Asks a network filesystem's server, since attr_read() returns only what the kernel has cached. */
static int revalidate(int directory, const char *name, struct attr *attr)
{
    struct stat ignored;

    fstatat(directory, name, &ignored, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH);
    return attr_find(directory, name, attr);
}

static int look_up(struct base *base, struct source *parent, int directory, const char *path,
                   struct attr *attr, struct source **source)
{
    struct place place;

    *source = parent;
    EACH (struct source, remote, base->remotes)
        if (strcmp(path, remote->path) == 0)
            *source = remote;
    if ((*source)->attached)
        return attached_find(*source, path, false, attr);
    if (base->workspace_source->tree && base_commits(base, path)) {
        *source = base->workspace_source;
        return (*source)->tree->find((*source)->tree, path, attr);
    }
    if (strcmp(path, base->workspace) == 0 || strcmp(path, "/") == 0) {
        *source = path[1] ? base->workspace_source : base->host;
        return attr_read((*source)->fd, "", attr, NULL);
    }
    if (base_is_alias(base, path)) {
        *attr = synthetic_attr(path, S_IFLNK | 0777);
        attr->size = strlen(base->workspace);
        return 0;
    }
    if (is_listed(base->extras, path))
        return enter_source(base, path, false, attr, source);
    if (parent->masked) {
        *attr = (struct attr){0};
        if (!leads_to(base->exposed, path))
            return 0;
        return enter_source(base, path, !is_listed(base->exposed, path), attr, source);
    }

    int r = attr_read(directory, ux_path_name(path), attr, &place);
    if (TRY(preserved_find(parent->preserved, path, attr, NULL)))
        return 0;
    /*
     * A git lock guards the workspace's file and not the view's, and in a snapshot it would never
     * be released. So locks are hidden.
     */
    if (r == -ENOENT || (!base->git_locks && git_is_lock(path, base->gitdir))) {
        *attr = (struct attr){0};
        return 0;
    }
    if (r == -EACCES && g_hash_table_contains(base->mounts, path))
        return enter_source(base, path, false, attr, source);
    TRY(r);
    bool elsewhere = place.mount != parent->place.mount ||
                     (S_ISDIR(attr->mode) && place.device != parent->place.device);
    if (parent->frozen)
        elsewhere = attr->ino == SUBVOLUME_STUB_INODE || g_hash_table_contains(base->mounts, path);
    if (elsewhere || is_masked(base, path, attr))
        return enter_source(base, path, false, attr, source);
    return parent->remote && directory >= 0 ? revalidate(directory, ux_path_name(path), attr) : 0;
}

static int look_up_in_layer(struct base *base, const struct base_layer *layer,
                            struct source *parent, int directory, const char *path,
                            struct attr *attr, struct source **source)
{
    *source = layer->upper;
    *attr = (struct attr){0};
    /* Below a directory that only the host has, the layer has nothing. */
    if (parent->is_upper || strcmp(path, layer->path) == 0)
        TRY(layer_find(layer->upper, path, attr));
    if (attr->mode || layer->kind != LAYER_MERGED)
        return 0;
    if (!parent->is_upper)
        return look_up(base, parent, directory, path, attr, source);
    *source = layer->lower ?: layer->upper;
    return layer_find(layer->lower, path, attr);
}

/* The directories that lead to a layer come from the layer too, if the host lacks them. */
int base_lookup(struct base *base, struct source *parent, int directory, const char *path,
                struct attr *attr, struct source **source)
{
    const bool has_layers = base->layers->len > 0 && !parent->in_workspace;
    const struct base_layer *layer = has_layers ? layer_containing(base->layers, path) : NULL;

    if (layer)
        return look_up_in_layer(base, layer, parent, directory, path, attr, source);
    TRY(look_up(base, parent, directory, path, attr, source));
    if (attr->mode || !has_layers || !(layer = layer_below(base->layers, path)))
        return 0;
    *source = layer->upper;
    return layer_find(layer->upper, path, attr);
}

int base_open_directory(struct base *base, const struct source *source, const char *path)
{
    return shortcut_open(&base->shortcut, source, path);
}

int base_find(struct base *base, const char *path, struct attr *attr, struct source **source)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct source *parent = g_hash_table_lookup(base->directories, above), *ignored;
    AUTO_FD directory = -1;

    source = source ?: &ignored;
    if (strcmp(path, base->workspace) == 0 || strcmp(path, "/") == 0)
        return base_lookup(base, base->host, -1, path, attr, source);
    if (!parent) {
        TRY(base_find(base, above, attr, &parent));
        if (S_ISDIR(attr->mode))
            g_hash_table_insert(base->directories, g_strdup(above), parent);
    }
    if (parent->attached) {
        *source = parent;
        return attached_find(parent, path, true, attr);
    }
    if (parent->location)
        directory = base_open_directory(base, parent, above);
    if (!parent->location || directory >= 0)
        return base_lookup(base, parent, directory, path, attr, source);
    if (directory != -ENOENT && directory != -ENOTDIR && directory != -ELOOP && directory != -EXDEV)
        return directory;
    *attr = (struct attr){0};
    *source = parent;
    return source_find_preserved(parent, path, attr);
}

uint64_t base_device(struct base *base, const char *path)
{
    if (!path)
        return base->workspace_source->place.device;
    g_autofree char *above = g_path_get_dirname(path);
    struct source *source = g_hash_table_lookup(base->directories, above);
    struct attr attr;

    if (source)
        return source->place.device;
    if (base_find(base, above, &attr, &source) < 0)
        return base_device(base, above[1] ? above : NULL);
    if (S_ISDIR(attr.mode))
        g_hash_table_insert(base->directories, g_steal_pointer(&above), source);
    return source->place.device;
}

static gboolean has_name(const void *listed, const void *name)
{
    return strcmp(((const struct listed *)listed)->name, name) == 0;
}

/* Adds to NAMES the entries of DIRECTORY that lead to one of PATHS. */
static void list_names_toward(const char *directory, GPtrArray *paths, GPtrArray *names)
{
    EACH (const char, path, paths) {
        const char *way = ux_path_below(path, directory);
        if (!way || !*way)
            continue;
        size_t length = strcspn(way, "/");
        g_autofree struct listed *listed = g_malloc0(sizeof *listed + length + 1);
        memcpy(listed->name, way, length);
        if (!g_ptr_array_find_with_equal_func(names, listed->name, has_name, NULL))
            g_ptr_array_add(names, g_steal_pointer(&listed));
    }
}

static int list_directory(struct base *base, const struct source *source, const char *path,
                          GPtrArray **ret)
{
    AUTO_FD directory = base_open_directory(base, source, path);
    g_autoptr(GPtrArray) names = NULL;
    const int r = directory < 0 ? directory : file_list(directory, &names);

    if (preserved_is_whole(source->preserved, path)) {
        g_clear_pointer(&names, g_ptr_array_unref);
        names = ux_list_new();
    } else if ((r == -ENOENT || r == -ENOTDIR) &&
               preserved_find(source->preserved, path, &(struct attr){0}, NULL) > 0) {
        names = ux_list_new(); /* only its metadata was preserved, and it has been removed since */
    } else {
        TRY(r);
    }
    TRY(preserved_list(source->preserved, path, names));
    *ret = g_steal_pointer(&names);
    return 0;
}

int base_list(struct base *base, const struct source *source, const char *path, GPtrArray **ret)
{
    if (source->attached)
        return attached_list(source, path, ret);
    if (source->tree)
        return source->tree->list(source->tree, path, ret);
    if (source->masked) {
        *ret = ux_list_new();
        list_names_toward(path, base->exposed, *ret);
    } else {
        TRY(list_directory(base, source, path, ret));
    }
    if (source->is_upper && layer_containing(base->layers, path))
        layer_list_lower(layer_containing(base->layers, path), path, *ret);
    list_names_toward(path, base->layer_paths, *ret);
    list_names_toward(path, base->remote_paths, *ret);
    return 0;
}

int base_read_link(struct base *base, const struct source *source, const char *path, GBytes **ret)
{
    if (base_is_alias(base, path)) {
        *ret = g_bytes_new(base->workspace, strlen(base->workspace));
        return 0;
    }
    if (source->attached)
        return attached_read_link(source, path, ret);
    if (source->tree)
        return source->tree->read_link(source->tree, path, ret);
    AUTO_FD link = source_open(source, path, O_PATH);
    struct attr attr;
    if (!TRY(preserved_find(source->preserved, path, &attr, NULL)))
        return file_read_link(TRY(link), "", ret);

    AUTO_FD target = TRY(preserved_open(source->preserved, path));
    return file_read_start(target, MIN(attr.size, PATH_MAX), ret);
}
