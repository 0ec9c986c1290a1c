/*
 * The change list is the difference of two sets of paths: those that the staged names hid in the
 * base, and those that they put there. Both sets have all that is below a directory that moved.
 */
#include "diff/list.h"

#include <string.h>

#include "diff/baselines.h"
#include "git/format/layout.h"

static void version_free(void *version)
{
    tree_version_clear(version);
    g_free(version);
}

static struct version *add(struct lister *lister, GHashTable *set, const char *path,
                           const struct attr *attr, const char *origin)
{
    struct version *version =
        NEW(version, .path = g_strdup(path), .attr = *attr, .origin = g_strdup(origin));

    g_ptr_array_add(lister->changes->versions, version);
    g_hash_table_insert(set, version->path, version);
    return version;
}

static int add_origin(struct lister *lister, GHashTable *set, const char *path, const char *origin,
                      bool deep);

/* Adds what the base has in DIRECTORY, but for the names in HIDDEN. */
static int add_children(struct lister *lister, GHashTable *set, struct version *directory,
                        GTree *hidden)
{
    g_autoptr(GPtrArray) names = NULL;
    struct source *source;
    struct attr attr;
    int r = base_find(lister->base, directory->origin, &attr, &source);

    if (r == 0 && S_ISDIR(attr.mode))
        r = base_list(lister->base, source, directory->origin, &names);
    if (r < 0 && r != -EACCES)
        return ux_fail(r, "cannot list %s", directory->origin);
    if (!names)
        return 0;
    EACH (struct listed, listed, names) {
        if (hidden && g_tree_lookup(hidden, listed->name))
            continue;
        g_autofree char *path = ux_path_join(directory->path, listed->name);
        g_autofree char *origin = ux_path_join(directory->origin, listed->name);

        TRY(add_origin(lister, set, path, origin, true));
        directory->has_children = true;
    }
    return 0;
}

static int add_origin(struct lister *lister, GHashTable *set, const char *path, const char *origin,
                      bool deep)
{
    struct attr attr;
    int r = base_find(lister->base, origin, &attr, NULL);

    if (r < 0 || !attr.mode)
        return r < 0 && r != -EACCES ? ux_fail(r, "cannot read %s", origin) : 0;
    struct version *version = add(lister, set, path, &attr, origin);
    return deep && S_ISDIR(attr.mode) ? add_children(lister, set, version, NULL) : 0;
}

static bool find_baseline(const struct ux_changes *changes, const char *origin,
                          struct baseline *ret)
{
    return changes->baselines && origin && baselines_find(changes->baselines, origin, ret);
}

/* Adds what a staged name hides at PATH to the old set, and if DEEP, all that was below it. */
static int add_replaced(struct lister *lister, const char *path, bool deep)
{
    const struct image_node *node = g_hash_table_lookup(lister->changes->image->origins, path);
    struct baseline baseline;

    if (!find_baseline(lister->changes, path, &baseline))
        return add_origin(lister, lister->old, path, path, deep);
    /* A node's mode and owner stop following the base when it is staged. */
    if (node && attr_same_type(&node->staged.base, &baseline.attr)) {
        baseline.attr.mode = node->staged.base.mode;
        baseline.attr.uid = node->staged.base.uid;
        baseline.attr.gid = node->staged.base.gid;
    }

    struct version *version = add(lister, lister->old, path, &baseline.attr, path);
    if (!deep || !S_ISDIR(baseline.attr.mode))
        return 0;
    if (!node || !node->names)
        return add_children(lister, lister->old, version, NULL);
    EACH_IN_TREE (struct image_name, name, node->names) {
        g_autofree char *child = ux_path_join(path, name->name);

        if (name->replaced.attr.mode)
            TRY(add_replaced(lister, child, true));
        version->has_children |= name->replaced.attr.mode != 0;
    }
    /* A deleted directory has a name for each entry that it had. A moved one does not. */
    return node->placed ? add_children(lister, lister->old, version, node->names) : 0;
}

