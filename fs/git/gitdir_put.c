/* Puts a git directory's new rows into the image, against the workspace as it is now. */
#include <string.h>

#include "git/gitdir.h"
#include "tree/editor.h"
#include "ux/error.h"

/* The attributes that git would give to a new entry in DIRECTORY. */
static struct attr attr_within(const struct image_node *directory, uint32_t mode)
{
    const struct attr *above = &directory->attr;
    const int64_t now = attr_now();

    return (struct attr){
        .atime = now,
        .mtime = now,
        .ctime = now,
        .btime = now,
        .mode = mode & (above->mode | S_IFMT),
        .uid = geteuid() == 0 ? above->uid : geteuid(),
        .gid = geteuid() == 0 || above->mode & S_ISGID ? above->gid : getegid(),
        .nlink = 1,
    };
}

static int add_row(struct gitdir *dir, struct image_node *parent, const char *name,
                   struct image_node *node)
{
    struct baseline now = {0};

    if (parent->staged.origin)
        TRY(gitdir_stat(dir, name, &now.attr));
    struct image_name *row = image_add_name(dir->image, parent, ux_path_name(name), node, &now);

    row->is_settled = true;
    row->forced = !image_is_in_place(row);
    parent->attr.mtime = attr_now();
    g_ptr_array_add(dir->placed, row);
    return 0;
}

static int reach_parent(struct gitdir *dir, const char *name, struct image_node **ret);

/* Gives the node for the directory NAME, and adds rows for it and its parents if need be. */
static int reach(struct gitdir *dir, const char *name, struct image_node **ret)
{
    g_autofree char *path = ux_path_join(dir->path, name);
    struct image_node *parent;
    struct attr now = {0};

    TRY(reach_parent(dir, name, &parent));
    const struct image_name *row = g_tree_lookup(parent->names, ux_path_name(name));

    *ret = row ? row->node : NULL;
    if (*ret && (*ret)->names)
        return 0;
    if (parent->staged.origin)
        TRY(gitdir_stat(dir, name, &now));
    if (S_ISLNK(now.mode))
        return ux_remedy(ux_refuse(-ELOOP, "%s is a link, and a commit follows none", path),
                         "make it a directory");
    if (S_ISDIR(now.mode)) {
        *ret = image_add_base_node(dir->image, path, &now);
    } else {
        now = attr_within(parent, S_IFDIR | ALLPERMS);
        *ret = image_add_node(dir->image, 0, &now, &(struct staged){.content = CONTENT_INLINE});
    }
    (*ret)->is_touched = true;
    return add_row(dir, parent, name, *ret);
}

static int reach_parent(struct gitdir *dir, const char *name, struct image_node **ret)
{
    g_autofree char *above = g_path_get_dirname(name);

    *ret = dir->node;
    if (strchr(name, '/'))
        return reach(dir, above, ret);
    for (struct image_node *node = *ret; node && !node->id && !node->is_touched;
         node = node->placed ? node->placed->parent : NULL)
        node->is_touched = true;
    return 0;
}

int gitdir_put(struct gitdir *dir, const char *name, struct image_node *node)
{
    struct image_node *parent;

    TRY(reach_parent(dir, name, &parent));
    return add_row(dir, parent, name, node);
}

int gitdir_write(struct gitdir *dir, const char *name, GBytes *bytes, int64_t mtime)
{
    const struct gitfile *file = g_tree_lookup(dir->changed, name);
    const struct image_node *own =
        file && file->node && S_ISREG(file->node->attr.mode) ? file->node : NULL;
    struct image_node *parent;
    struct attr old;

    TRY(reach_parent(dir, name, &parent));
    TRY(gitdir_stat(dir, name, &old));
    /* Callers test the same cached gitdir_stat() first, so no race can make this false. */
    g_assert((git_part_of(name) != GIT_PART_OBJECTS || !old.mode) && "G1: no object is replaced");

    struct attr attr =
        attr_within(parent, S_IFREG | (git_part_of(name) == GIT_PART_OBJECTS ? 0444 : 0666));
    attr.mode = own ? own->attr.mode : S_ISREG(old.mode) ? old.mode : attr.mode;
    attr.size = g_bytes_get_size(bytes);
    attr.mtime = mtime ?: attr.mtime;

    struct image_node *node =
        image_add_node(dir->image, 0, &attr, &(struct staged){.changed = MTIME_CHOSEN});
    image_set_bytes(node, g_bytes_ref(bytes), own ? own->staged.xattrs : NULL);
    return add_row(dir, parent, name, node);
}

int gitdir_remove(struct gitdir *dir, const char *name)
{
    struct attr now;

    TRY(gitdir_stat(dir, name, &now));
    return now.mode && !S_ISDIR(now.mode) ? gitdir_put(dir, name, NULL) : 0;
}

static int apply_metadata(struct gitdir *dir, const struct gitfile *file)
{
    g_autofree char *path = ux_path_join(dir->path, file->name);
    const struct image_name *row = image_name_at(dir->image, path);
    struct image_node *node = row ? row->node : NULL;
    struct attr now;

    TRY(gitdir_stat(dir, file->name, &now));
    if (!attr_same_type(&now, &file->node->attr) || (row && !node))
        return 0;
    if (!node) {
        node = image_add_base_node(dir->image, path, &now);
        node->is_touched = true;
        TRY(gitdir_put(dir, file->name, node));
    }
    editor_set(node, &file->node->attr, file->node->staged.changed & GITDIR_METADATA,
               file->node->staged.xattrs);
    return 0;
}

int gitdir_apply_metadata(struct gitdir *dir)
{
    EACH (const struct gitfile, file, dir->metadata)
        TRY(apply_metadata(dir, file));
    return 0;
}
