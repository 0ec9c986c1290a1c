#include "revision/scan.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "diff/derived.h"
#include "git/format/layout.h"
#include "sys/files.h"
#include "sys/xattrs.h"

/*
 * A walk has one descriptor open however deep it is: it closes a directory before entering another.
 */
struct walk {
    struct scan *scan;

    /* If there is no base, the directory that paths are relative to. */
    int top;

    /* If there is no base, the path in the store that replaces the first name of each path. */
    const char *stored_path;
};

/* An entry that was found, and has yet to be entered if it is a directory. */
struct found {
    struct tree_entry *entry;
    struct source *source;

    /* The directory was moved or removed between being found and being entered. */
    bool has_vanished;
};

static void found_clear(void *found)
{
    tree_entry_unref(((struct found *)found)->entry);
}

/* The `volume` of the entries that are on SOURCE. */
static uint32_t scan_volume(struct base *base, const struct source *source)
{
    if (source->number == 0 || source->place.device == base_device(base, NULL))
        return 0;
    return g_str_hash(ux_path_below(source->path, base_workspace(base)) ?: source->path) | 1;
}

/* Reads a link's target, and the xattrs. An entry whose xattrs may not be read gets none. */
static int read_details(int directory, const char *name, struct tree_entry *entry)
{
    g_autofree char *path = ux_path_join(file_fd_path(directory).text, name);
    g_autoptr(GBytes) target = NULL;

    if (S_ISLNK(entry->attr.mode)) {
        TRY(file_read_link(directory, name, &target));
        entry->text = g_strndup(g_bytes_get_data(target, NULL), g_bytes_get_size(target));
    }
    if (llistxattr(path, NULL, 0) <= 0)
        return 0;
    AUTO_FD fd = TRY(ux_path_open(directory, name, O_PATH));
    const int r = xattrs_read(fd, &entry->xattrs);

    return r == -EACCES ? 0 : r;
}

/* A commit's workdir is temporary, and a restore must never bring back a lock file of git's. */
static bool is_ignored(struct base *base, const char *path)
{
    return g_str_has_prefix(ux_path_name(path), ".uxfs-commit-") ||
           git_is_lock(path, base_gitdir(base));
}

int scan_describe(struct base *base, const struct source *source, int directory, const char *path,
                  const struct attr *attr, struct tree_entry **ret)
{
    if (!attr->mode || is_ignored(base, path))
        return 0;
    OWNED(tree_entry) entry = tree_entry_new(attr, scan_volume(base, source));

    if (!source->masked && directory >= 0)
        TRY(read_details(directory, ux_path_name(path), entry));
    *ret = g_steal_pointer(&entry);
    return 0;
}

bool scan_is_rebuildable(const char *workspace, const char *path)
{
    return strcmp(path, workspace) != 0 &&
           (derived_is_build_directory(path) || derived_is_cache(path) ||
            (git_is_in_repository(path) && g_str_has_suffix(path, "/objects")));
}

static char *name_in_store(const struct walk *walk, const char *path)
{
    return g_strconcat(walk->stored_path, strchrnul(path, '/'), NULL);
}

static bool may_reuse(const struct walk *walk, const struct tree_entry *now,
                      const struct tree_entry *model)
{
    return model && !S_ISDIR(now->attr.mode) && tree_entry_is_unwritten(now, model) &&
           now->attr.nlink == model->attr.nlink &&
           (!walk->scan->wants_packed || tree_entry_is_packed(model));
}

static void mark_changed(struct attr *attr)
{
    attr->ctime = attr->mtime = attr_now();
}

/*
 * An empty file may be in the middle of a truncation, and still show its old times. Any other file
 * is checked when its contents are read, but an empty one is never read.
 */
static void await_truncation(const struct source *source, const char *path, struct attr *attr)
{
    struct attr now;
    AUTO_FD fd = source_open_file(source, path, &now);

    if (fd == -ESTALE || (fd >= 0 && attr_read_settled(fd, &now) == 0 &&
                          (!attr_same_inode(&now, attr) || now.ctime != attr->ctime)))
        mark_changed(attr);
}

/* Makes the entry for PATH, in the open DIRECTORY. *RET starts out as a copy of the parent's. */
static int look(const struct walk *walk, int directory, const char *path, struct tree_entry *model,
                struct found *ret)
{
    struct base *base = walk->scan->base;
    const char *name = ux_path_name(path);
    uint32_t volume = ret->entry->volume;
    struct source *parent = ret->source;
    struct attr attr;

    ret->entry = NULL;
    TRY(base ? base_lookup(base, parent, directory, path, &attr, &ret->source)
             : attr_find(directory, name, &attr));
    if (!attr.mode || (base && is_ignored(base, path)))
        return 0;
    if (ret->source != parent)
        volume = scan_volume(base, ret->source);
    OWNED(tree_entry) entry = tree_entry_new(&attr, volume);