/* DISPLACED says that the old set already has everything that was below PATH. */
static int add_staged(struct lister *lister, const struct image_node *node, const char *path,
                      const char *position, bool displaced)
{
    struct version *version = add(lister, lister->new, path, &node->attr, node->staged.origin);

    version->node = node;
    version->position = g_strdup(position);
    if (!node->names)
        return 0;
    if (displaced && version->origin)
        TRY(add_children(lister, lister->new, version, node->names));
    EACH_IN_TREE (struct image_name, name, node->names) {
        g_autofree char *child = ux_path_join(path, name->name);
        g_autofree char *origin = image_name_origin(name);
        bool in_place = image_is_in_place(name);

        if (!displaced && name->replaced.attr.mode)
            TRY(add_replaced(lister, child, !in_place));
        if (name->node)
            TRY(add_staged(lister, name->node, child, origin, displaced || !in_place));
        version->has_children |= name->node != NULL;
    }
    return 0;
}

/* False unless VERSION has the contents of a baseline. */
static bool has_baseline(const struct ux_changes *changes, const struct version *version,
                         struct baseline *ret)
{
    return (!version->node || image_has_base_content(version->node)) &&
           find_baseline(changes, version->origin, ret);
}

static int open_version(const struct ux_changes *changes, const struct version *version, bool loads,
                        struct content *ret)
{
    struct baseline baseline;

    if (has_baseline(changes, version, &baseline))
        return baselines_open(changes->baselines, version->origin, &baseline, loads, ret);
    TRY(content_open(changes->image, version->node, changes->image->base, version->origin, ret));
    return loads ? content_load(ret) : 0;
}

int diff_version_open(const struct ux_changes *changes, const struct version *version,
                      struct content *ret)
{
    return open_version(changes, version, false, ret);
}

int diff_version_load(const struct ux_changes *changes, const struct version *version,
                      struct content *ret)
{
    return open_version(changes, version, true, ret);
}

/* Unknown if the file cannot be read, which makes it unlike any other. */
static struct fingerprint fingerprint(const struct lister *lister, const struct version *version)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct fingerprint print = {0};
    struct baseline baseline;

    if (has_baseline(lister->changes, version, &baseline) && fingerprint_known(baseline.content) &&
        !git_is_index(version->origin))
        return baseline.content;
    if (diff_version_open(lister->changes, version, &content) == 0)
        content_fingerprint(&content, &print);
    return print;
}

static bool same_xattrs(const struct lister *lister, const struct version *old,
                        const struct version *new)
{
    g_autoptr(GBytes) before = NULL;
    g_autoptr(GBytes) after = NULL;
    struct baseline baseline;

    /* A baseline's xattrs are not saved, so we can only tell whether the transaction set any. */
    if (has_baseline(lister->changes, old, &baseline) && !S_ISDIR(old->attr.mode) &&
        !baselines_is_current(lister->changes->baselines, old->origin, &baseline))
        return !new->node || !(new->node->staged.changed &ATTR_XATTRS);
    return content_xattrs(old->node, lister->base, old->origin, &before) == 0 &&
           content_xattrs(new->node, lister->base, new->origin, &after) == 0 &&
           ux_bytes_equal(before, after);
}

/* Whether two entries of one type differ in more than their times. */
static bool differ(const struct lister *lister, const struct version *old,
                   const struct version *new)
{
    const struct image_node *node = new->node;

    if (node && image_has_base_content(node) && attr_same_inode(&old->attr, &node->staged.base))
        return node->staged.changed & (ATTR_MODE | ATTR_OWNER) ||
               (node->staged.changed & ATTR_XATTRS && !same_xattrs(lister, old, new));
    if (!attr_same_access(&old->attr, &new->attr) || old->attr.rdev != new->attr.rdev)
        return true;
    if ((S_ISREG(old->attr.mode) || S_ISLNK(old->attr.mode)) && !tree_share_contents(old, new)) {
        if (old->attr.size != new->attr.size)
            return true;
        struct fingerprint print = fingerprint(lister, old);
        if (!fingerprint_known(print) || !fingerprint_equal(print, fingerprint(lister, new)))
            return true;
    }
    return !same_xattrs(lister, old, new);
}

static struct change *list(struct lister *lister, char status, struct version *old,
                           struct version *new)
{
    struct change *change = NEW(change, .shown.status = status, .old = old, .new = new);

    g_ptr_array_add(lister->changes->list, change);
    return change;
}

void diff_pair_as_rename(struct change *deleted, struct change *added)
{
    added->shown.status = 'R';
    added->old = deleted->old;
    deleted->shown.status = '\0';
}

