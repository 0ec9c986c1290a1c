#include "diff/part.h"

#include <string.h>

#include "git/format/directory.h"
#include "git/format/layout.h"
#include "source/inodes.h"
#include "tree/job_tree.h"
#include "tree/sqlite.h"

struct cutter {
    struct image *image;
    GHashTable *paths;     /* the set of paths that commit, whether named or implied */
    GHashTable *ancestors; /* the set of those paths and of the directories above them */
    struct stage_batch *rest;
    GHashTable *gone; /* the ids of the nodes that commit, or that the part deletes */
    GPtrArray *left;  /* the names that do not commit */
    GHashTable *used; /* the subset of `paths` that have a change */
    bool has_rest;
    bool is_past;
};

/* The outermost of the cutter's `paths` that PATH is within, or NULL. */
static const char *path_containing(const struct cutter *cutter, const char *path)
{
    g_autofree char *above = g_strdup(path);
    const char *found = g_hash_table_lookup(cutter->paths, above);

    for (char *slash; above[1] && (slash = strrchr(above, '/'));) {
        slash[slash == above] = '\0';
        found = g_hash_table_lookup(cutter->paths, above) ?: found;
    }
    return found;
}

static void add_path(struct cutter *cutter, const char *path)
{
    g_hash_table_add(cutter->paths, (void *)path);
    for (char *way = g_strdup(path); g_hash_table_add(cutter->ancestors, way);)
        way = g_path_get_dirname(way);
}

static int refuse_split(const struct image *image, const char *first, const char *second)
{
    g_autofree char *a = ux_path_between(image->home, first),
                    *b = ux_path_between(image->home, second);

    return ux_remedy(ux_refuse(-EINVAL,
                               "%s and %s are one file, moved or linked, and must commit together",
                               a, b),
                     "name both, or neither");
}

/*
 * Checks that NODE's origin and all its names are in the part, or all in the rest. If they are in
 * the part, notes that NODE is gone from the rest.
 */
static int check_whole(struct cutter *cutter, const struct image_node *node)
{
    g_autofree char *first = node->staged.origin ? g_strdup(node->staged.origin)
                             : node->placed      ? image_name_path(cutter->image, node->placed)
                                                 : NULL;

    if (first && !ux_path_below(first, cutter->image->top))
        g_clear_pointer(&first, g_free); /* it came from the scratch, with its contents */
    for (const struct image_name *name = node->placed; name; name = name->alias) {
        g_autofree char *path = image_name_path(cutter->image, name);
        first = first ?: g_strdup(path);
        if (!path_containing(cutter, path) != !path_containing(cutter, first))
            return refuse_split(cutter->image, first, path);
    }
    if (node->id >= STAGE_FIRST_ID && first && path_containing(cutter, first))
        g_hash_table_add(cutter->gone, GSIZE_TO_POINTER(node->id));
    return 0;
}

/*
 * A new directory commits if anything in it does. For the rest it is then a directory of the base,
 * whose inode number image_load() fills in.
 */
static struct staged as_committed(const struct image_name *name, const char *path,
                                  struct stage_batch *rest)
{
    struct staged staged = {name->node->attr, .origin = (char *)path, .changed = CHANGED_ENTRIES};

    staged.base.ino = 0;
    staged.base.nlink = MIN(staged.base.nlink, 2);
    stage_put_name(rest, name->parent->id, name->name, name->node->id,
                   &(struct baseline){staged.base});
    return staged;
}

static int count_subdirectory(const struct image_name *name)
{
    return (name->node && name->node->names) - S_ISDIR(name->replaced.attr.mode);
}

static int cut(struct cutter *cutter, struct image_node *directory, const char *path,
               struct staged staged);

static int cut_name(struct cutter *cutter, struct image_name *name, const char *path,
                    struct staged *parent)
{
    const char *wanted = path_containing(cutter, path);
    struct image_node *node = name->node;

    if (!wanted && !g_hash_table_contains(cutter->ancestors, path)) {
        g_ptr_array_add(cutter->left, name);
        return 0;
    }
    parent->base.nlink += parent->base.nlink > 1 ? count_subdirectory(name) : 0;
    if (wanted)
        g_hash_table_add(cutter->used, (void *)wanted);
    if (wanted)
        return 0;
    if (node && node->names && image_is_in_place(name))
        return cut(cutter, node, path, node->staged);
    if (node && node->names && !node->staged.origin && !name->replaced.attr.mode)
        return cut(cutter, node, path, as_committed(name, path, cutter->rest));

    g_autofree char *shown = ux_path_between(cutter->image->home, path);
    return ux_remedy(
        ux_refuse(-EINVAL, "%s was moved, replaced or deleted, so no part of it can commit alone",
                  shown),
        "name all of it");
}

