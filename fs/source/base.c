#include "source/base.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "git/format/layout.h"
#include "source/shortcut.h"
#include "store/store.h"
#include "sys/files.h"
#include "sys/mounts.h"
#include "sys/xattrs.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"

/* In a snapshot, a nested subvolume is an empty directory with this number. */
enum {
    SUBVOLUME_STUB_INODE = 2
};

static const char *const pseudo_filesystems[] = {
    VIEW_FILESYSTEM, "autofs",    "binfmt_misc", "bpf",      "cgroup",   "cgroup2",
    "configfs",      "debugfs",   "devpts",      "devtmpfs", "efivarfs", "fusectl",
    "hugetlbfs",     "mqueue",    "nsfs",        "proc",     "pstore",   "rpc_pipefs",
    "securityfs",    "selinuxfs", "sysfs",       "tracefs",  NULL,
};

static const char *const remote_filesystems[] = {"fuse", "nfs",      "cifs", "smb",
                                                 "9p",   "virtiofs", "ceph", "afs"};

struct base {
    char *workspace, *gitdir, *alias;
    bool git_locks;
    GPtrArray *extras, *masked, *exposed, *layers, *layer_paths;
    GHashTable *mounts;
    GPtrArray *sources;
    GPtrArray *remotes, *remote_paths;
    GHashTable *attached;    /* path -> the source attached there */
    GHashTable *directories; /* path -> its source, for base_find() */
    struct shortcut shortcut;
    struct source *workspace_source, *host;
};

static void source_free(void *pointer)
{
    struct source *source = pointer;

    fd_close(&source->fd);
    remote_free(source->attached);
    g_free(source->path);
    g_free(source->location);
    g_free(source);
}

static bool is_remote(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(remote_filesystems); i++)
        if (g_str_has_prefix(type, remote_filesystems[i]))
            return true;
    return false;
}

/* A source for PATH: the tree at LOCATION or, if that is NULL, a masked one. */
static int add_source(struct base *base, const char *path, const char *location,
                      struct source **ret)
{
    const struct mount *mount = mounts_containing(base->mounts, path);
    struct source made = {
        .fd = -1,
        .number = base->sources->len,
        .in_workspace = base_commits(base, path),
        .remote = location && mount && is_remote(mount->type),
        .masked = !location,
    };

    if (location) {
        AUTO_FD fd = TRY(SYS(open(location, O_PATH | O_NOFOLLOW | O_CLOEXEC)));
        struct attr attr;

        TRY(attr_read(fd, "", &attr, &made.place));
        /* A remote filesystem is not asked, since its server may hang. */
        made.read_only = made.in_workspace && made.number > 0 && !made.remote &&
                         SYS(faccessat(fd, "", W_OK, AT_EMPTY_PATH | AT_EACCESS)) == -EROFS;
        made.fd = fd_take(&fd);
    }
    made.path = g_strdup(path);
    made.location = g_strdup(location);
    *ret = g_memdup2(&made, sizeof made);
    g_ptr_array_add(base->sources, *ret);
    return 0;
}

static int attach(struct base *base, const char *path, const char *location, struct source **ret)
{
    TRY(add_source(base, path, location, ret));
    g_hash_table_replace(base->attached, (*ret)->path, *ret);
    return 0;
}

static int attach_layer(struct base *base, struct base_layer *layer)
{
    g_autofree char *above = g_path_get_dirname(layer->path);

    g_ptr_array_add(base->layer_paths, layer->path);
    EACH (const struct base_layer, other, base->layers)
        if (other->upper && strcmp(other->root, layer->root) == 0)
            layer->upper = other->upper;
    if (!layer->upper)
        TRY_AS(add_source(base, layer->top, layer->root, &layer->upper), "cannot open %s",
               layer->root);
    layer->upper->is_upper = true;
    /* One of its files may have no parent that is watched. */
    layer->upper->remote = layer->kind == LAYER_LIVE || layer->kind == LAYER_SHARED;
    if (layer->kind == LAYER_MERGED && g_file_test(layer->path, G_FILE_TEST_IS_DIR))
        add_source(base, above, above, &layer->lower);
    return 0;
}

static GPtrArray *copy_paths(const char *const *paths)
{
    GPtrArray *copy = g_ptr_array_new_with_free_func(g_free);

    for (; paths && *paths; paths++)
        g_ptr_array_add(copy, g_strdup(*paths));
    return copy;
}