static void pair_if_free(struct change *deleted, struct change *added)
{
    if (deleted && deleted->shown.status == 'D' && added->shown.status == 'A' &&
        attr_same_type(&deleted->old->attr, &added->new->attr))
        diff_pair_as_rename(deleted, added);
}

/* Pairs deleted and added files with equal contents. Only files whose sizes match are read. */
static void pair_by_content(struct lister *lister, GPtrArray *deleted, GPtrArray *added)
{
    g_autoptr(GHashTable) new_sizes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) old_sizes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_print = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_queue_free);

    EACH (struct change, change, added)
        if (change->shown.status == 'A' && S_ISREG(change->new->attr.mode) &&
            change->new->attr.size > 0)
            g_hash_table_add(new_sizes, GSIZE_TO_POINTER(change->new->attr.size));
    EACH (struct change, change, deleted) {
        void *size = GSIZE_TO_POINTER(change->old->attr.size);
        if (change->shown.status != 'D' || !g_hash_table_contains(new_sizes, size))
            continue;
        struct fingerprint print = fingerprint(lister, change->old);
        g_autoptr(GBytes) key = g_bytes_new(&print, sizeof print);

        if (!g_hash_table_contains(by_print, key))
            g_hash_table_insert(by_print, g_bytes_ref(key), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(by_print, key), change);
        g_hash_table_add(old_sizes, size);
    }
    EACH (struct change, change, added) {
        if (change->shown.status != 'A' ||
            !g_hash_table_contains(old_sizes, GSIZE_TO_POINTER(change->new->attr.size)))
            continue;
        struct fingerprint print = fingerprint(lister, change->new);
        g_autoptr(GBytes) key = g_bytes_new(&print, sizeof print);
        GQueue *same = fingerprint_known(print) ? g_hash_table_lookup(by_print, key) : NULL;

        pair_if_free(same ? g_queue_pop_head(same) : NULL, change);
    }
}

static void compare(struct lister *lister)
{
    g_autoptr(GHashTable) deleted_at = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) deleted = g_ptr_array_new();
    g_autoptr(GPtrArray) added = g_ptr_array_new();

    EACH (struct version, version, lister->changes->versions) {
        struct version *old = g_hash_table_lookup(lister->old, version->path);
        struct version *new = g_hash_table_lookup(lister->new, version->path);

        if (old && new) {
            if (version == new && !attr_same_type(&old->attr, &new->attr))
                list(lister, 'T', old, new);
            else if (new == version && differ(lister, old, new))
                list(lister, 'M', old, new);
        } else if (S_ISDIR(version->attr.mode)) {
            if (!version->has_children)
                list(lister, old ? 'D' : 'A', old, new);
        } else if (new) {
            g_ptr_array_add(added, list(lister, 'A', NULL, new));
        } else {
            struct change *change = list(lister, 'D', version, NULL);
            g_ptr_array_add(deleted, change);
            g_hash_table_insert(deleted_at, version->path, change);
        }
    }
    EACH (struct change, change, added)
        pair_if_free(g_hash_table_lookup(deleted_at, change->new->origin ?: ""), change);
    EACH (struct change, change, added)
        pair_if_free(g_hash_table_lookup(deleted_at, change->new->position ?: ""), change);
    pair_by_content(lister, deleted, added);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(struct ux_change *const *)a)->path, (*(struct ux_change *const *)b)->path);
}

static const char *shown_path(const struct image *image, struct version *version)
{
    if (ux_path_below(version->path, image->home))
        return ux_path_relative(version->path, image->home);
    return version->shown = version->shown ?: ux_path_between(image->home, version->path);
}

void diff_finish_list(struct ux_changes *changes)
{
    for (unsigned i = changes->list->len; i-- > 0;) {
        struct change *change = changes->list->pdata[i];
        struct ux_change *shown = &change->shown;
        const struct attr *attr = &(change->new ?: change->old)->attr;

        shown->path = shown_path(changes->image, change->new ?: change->old);
        shown->from = shown->status == 'R' ? shown_path(changes->image, change->old) : NULL;
        shown->old_mode = change->old ? change->old->attr.mode : 0;
        shown->new_mode = change->new ? change->new->attr.mode : 0;
        shown->size = S_ISREG(attr->mode) ? attr->size : 0;
        if (!shown->status)
            g_ptr_array_remove_index_fast(changes->list, i);
    }
    g_ptr_array_sort(changes->list, compare_paths);
}