/* Splits DIRECTORY, which leads to the part. STAGED is what the rest is to record of it. */
static int cut(struct cutter *cutter, struct image_node *directory, const char *path,
               struct staged staged)
{
    const bool is_wanted = path_containing(cutter, path);

    EACH_IN_TREE (struct image_name, name, directory->names) {
        g_autofree char *child = ux_path_join(path, name->name);
        TRY(cut_name(cutter, name, child, &staged));
    }
    if (is_wanted)
        staged.changed &= ~ATTR_ALL;
    if (directory->id && !is_wanted)
        stage_put_node(cutter->rest, directory->id, &directory->attr, &staged);
    cutter->has_rest |= staged.changed & (ATTR_MODE | ATTR_OWNER | ATTR_XATTRS);
    if (directory->staged.origin && !is_wanted)
        directory->staged.changed &= ~ATTR_ALL;
    return 0;
}

/*
 * The part may link or unlink a file that the rest replaces, which changes its ctime. So the rest
 * gets a fingerprint of each such file, by which it can tell that no one edited it.
 */
static void fingerprint_links(struct cutter *cutter)
{
    const struct image *image = cutter->image;

    EACH (struct image_name, name, image->names) {
        struct baseline seen = name->replaced;
        if (!S_ISREG(seen.attr.mode) || seen.attr.nlink < 2 || !name->parent->id ||
            (name->node && !name->node->id))
            continue;

        g_autofree char *path = image_name_origin(name);
        struct attr now;

        if (path_containing(cutter, path))
            continue;
        /* A known fingerprint is stored too, since it may come from a name in the part. */
        if (!fingerprint_known(seen.content)) {
            seen.content = content_fingerprint_of(image, NULL, image->base, path, path);
            if (base_find(image->base, path, &now, NULL) < 0 || now.ctime != seen.attr.ctime)
                continue;
        }
        stage_put_name(cutter->rest, name->parent->id, name->name, name->node ? name->node->id : 0,
                       &seen);
    }
}

static bool is_written(const struct image_node *node)
{
    return node->id && node->placed && S_ISREG(node->attr.mode) &&
           !(node->staged.changed & MTIME_CHOSEN) &&
           (!node->staged.origin || node->staged.changed & ATTR_MTIME);
}

static bool commits(const struct cutter *cutter, const struct image_node *node)
{
    return g_hash_table_contains(cutter->gone, GSIZE_TO_POINTER(node->id));
}

/*
 * The commit moves the part's mtimes forward. So each file of the rest is marked with whether it
 * was written before or after the part's newest file.
 */
static void note_order(struct cutter *cutter)
{
    int64_t newest = INT64_MIN;

    EACH (const struct image_node, node, cutter->image->nodes)
        if (is_written(node) && commits(cutter, node))
            newest = MAX(newest, node->attr.mtime);
    EACH (struct image_node, node, cutter->image->nodes) {
        struct staged staged = node->staged;

        if (!is_written(node) || commits(cutter, node) || newest == INT64_MIN)
            continue;
        staged.changed |= node->attr.mtime < newest ? MTIME_BEFORE_PART : MTIME_AFTER_PART;
        if (staged.changed != node->staged.changed)
            stage_put_node(cutter->rest, node->id, &node->attr, &staged);
    }
}

static void note_withheld(struct cutter *cutter)
{
    EACH (struct image_name, name, cutter->image->names)
        if (name->node && is_written(name->node) && !commits(cutter, name->node) &&
            S_ISREG(name->replaced.attr.mode))
            g_ptr_array_add(cutter->image->withheld, name);
}

/*
 * The rest has removed the link at PATH to a file that the part moves or links. The node stays in
 * the rest, so that its view goes on showing a link count without that link.
 */
static void preserve_link_count(struct cutter *cutter, const struct inodes *committed,
                                const struct attr *attr, char *path)
{
    const struct image_node *node = inodes_get(committed, path, attr);

    if (node)
        stage_put_node(cutter->rest, node->id, &node->attr,
                       &(struct staged){.base = node->staged.base, .origin = path});
}

/*
 * Lists the hard links that the part leaves alone. A file survives this commit under such a name,
 * whatever the rest will do to it.
 */
static void note_left_links(struct cutter *cutter)
{
    OWNED(inodes) committed = inodes_new(cutter->image->base);

    EACH (struct image_node, node, cutter->image->nodes)
        if (!node->names && node->placed && !image_is_changed(node) && commits(cutter, node))
            inodes_put(committed, node->staged.origin, &node->staged.base, node);
    EACH (struct image_name, name, cutter->image->names) {
        const struct attr *attr = &name->replaced.attr;
        g_autofree char *path =
            attr->nlink > 1 && !S_ISDIR(attr->mode) ? image_name_origin(name) : NULL;

        if (!path || path_containing(cutter, path))
            continue;
        g_ptr_array_add(cutter->image->left_links, name);
        preserve_link_count(cutter, committed, attr, path);
    }
}