    if (may_reuse(walk, entry, model)) {
        ret->entry = tree_entry_ref(model);
        return 0;
    }
    if (ret->source && !ret->source->masked && S_ISREG(attr.mode) && attr.size == 0)
        await_truncation(ret->source, path, &entry->attr);
    if (!ret->source || !ret->source->masked)
        TRY(read_details(directory, name, entry));
    if (walk->stored_path && entry->storage == STORAGE_UNSAVED) {
        entry->text = name_in_store(walk, path);
        entry->storage = STORAGE_FILE;
        entry->place = attr.mtime;
    }
    if (walk->scan->wants_packed)
        tree_entry_follow(entry, model);
    ret->entry = tree_entry_inherit(entry, walk->scan->wants_packed ? NULL : model);
    return 0;
}

static bool is_gone(int r)
{
    return r == -ENOENT || r == -ENOTDIR || r == -ELOOP;
}

static bool is_out_of_reach(int r)
{
    return is_gone(r) || r == -EACCES || r == -EXDEV || r == -ENAMETOOLONG || r == -EINVAL;
}

static int list(int directory, const struct tree_entry *guide, GPtrArray *names)
{
    g_autoptr(GPtrArray) listing = NULL;

    if (guide) {
        EACH_CHILD (name, child, guide)
            g_ptr_array_add(names, g_strdup(name));
        return 0;
    }
    TRY(file_list(directory, &listing));
    EACH (const struct listed, listed, listing)
        g_ptr_array_add(names, g_strdup(listed->name));
    return 0;
}

/*
 * A directory's times say whether its listing is out of date, so they are read after the listing.
 */
static int look_again(int fd, struct found *directory)
{
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    directory->has_vanished = !attr_same_inode(&now, &directory->entry->attr);
    directory->entry->attr = now;
    if (directory->has_vanished)
        mark_changed(&directory->entry->attr);
    return 0;
}

/* Lists the directory PATH into NAMES, and adds an element to FOUND for each name. */
static int look_in(const struct walk *walk, const char *path, struct found *parent,
                   struct tree_entry *model, GPtrArray *names, GArray *found)
{
    AUTO_FD directory =
        TRY(parent->source ? base_open_directory(walk->scan->base, parent->source, path)
                           : file_open_on_mount(walk->top, path, O_PATH | O_DIRECTORY));

    TRY(list(directory, parent->entry->is_partial ? model : NULL, names));
    walk->scan->count += names->len;
    EACH (const char, name, names) {
        g_autofree char *below = ux_path_join(path, name);
        struct found each = *parent;
        const int r = look(walk, directory, below, tree_entry_child(model, name), &each);

        TRY(r == -ENOENT ? 0 : r);
        g_array_append_val(found, each);
    }
    return parent->source && !parent->entry->is_partial ? look_again(directory, parent) : 0;
}

static bool has_children_of(const struct tree_entry *directory, const struct tree_entry *model)
{
    if (g_tree_nnodes(directory->children) != g_tree_nnodes(model->children))
        return false;
    EACH_CHILD (name, child, directory) {
        const struct tree_entry *other = tree_entry_child(model, name);

        if (child != other && (tree_entry_exists(child) || !other || tree_entry_exists(other)))
            return false;
    }
    return true;
}

/* Sharing the model's directory means that a scan needs memory only for what has changed. */
static void share(struct found *directory, struct tree_entry *model, bool was_loaded)
{
    const struct tree_entry *entry = directory->entry;

    if (!model || model->is_unsure || model->is_partial != entry->is_partial ||
        !tree_entry_is_unwritten(entry, model) || entry->attr.mtime != model->attr.mtime ||
        !has_children_of(entry, model))
        return;
    tree_entry_unref(directory->entry);
    directory->entry = tree_entry_ref(model);
    if (!was_loaded)
        g_clear_pointer(&model->children, g_tree_unref);
}

static int enter(const struct walk *walk, const char *path, struct found *directory,
                 struct tree_entry *model, bool is_mount);

static int enter_each(const struct walk *walk, const char *path, const struct found *directory,
                      struct tree_entry *model, GPtrArray *names, GArray *found)
{
    for (unsigned i = 0; i < found->len; i++) {
        struct found *each = &g_array_index(found, struct found, i);
        const char *name = names->pdata[i];

        if (tree_entry_is_directory(each->entry)) {
            g_autofree char *below = ux_path_join(path, name);

            TRY(enter(walk, below, each, tree_entry_child(model, name),
                      each->source != directory->source));
        }
        if (each->has_vanished)
            mark_changed(&directory->entry->attr);
        if (each->has_vanished && each->entry->is_partial)
            g_clear_pointer(&each->entry, tree_entry_unref);
        tree_entry_set_child(directory->entry, name,
                             g_steal_pointer(&each->entry) ?: tree_entry_new_absent());
    }
    return 0;
}