static void add_extra(struct base *base, const char *path)
{
    if (!path || base_commits(base, path))
        return;
    for (unsigned i = base->extras->len; i-- > 0;)
        if (ux_path_below(base->extras->pdata[i], path))
            g_ptr_array_remove_index(base->extras, i);
    g_ptr_array_add(base->extras, g_strdup(path));
    g_ptr_array_add(base->exposed, g_strdup(path));
}

int base_open(const struct base_options *options, struct base **ret)
{
    OWNED(base) base = g_new0(struct base, 1);
    const char *location = options->snapshot ?: options->workspace;

    base->shortcut.fd = -1;
    base->workspace = g_strdup(options->workspace);
    base->gitdir = g_strdup(options->gitdir);
    base->alias = g_strdup(options->alias);
    base->git_locks = options->git_locks;
    base->masked = copy_paths(options->masked);
    base->exposed = copy_paths(options->exposed);
    base->layers = options->layers ? g_ptr_array_ref(options->layers) : g_ptr_array_new();
    base->layer_paths = g_ptr_array_new();
    g_ptr_array_add(base->masked, store_folder());
    g_ptr_array_add(base->exposed, g_strdup(options->workspace));
    base->extras = g_ptr_array_new_null_terminated(1, g_free, true);
    add_extra(base, options->gitdir);
    for (const char *const *extra = options->extras; extra && *extra; extra++)
        add_extra(base, *extra);
    base->sources = g_ptr_array_new_with_free_func(source_free);
    base->remotes = g_ptr_array_new();
    base->remote_paths = g_ptr_array_new();
    base->attached = g_hash_table_new(g_str_hash, g_str_equal);
    base->directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TRY(mounts_read(&base->mounts));

    TRY_AS(attach(base, base->workspace, location, &base->workspace_source), "cannot open %s",
           location);
    base->workspace_source->frozen = options->snapshot != NULL;
    base->host = base->workspace_source;
    EACH (struct base_layer, layer, base->layers)
        TRY(attach_layer(base, layer));
    if (strcmp(base->workspace, "/") != 0)
        TRY_AS(attach(base, "/", "/", &base->host), "cannot open /");
    *ret = g_steal_pointer(&base);
    return 0;
}

void base_attach(struct base *base, GVariant *table, const char *store, const char *pins)
{
    for (size_t i = 0; table && i < g_variant_n_children(table); i++) {
        g_autoptr(GVariant) spec = g_variant_get_child_value(table, i);
        struct source *source = g_new(struct source, 1);

        *source = (struct source){.path = ux_path_join(base->workspace, spec_text(spec, "path")),
                                  .fd = -1,
                                  .number = base->sources->len,
                                  .attached = remote_new(spec, store, pins),
                                  .in_workspace = true,
                                  .frozen = true,
                                  .remote = true};
        g_ptr_array_add(base->sources, source);
        g_ptr_array_add(base->remotes, source);
        g_ptr_array_add(base->remote_paths, source->path);
    }
    g_hash_table_remove_all(base->directories);
}

void base_show_tree(struct base *base, struct source_tree *tree)
{
    struct source *source = base->workspace_source;

    g_clear_pointer(&source->location, g_free);
    source->tree = tree;
    source->frozen = true;
}

GPtrArray *base_attached(const struct base *base)
{
    return base->remotes;
}

void base_close(struct base *base)
{
    if (!base)
        return;
    base_forget(base);
    g_clear_pointer(&base->mounts, g_hash_table_unref);
    g_hash_table_unref(base->directories);
    g_hash_table_unref(base->attached);
    g_ptr_array_unref(base->remote_paths);
    g_ptr_array_unref(base->remotes);
    g_ptr_array_unref(base->sources);
    g_ptr_array_unref(base->exposed);
    g_ptr_array_unref(base->extras);
    g_ptr_array_unref(base->layer_paths);
    g_ptr_array_unref(base->layers);
    g_ptr_array_unref(base->masked);
    g_free(base->alias);
    g_free(base->gitdir);
    g_free(base->workspace);
    g_free(base);
}

GPtrArray *base_layers(const struct base *base)
{
    return base->layers;
}

const char *base_workspace(const struct base *base)
{
    return base->workspace;
}

const char *base_gitdir(const struct base *base)
{
    return base->gitdir;
}

const char *const *base_extras(const struct base *base)
{
    return (const char *const *)base->extras->pdata;
}

bool base_commits(const struct base *base, const char *path)
{
    return ux_path_below(path, base->workspace) || ux_path_within_any(path, base_extras(base));
}

bool base_is_alias(const struct base *base, const char *path)
{
    return g_strcmp0(path, base->alias) == 0;
}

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

