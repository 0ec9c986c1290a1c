#include "git/gitdir.h"

#include <fcntl.h>
#include <string.h>

#include "git/format/fingerprint.h"
#include "git/index.h"
#include "ux/error.h"

static struct gitfile *gitfile_new(const char *name, const struct image_name *row)
{
    struct gitfile *file = g_malloc(sizeof *file + strlen(name) + 1);

    *file = (struct gitfile){row->node && !row->node->names ? row->node : NULL, row->replaced};
    memcpy(file->name, name, strlen(name) + 1);
    return file;
}

/* The directory that the base has under ROW, if the transaction has moved or deleted it. */
static struct image_node *displaced_by(const struct gitdir *dir, const struct image_name *row)
{
    g_autofree char *origin = S_ISDIR(row->replaced.attr.mode) ? image_name_origin(row) : NULL;
    struct image_node *old = origin ? g_hash_table_lookup(dir->image->origins, origin) : NULL;

    return old && old->names && old != row->node ? old : NULL;
}

/* Notes a change to a file's mode, owner or xattrs, unless the file was also rewritten. */
static void note_metadata(struct gitdir *dir, const char *name, const struct image_name *row)
{
    const unsigned changed = row->node->staged.changed;

    if (!(changed & GITDIR_METADATA) ||
        (changed & ATTR_MTIME && !image_has_base_content(row->node)))
        return;
    struct gitfile *file = gitfile_new(name, row);

    file->node = row->node;
    g_ptr_array_add(dir->metadata, file);
}

/* Notes in DIR what ROW, and each row below it, changes. */
static void gather(struct gitdir *dir, const char *name, const struct image_name *row);

static void gather_entries(struct gitdir *dir, const char *name, const struct image_node *directory)
{
    EACH_IN_TREE (struct image_name, row, directory->names) {
        g_autofree char *below = g_build_filename(name, row->name, NULL);
        gather(dir, below, row);
    }
}

static void gather(struct gitdir *dir, const char *name, const struct image_name *row)
{
    const struct image_node *node = row->node, *old = displaced_by(dir, row);
    const bool is_in_place = image_is_in_place(row);

    if (is_in_place)
        note_metadata(dir, name, row);
    else
        g_hash_table_add(dir->opaque, g_strdup(name));
    dir->is_dismantled |=
        (old && old->placed) || (node && node->names && node->staged.origin && !is_in_place);
    if (old)
        gather_entries(dir, name, old);
    if (node && node->names)
        gather_entries(dir, name, node);
    if (node && is_in_place ? image_has_base_content(node)
                            : (!node || node->names) && !S_ISREG(row->replaced.attr.mode))
        return;

    /*
     * If the file's directory was deleted and made again, an earlier row says what the file
     * replaced.
     */
    const struct gitfile *earlier = g_tree_lookup(dir->changed, name);
    struct gitfile *file = gitfile_new(name, row);

    file->replaced = earlier ? earlier->replaced : file->replaced;
    g_tree_replace(dir->changed, file->name, file);
}

/* Whether the directory NAME has both ordinary files and files that are merged by git's rules. */
static bool contains_parts(const char *name)
{
    return strcmp(name, "info") == 0 || strcmp(name, "worktrees") == 0 ||
           (g_str_has_prefix(name, "worktrees/") && !git_checkout_length(name));
}

static void find_parts(struct gitdir *dir, const char *above, const struct image_node *directory)
{
    EACH_IN_TREE (struct image_name, row, directory->names) {
        g_autofree char *name = g_build_filename(above, row->name, NULL);
        const enum git_part part = git_part_of(name);

        if (part != GIT_PART_OTHER && part != GIT_PART_OPERATION) {
            gather(dir, name, row);
            g_ptr_array_add(dir->taken, row);
        } else if (contains_parts(name) && image_is_in_place(row) && row->node->names) {
            find_parts(dir, name, row->node);
        }
    }
}

struct gitdir *gitdir_new(struct image *image, struct image_node *node)
{
    struct gitdir *dir = g_new(struct gitdir, 1);

    *dir = (struct gitdir){
        .image = image,
        .node = node,
        .path = g_strdup(node->staged.origin),
        .changed = g_tree_new_full(ux_compare_keys, NULL, NULL, g_free),
        .metadata = ux_list_new(),
        .opaque = ux_table_new(NULL),
        .seen = ux_table_new(g_free),
        .taken = g_ptr_array_new(),
        .placed = g_ptr_array_new(),
    };
    find_parts(dir, "", node);