static bool is_used(const struct cutter *cutter, const char *path)
{
    return g_hash_table_contains(cutter->used, path_containing(cutter, path));
}

/* Checks that each of NAMED has a change. For each, DATABASES has its database's files, or NULL. */
static int check_named(const struct cutter *cutter, const char *const *named, GPtrArray *databases)
{
    for (unsigned i = 0; named[i]; i++) {
        bool has_change = is_used(cutter, named[i]) || ux_path_below(cutter->image->home, named[i]);

        for (char **file = databases->pdata[i]; file && *file; file++)
            has_change |= is_used(cutter, *file);
        if (!has_change)
            return ux_remedy(ux_refuse(-ENOENT, "the transaction has no change at %s", named[i]),
                             "`uxfs status` lists those that it has");
    }
    return 0;
}

static int divide(struct cutter *cutter, const char *const *named, GPtrArray *databases)
{
    struct image *image = cutter->image;

    if (image->root) {
        fingerprint_links(cutter);
        EACH (const struct image_node, node, image->nodes)
            TRY(check_whole(cutter, node));
        if (!cutter->is_past)
            note_order(cutter);
        note_withheld(cutter);
        note_left_links(cutter);
        TRY(cut(cutter, image->root, image->top, image->root->staged));
    }
    if (!cutter->is_past)
        TRY(check_named(cutter, named, databases));
    EACH (struct image_name, name, cutter->left)
        g_tree_remove(name->parent->names, name->name);
    EACH (struct image_node, node, image->nodes)
        node->was_moved = false;
    return image_survey(image);
}

/*
 * A submodule or a linked work tree is of use only together with its git directory, which points
 * back to it. This adds to FOUND the git directory of each one that the transaction creates or
 * moves at or below one of PATHS.
 */
static void find_git_directories(const struct image *image, const struct image_node *directory,
                                 const char *path, const char *const *paths, GPtrArray *found)
{
    const struct job_tree both = {image, image};
    const struct git_reader reader = job_tree_git_reader(&both);
    g_autofree char *way = ux_path_join(path, ".git");

    if (g_strcmp0(directory->staged.origin, path) != 0 && ux_path_within_any(way, paths)) {
        g_autofree char *own = git_directory_own(&reader, path);

        if (own && strcmp(own, way) != 0 && ux_path_below(own, image->top))
            g_ptr_array_add(found,
                            git_directory_containing(own, image->top, tree_has, (void *)image)
                                ?: g_strdup(own));
    }
    EACH_IN_TREE (const struct image_name, name, directory->names) {
        g_autofree char *below =
            name->node && name->node->names ? ux_path_join(path, name->name) : NULL;

        if (below)
            find_git_directories(image, name->node, below, paths, found);
    }
}

static int select_paths(struct image *image, const char *const *paths, bool is_past,
                        struct part *ret)
{
    g_autoptr(GHashTable) gone = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_autoptr(GPtrArray) databases = ux_list_of(g_strfreev);
    g_autoptr(GPtrArray) repositories = ux_list_new();
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ancestors = ux_table_new(NULL);
    struct cutter cutter = {image, all,  ancestors, stage_batch_new(),
                            gone,  left, used,      .is_past = is_past};

    if (image->root)
        find_git_directories(image, image->root, image->top, paths, repositories);
    EACH (const char, repository, repositories)
        add_path(&cutter, repository);
    for (const char *const *path = paths; *path; path++) {
        char **files = sqlite_list_files(image, *path);
        char *repository = git_directory_containing(*path, image->top, tree_has, image);

        g_ptr_array_add(databases, files);
        add_path(&cutter, *path);
        if (repository) {
            g_ptr_array_add(repositories, repository);
            add_path(&cutter, repository);
        }
        for (; files && *files; files++)
            add_path(&cutter, *files);
    }
    int r = divide(&cutter, paths, databases);

    ret->rest = r == 0 && (is_past || cutter.has_rest || left->len > 0)
                    ? g_steal_pointer(&cutter.rest)
                    : NULL;
    ret->paths = g_ptr_array_new_null_terminated(1, g_free, true);
    EACH_VALUE (const char, path, all)
        g_ptr_array_add(ret->paths, g_strdup(path));
    g_clear_pointer(&cutter.rest, stage_batch_free);
    return r;
}

int part_select(struct image *image, const char *const *paths, struct part *ret)
{
    return select_paths(image, paths, false, ret);
}

int part_select_past(struct image *image, const char *const *paths, struct part *ret)
{
    return select_paths(image, paths, true, ret);
}

void part_clear(struct part *part)
{
    g_clear_pointer(&part->paths, g_ptr_array_unref);
    g_clear_pointer(&part->rest, stage_batch_free);
}
