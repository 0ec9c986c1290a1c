/* Opening a base, and adding its sources. find.c looks paths up in it. */
#include <fcntl.h>
#include <string.h>

#include "source/internal.h"
#include "store/store.h"
#include "sys/mounts.h"

static const char *const remote_filesystems[] = {"fuse", "nfs",      "cifs", "smb",
                                                 "9p",   "virtiofs", "ceph", "afs"};

static void source_free(struct source *source)
{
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

static int new_source(struct base *base, const char *path, const char *location,
                      struct source **ret)
{
    const struct mount *mount = mounts_containing(base->mounts, path);
    struct source made = {
        .fd = -1,
        .number = base->sources->len,
        .in_workspace = base_commits(base, path),
        .preserved = location && base_commits(base, path) ? base->preserved : -1,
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

int base_add_source(struct base *base, const char *path, const char *location, struct source **ret)
{
    TRY(new_source(base, path, location, ret));
    g_hash_table_replace(base->tops, (*ret)->path, *ret);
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
        TRY_AS(new_source(base, layer->top, layer->root, &layer->upper), "cannot open %s",
               layer->root);
    layer->upper->is_upper = true;
    /* Other runs change these layers, and inotify may be watching no parent of their files. */
    layer->upper->remote = layer->kind == LAYER_LIVE || layer->kind == LAYER_SHARED;
    if (layer->kind == LAYER_MERGED && g_file_test(layer->path, G_FILE_TEST_IS_DIR))
        new_source(base, above, above, &layer->lower);
    return 0;
}

static GPtrArray *copy_paths(const char *const *paths)
{
    GPtrArray *copy = ux_list_new();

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
    base->preserved =
        options->preserved ? open(options->preserved, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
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
    base->sources = ux_list_of(source_free);
    base->remotes = g_ptr_array_new();
    base->remote_paths = g_ptr_array_new();
    base->tops = g_hash_table_new(g_str_hash, g_str_equal);
    base->directories = ux_table_new(NULL);
    TRY(mounts_read(&base->mounts));

    TRY_AS(base_add_source(base, base->workspace, location, &base->workspace_source),
           "cannot open %s", location);
    base->workspace_source->frozen = options->snapshot != NULL;
    if (options->snapshot)
        base->workspace_source->preserved = -1;
    base->host = base->workspace_source;
    EACH (struct base_layer, layer, base->layers)
        TRY(attach_layer(base, layer));
    if (strcmp(base->workspace, "/") != 0)
        TRY_AS(base_add_source(base, "/", "/", &base->host), "cannot open /");
    *ret = g_steal_pointer(&base);
    return 0;
}

/* Nodes of a view may still point to the source that a remote had before a renewal. */
static struct source *source_for_remote(struct base *base, const char *path)
{
    EACH (struct source, source, base->sources)
        if (source->attached && strcmp(source->path, path) == 0) {
            remote_free(source->attached);
            return source;
        }

    struct source *source =
        NEW(source, .path = g_strdup(path), .fd = -1, .preserved = -1, .number = base->sources->len,
            .in_workspace = true, .frozen = true, .remote = true);
    g_ptr_array_add(base->sources, source);
    return source;
}

void base_attach(struct base *base, GVariant *table, const char *store, const char *pins)
{
    EACH_ELEMENT (spec, table) {
        g_autofree char *path = ux_path_join(base->workspace, spec_text(spec, "path"));
        struct source *source = source_for_remote(base, path);

        source->attached = remote_new(spec, store, pins);
        g_ptr_array_add(base->remotes, source);
        g_ptr_array_add(base->remote_paths, source->path);
    }
    g_hash_table_remove_all(base->directories);
}

bool base_needs_renewal(const struct base *base, const struct base_renewal *renewal)
{
    const struct source *source = base->workspace_source;
    struct place place;

    return source->frozen || base->preserved >= 0 || base->remotes->len > 0 || renewal->snapshot ||
           renewal->preserved || renewal->table ||
           attr_read(AT_FDCWD, base->workspace, &(struct attr){0}, &place) < 0 ||
           !place_equal(place, source->place);
}

int base_renew(struct base *base, const struct base_renewal *renewal)
{
    const char *location = renewal->snapshot ?: base->workspace;
    AUTO_FD fd = TRY(SYS(open(location, O_PATH | O_NOFOLLOW | O_CLOEXEC)));
    struct source *top = base->workspace_source;

    TRY(attr_read(fd, "", &(struct attr){0}, &top->place));
    fd_close(&top->fd);
    top->fd = fd_take(&fd);
    top->frozen = renewal->snapshot != NULL;
    ux_replace(&top->location, g_strdup(location));

    fd_close(&base->preserved);
    if (renewal->preserved)
        base->preserved = open(renewal->preserved, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    EACH (struct source, source, base->sources)
        source->preserved =
            source->in_workspace && source->location && !source->frozen ? base->preserved : -1;

    base_forget(base);
    g_ptr_array_set_size(base->remotes, 0);
    g_ptr_array_set_size(base->remote_paths, 0);
    base_attach(base, renewal->table, renewal->store, renewal->pins);
    return 0;
}

void base_show_tree(struct base *base, struct source_tree *tree)
{
    struct source *source = base->workspace_source;

    g_clear_pointer(&source->location, g_free);
    source->tree = tree;
    source->frozen = true;
}

void base_expose(struct base *base, const char *path)
{
    g_ptr_array_add(base->exposed, g_strdup(path));
    g_hash_table_remove_all(base->directories);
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
    fd_close(&base->preserved);
    g_clear_pointer(&base->mounts, g_hash_table_unref);
    g_hash_table_unref(base->directories);
    g_hash_table_unref(base->tops);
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

int base_add_layer(struct base *base, struct base_layer *layer)
{
    g_ptr_array_add(base->layers, layer);

    const int r = attach_layer(base, layer);
    if (r < 0) {
        g_ptr_array_remove(base->layer_paths, layer->path);
        g_ptr_array_remove(base->layers, layer);
    }
    return r;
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
    return UX_STRV(base->extras);
}

bool base_commits(const struct base *base, const char *path)
{
    return ux_path_below(path, base->workspace) || ux_path_within_any(path, base_extras(base));
}

bool base_is_alias(const struct base *base, const char *path)
{
    return g_strcmp0(path, base->alias) == 0;
}

void base_forget(struct base *base)
{
    shortcut_clear(&base->shortcut);
}