struct lister diff_lister_begin(struct image *image)
{
    return (struct lister){NEW(ux_changes, image, ux_list_of(version_free), ux_list_new()),
                           image->base, g_hash_table_new(g_str_hash, g_str_equal),
                           g_hash_table_new(g_str_hash, g_str_equal)};
}

struct version *diff_lister_add(struct lister *lister, bool is_new, const char *path,
                                const struct attr *attr, const char *origin)
{
    return add(lister, is_new ? lister->new : lister->old, path, attr, origin);
}

void diff_lister_note_child(struct lister *lister, bool is_new, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct version *directory = g_hash_table_lookup(is_new ? lister->new : lister->old, above);

    if (directory)
        directory->has_children = true;
}

struct ux_changes *diff_lister_end(struct lister *lister)
{
    compare(lister);
    diff_finish_list(lister->changes);
    return g_steal_pointer(&lister->changes);
}

void diff_lister_clear(struct lister *lister)
{
    g_hash_table_unref(lister->old);
    g_hash_table_unref(lister->new);
    ux_changes_free(lister->changes);
}

static int list_image(struct image *image, struct baselines *baselines, struct ux_changes **ret)
{
    AUTO(diff_lister_clear) struct lister lister = diff_lister_begin(image);

    lister.changes->baselines = baselines;
    if (image->root) {
        TRY(add_origin(&lister, lister.old, image->top, image->top, false));
        TRY(add_staged(&lister, image->root, image->top, NULL, false));
    }
    *ret = diff_lister_end(&lister);
    return 0;
}

int diff_list(struct image *image, struct ux_changes **ret)
{
    return list_image(image, NULL, ret);
}

int diff_list_own(struct image *image, struct ux_changes **ret)
{
    return list_image(image, baselines_new(image), ret);
}

int diff_effect(struct ux_changes *changes, struct ux_changes **ret)
{
    if (changes->baselines && baselines_were_found(changes->baselines) && !changes->effect)
        TRY(diff_list(changes->image, &changes->effect));
    *ret = changes->effect ?: changes;
    return 0;
}

GPtrArray *ux_changes_list(const struct ux_changes *changes)
{
    return changes->list;
}

GPtrArray *ux_changes_spared(const struct ux_changes *changes)
{
    return changes->spared;
}

void ux_changes_free(struct ux_changes *changes)
{
    if (!changes)
        return;
    ux_changes_free(changes->effect);
    baselines_free(changes->baselines);
    g_ptr_array_unref(changes->list);
    g_ptr_array_unref(changes->versions);
    g_clear_pointer(&changes->spared, g_ptr_array_unref);
    if (changes->release)
        changes->release(changes->lender);
    g_free(changes);
}

/* A file that the job only hard-linked into the workspace is copied up, though nobody wrote it. */
static bool is_only_linked(const struct image_name *name)
{
    const struct image_node *node = name->node;

    return image_is_in_place(name) && !node->names && node->attr.nlink > node->staged.base.nlink &&
           !(node->staged.changed & ATTR_ALL);
}

static void find_places(const struct image_node *directory, GPtrArray *places)
{
    bool is_top = strcmp(directory->staged.origin, "/") == 0, here = false;
    bool is_leaf = true;

    EACH_IN_TREE (struct image_name, name, directory->names) {
        if (image_is_idle_link(name) || is_only_linked(name))
            continue;
        here |= !image_is_in_place(name) || !name->node->names;
        is_leaf = false;
    }
    if (here || (is_leaf && image_is_changed(directory)))
        g_ptr_array_add(places, g_strdup(directory->staged.origin));
    if (here && !is_top)
        return;
    EACH_IN_TREE (struct image_name, name, directory->names)
        if (image_is_in_place(name) && name->node->names)
            find_places(name->node, places);
}

GPtrArray *diff_places(const struct image *image)
{
    GPtrArray *places = ux_list_new();

    if (image->root && g_tree_nnodes(image->root->names) > 0)
        find_places(image->root, places);
    return places;
}