    const struct gitfile *head = g_tree_lookup(dir->changed, "HEAD");
    dir->is_dismantled |= head && !head->node;
    return dir;
}

void gitdir_free(struct gitdir *dir)
{
    g_free(dir->path);
    g_tree_unref(dir->changed);
    g_ptr_array_unref(dir->metadata);
    g_hash_table_unref(dir->opaque);
    g_hash_table_unref(dir->seen);
    g_ptr_array_unref(dir->taken);
    g_ptr_array_unref(dir->placed);
    g_free(dir);
}

void gitdir_take_row(struct gitdir *dir, struct image_name *row)
{
    struct image_node *both[] = {displaced_by(dir, row), row->node};

    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        struct image_node *node = both[i];

        if (node)
            node->was_moved = false;
        if (!node || !node->names)
            continue;
        while (g_tree_nnodes(node->names) > 0)
            gitdir_take_row(dir, g_tree_node_value(g_tree_node_first(node->names)));
        if (node->staged.origin)
            g_hash_table_remove(dir->image->origins, node->staged.origin);
    }
    if (g_tree_lookup(row->parent->names, row->name) == row)
        g_tree_remove(row->parent->names, row->name);
}

void gitdir_take(struct gitdir *dir)
{
    EACH (struct image_name, row, dir->taken)
        gitdir_take_row(dir, row);
}

void gitdir_forget_changes(struct gitdir *dir)
{
    g_tree_remove_all(dir->changed);
    g_hash_table_remove_all(dir->opaque);
}

int gitdir_begin(struct gitdir *dir, struct base *live)
{
    struct attr now;

    EACH (struct image_name, row, dir->placed)
        gitdir_take_row(dir, row);
    g_ptr_array_set_size(dir->placed, 0);
    g_hash_table_remove_all(dir->seen);
    dir->live = live;
    TRY_AS(base_find(live, dir->path, &now, NULL), "cannot read %s", dir->path);

    /*
     * If the git directory has been replaced by a copy, accept the copy. The merge checks
     * everything that it needs from the directory.
     */
    struct image_name *row = dir->node->placed;
    if (S_ISDIR(now.mode) && !attr_same_inode(&now, &dir->node->staged.base) && row &&
        image_is_in_place(row))
        row->replaced.attr = dir->node->staged.base = now;
    return 0;
}

static int load(struct content *content, GBytes **ret)
{
    if (content->size > INDEX_LARGEST)
        return ux_refuse(-EFBIG, "a file in a git directory is larger than the limit of %d MiB",
                         INDEX_LARGEST >> 20);
    TRY(content_load(content));
    *ret = g_bytes_ref(content->bytes);
    return 0;
}

GBytes *gitdir_read_version(const struct image *image, const struct version *version)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    GBytes *bytes = NULL;

    if (S_ISREG(version->attr.mode) &&
        content_open(image, version->node, image->base, version->origin, &content) == 0)
        load(&content, &bytes);
    return bytes;
}

GBytes *gitdir_read_path(const struct image *image, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    AUTO(tree_version_clear) struct version version = tree_find(image, path);

    return gitdir_read_version(image, &version);
}

/* *ATTR gets the attributes of the file that was opened, even if PATH is replaced meanwhile. */
static int read_from(struct base *base, const char *path, struct attr *attr, GBytes **ret)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct source *source;

    *ret = NULL;
    TRY_AS(base_find(base, path, attr, &source), "cannot read %s", path);
    if (!S_ISREG(attr->mode))
        return 0;
    content.fd = source_open_file(source, path, attr);
    if (content.fd == -ENOENT || content.fd == -ESTALE) {
        *attr = (struct attr){0};
        return 0;
    }
    TRY_AS(content.fd, "cannot read %s", path);
    content.size = attr->size;
    return load(&content, ret);
}

/* Only the first attributes are stored, so that any later change to the file stops the try. */
static void note_seen(struct gitdir *dir, const char *name, const struct attr *attr)
{
    if (!g_hash_table_contains(dir->seen, name))
        g_hash_table_insert(dir->seen, g_strdup(name), g_memdup2(attr, sizeof *attr));
}

void gitdir_note_absent(struct gitdir *dir, const char *name)
{
    g_autofree char *path = ux_path_join(dir->path, name);
    struct attr now;

    /* git leaves empty directories behind, and a ref may take the place of one. */
    if (base_find(dir->live, path, &now, NULL) == 0 && !S_ISDIR(now.mode))
        note_seen(dir, name, &(struct attr){0});
}