/* IS_MOUNT says that the directory is the top of a mount. A damaged model is ignored. */
static int enter(const struct walk *walk, const char *path, struct found *directory,
                 struct tree_entry *model, bool is_mount)
{
    g_autoptr(GPtrArray) names = ux_list_new();
    g_autoptr(GArray) found = ux_array_of(struct found);
    struct tree_entry *entry = directory->entry;
    const bool was_loaded = model && model->children;

    if (!tree_entry_is_directory(model) || model->storage == STORAGE_UNKNOWN ||
        tree_entry_load(walk->scan->packs, model) < 0)
        model = NULL;
    const bool is_guided = walk->scan->is_guided && model && model->is_partial;

    entry->is_partial = is_mount || is_guided;
    if (is_mount && !is_guided)
        return 0;
    g_array_set_clear_func(found, found_clear);
    ux_progress("looking at the workspace: %" G_GUINT64_FORMAT " entries", walk->scan->count);
    const int r = look_in(walk, path, directory, model, names, found);

    if (is_out_of_reach(r)) {
        directory->has_vanished = directory->source && !entry->is_partial && is_gone(r);
        entry->is_partial = true;
        entry->text = walk->stored_path ? name_in_store(walk, path) : NULL;
        return 0;
    }
    TRY_AS(r, "cannot list %s", path);
    TRY(enter_each(walk, path, directory, model, names, found));
    share(directory, model, was_loaded);
    return 0;
}

static int look_up(struct base *base, const char *path, struct found *ret)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct attr attr;

    TRY(base_find(base, path, &attr, &ret->source));
    if (!attr.mode)
        return 0;
    ret->entry = tree_entry_new(&attr, scan_volume(base, ret->source));
    if (strcmp(path, ret->source->path) == 0) {
        const int r = source_read_xattrs(ret->source, path, &ret->entry->xattrs);

        return r == -EACCES ? 0 : r;
    }
    AUTO_FD directory = base_open_directory(base, ret->source, above);
    const int r =
        directory < 0 ? directory : read_details(directory, ux_path_name(path), ret->entry);

    return r == -ENOENT ? 0 : r;
}

static int scan_from(struct scan *scan, const char *path, bool is_deep, struct tree_entry *model,
                     struct tree_entry **ret)
{
    AUTO(found_clear) struct found found = {0};

    TRY_AS(look_up(scan->base, path, &found), "cannot read %s", path);
    if (tree_entry_is_directory(found.entry) && is_deep)
        TRY(enter(&(struct walk){scan}, path, &found, model, false));
    else if (tree_entry_is_directory(found.entry))
        found.entry->is_partial = true;
    *ret = g_steal_pointer(&found.entry);
    return 0;
}

int scan_path(struct base *base, const char *path, bool is_deep, struct tree_entry **ret)
{
    return scan_from(&(struct scan){base}, path, is_deep, NULL, ret);
}

int scan_workspace(struct scan *scan, struct tree_entry *model, struct tree_entry **ret)
{
    OWNED(tree_entry) top = tree_entry_new_top();
    struct tree_entry *part;

    if (tree_entry_load(scan->packs, model) < 0)
        model = NULL;
    if (!scan->is_guided || !model || tree_entry_child(model, TREE_WORKSPACE)) {
        TRY(scan_from(scan, base_workspace(scan->base), true,
                      tree_entry_child(model, TREE_WORKSPACE), &part));
        tree_entry_set_child(top, TREE_WORKSPACE, part);
    }
    if (scan->is_guided && tree_entry_child(model, TREE_HOST)) {
        TRY(scan_from(scan, "/", true, tree_entry_child(model, TREE_HOST), &part));
        tree_entry_set_child(top, TREE_HOST, part);
    }
    *ret = g_steal_pointer(&top);
    return 0;
}

int scan_displaced(int directory, const char *name, const char *stored_path, uint32_t volume,
                   struct tree_entry **ret)
{
    const struct walk walk = {&(struct scan){0}, directory, stored_path};
    AUTO(found_clear) struct found found = {&(struct tree_entry){.volume = volume}};

    TRY_AS(look(&walk, directory, name, NULL, &found), "cannot read %s", stored_path);
    if (tree_entry_is_directory(found.entry))
        TRY(enter(&walk, name, &found, NULL, false));
    *ret = g_steal_pointer(&found.entry);
    return 0;
}