bool base_is_pinned(const struct base *base, const char *path)
{
    return leads_to(base->exposed, path) || leads_to(base->masked, path) ||
           leads_to(base->remote_paths, path) || layer_below(base->layers, path);
}

static bool is_masked(const struct base *base, const char *path, const struct attr *attr)
{
    return S_ISDIR(attr->mode) &&
           (store_is_named(ux_path_name(path)) || is_listed(base->masked, path));
}

static struct attr invented(const char *path, mode_t mode)
{
    return (struct attr){.ino = (uint32_t)g_str_hash(path) | 1U << 31,
                         .mode = mode,
                         .uid = geteuid(),
                         .gid = getegid(),
                         .nlink = S_ISDIR(mode) ? 2 : 1};
}

/* PATH is the top of a source of its own, which is read from the host whatever its parent is. */
static int cross(struct base *base, const char *path, bool masked, struct attr *attr,
                 struct source **source)
{
    struct source *known = g_hash_table_lookup(base->attached, path);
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
        *attr = invented(path, S_IFDIR | 0755);
        masked = true;
    } else if (r < 0) {
        *attr = (struct attr){0};
        return r == -ENOENT ? 0 : r;
    }
    masked = masked || is_masked(base, path, attr) ||
             (mount && g_strv_contains(pseudo_filesystems, mount->type));
    if (masked && !S_ISDIR(attr->mode))
        *attr = invented(path, S_IFSOCK); /* as dead as any socket that the view did not make */
    if (known && known->masked == masked) {
        *source = known;
        return 0;
    }
    return attach(base, path, masked ? NULL : path, source);
}

/* A remote filesystem has to be asked; attr_read() takes what the kernel remembers. */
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
        *attr = invented(path, S_IFLNK | 0777);
        attr->size = strlen(base->workspace);
        return 0;
    }
    if (is_listed(base->extras, path))
        return cross(base, path, false, attr, source);
    if (parent->masked) {
        *attr = (struct attr){0};
        if (!leads_to(base->exposed, path))
            return 0;
        return cross(base, path, !is_listed(base->exposed, path), attr, source);
    }

    int r = attr_read(directory, ux_path_name(path), attr, &place);
    /* git's lock is on the workspace's file, not the view's. A snapshot would keep it forever. */
    if (r == -ENOENT || (!base->git_locks && git_is_lock(path, base->gitdir))) {
        *attr = (struct attr){0};
        return 0;
    }
    if (r == -EACCES && g_hash_table_contains(base->mounts, path))
        return cross(base, path, false, attr, source);
    TRY(r);
    bool elsewhere = place.mount != parent->place.mount ||
                     (S_ISDIR(attr->mode) && place.device != parent->place.device);
    if (parent->frozen)
        elsewhere = attr->ino == SUBVOLUME_STUB_INODE || g_hash_table_contains(base->mounts, path);
    if (elsewhere || is_masked(base, path, attr))
        return cross(base, path, false, attr, source);
    return parent->remote ? revalidate(directory, ux_path_name(path), attr) : 0;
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

/* The way to a layer comes from there too, where the host does not have it. */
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

void base_forget(struct base *base)
{
    shortcut_clear(&base->shortcut);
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
    return 0;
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

/* Adds the names in DIRECTORY that lead to PATHS. */
static void list_ways(const char *directory, GPtrArray *paths, GPtrArray *names)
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

int base_list(struct base *base, const struct source *source, const char *path, GPtrArray **ret)
{
    if (source->attached)
        return attached_list(source, path, ret);
    if (source->tree)
        return source->tree->list(source->tree, path, ret);
    if (source->masked) {
        *ret = g_ptr_array_new_with_free_func(g_free);
        list_ways(path, base->exposed, *ret);
    } else {
        AUTO_FD directory = TRY(base_open_directory(base, source, path));
        TRY(file_list(directory, ret));
    }
    if (source->is_upper && layer_containing(base->layers, path))
        layer_list_lower(layer_containing(base->layers, path), path, *ret);
    list_ways(path, base->layer_paths, *ret);
    list_ways(path, base->remote_paths, *ret);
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
    AUTO_FD link = TRY(source_open(source, path, O_PATH));
    return file_read_link(link, "", ret);
}

int source_read_xattrs(const struct source *source, const char *path, GBytes **ret)
{
    if (source->tree)
        return source->tree->read_xattrs(source->tree, path, ret);
    AUTO_FD fd = source_open(source, path, O_PATH);

    if (fd != -ENOENT)
        return xattrs_read(TRY(fd), ret);
    *ret = NULL;
    return 0;
}