int gitdir_stat(struct gitdir *dir, const char *name, struct attr *ret)
{
    const struct attr *seen = g_hash_table_lookup(dir->seen, name);
    g_autofree char *path = ux_path_join(dir->path, name);

    if (seen) {
        *ret = *seen;
        return 0;
    }
    TRY_AS(base_find(dir->live, path, ret, NULL), "cannot read %s", path);
    note_seen(dir, name, ret);
    return 0;
}

int gitdir_has(struct gitdir *dir, const char *name)
{
    struct attr now;

    TRY(gitdir_stat(dir, name, &now));
    return now.mode != 0;
}

static int read_node(const struct gitdir *dir, const struct image_node *node, GBytes **ret)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    *ret = NULL;
    if (!node)
        return 0;
    if (!S_ISREG(node->attr.mode)) {
        *ret = g_bytes_new(NULL, 0); /* an empty file is neither a valid ref nor an index */
        return 0;
    }
    TRY(content_open(dir->image, node, dir->image->base, node->staged.origin, &content));
    return load(&content, ret);
}

/* Reads the version of PATH that the transaction saw, from the stage or else from the base. */
static int read_replaced(const struct gitdir *dir, const char *path, const struct baseline *seen,
                         GBytes **ret)
{
    g_autoptr(GBytes) bytes = NULL;
    struct attr attr;

    *ret = S_ISREG(seen->attr.mode) && seen->attr.size == 0 ? g_bytes_new(NULL, 0) : NULL;
    if (*ret || !S_ISREG(seen->attr.mode))
        return 0;
    if (dir->image->stage && fingerprint_known(seen->content) &&
        stage_ancestor(dir->image->stage, seen->content, ret) == 0)
        return 0;
    TRY(read_from(dir->image->base, path, &attr, &bytes));
    if (!bytes || !attr_same_identity(&attr, &seen->attr))
        return -ENODATA;
    *ret = g_steal_pointer(&bytes);
    return 0;
}

/*
 * Whether the transaction cannot see the base's file NAME, since the file or a directory above it
 * was replaced or pinned.
 */
static bool is_hidden(const struct gitdir *dir, const char *name)
{
    g_autofree char *path = ux_path_join(dir->path, name);
    char *relative = path + strlen(path) - strlen(name);

    for (char *end = relative + strlen(name); end; end = strrchr(relative, '/')) {
        *end = '\0';
        if (g_hash_table_contains(dir->opaque, relative) ||
            g_hash_table_contains(dir->image->git_pins, path))
            return true;
    }
    return false;
}

int gitdir_read(struct gitdir *dir, enum git_side side, const char *name, GBytes **ret)
{
    g_autofree char *path = ux_path_join(dir->path, name);
    const struct gitfile *file = g_tree_lookup(dir->changed, name);
    const struct image_name *pin = g_hash_table_lookup(dir->image->git_pins, path);
    struct attr attr;

    if (side == SIDE_THEIRS) {
        TRY(read_from(dir->live, path, &attr, ret));
        note_seen(dir, name, &attr);
        return 0;
    }
    if (file)
        return side == SIDE_OURS ? read_node(dir, file->node, ret)
                                 : read_replaced(dir, path, &file->replaced, ret);
    if (pin || is_hidden(dir, name))
        return read_node(dir, pin ? pin->node : NULL, ret);
    return read_from(dir->image->base, path, &attr, ret);
}

const char *gitdir_find_stale(struct gitdir *dir)
{
    EACH_IN_TABLE (const char, name, const struct attr, seen, dir->seen) {
        const char *own = name + git_checkout_length(name);
        struct attr now;

        if (strcmp(own, "HEAD") != 0 && strcmp(own, "packed-refs") != 0)
            continue;
        g_autofree char *path = ux_path_join(dir->path, name);
        g_autofree char *destination = image_destination(dir->image, path);

        if (destination && attr_find(AT_FDCWD, destination, &now) == 0 &&
            !attr_same_identity(&now, seen))
            return name;
    }
    return NULL;
}

int gitdir_differs(struct gitdir *dir, enum git_side side, const char *name)
{
    g_autoptr(GBytes) base = NULL, other = NULL;

    if (gitdir_read(dir, SIDE_BASE, name, &base) < 0)
        return true;
    TRY(gitdir_read(dir, side, name, &other));
    if (base && other && git_part_of(name) == GIT_PART_INDEX)
        return !fingerprint_equal(git_index_fingerprint(base), git_index_fingerprint(other));
    return base && other ? !g_bytes_equal(base, other) : base != other;
}

uint32_t gitdir_mode(const struct image *image, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    AUTO(tree_version_clear) struct version found = tree_find(image, path);

    return found.attr.mode;
}
