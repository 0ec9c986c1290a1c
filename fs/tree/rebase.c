/*
 * Takes an earlier generation's changes out of a later one's, once they have been committed. A node
 * has the same id in both generations, so each node of the later one either has a twin, which is
 * now in the workspace, or is new, or still comes from a file that the commit at most moved.
 *
 * The commit may have left another version than the job's, by a merge or by --theirs. A later
 * change to such a file starts from the job's version, and so it conflicts, or merges, when it is
 * committed.
 */
#include <string.h>

#include "tree/editor.h"
#include "tree/tree.h"

enum {
    TIME_STEP = 1000 /* nanoseconds, since some programs see no finer times */
};

struct rebaser {
    struct image *later;
    const struct image *earlier;
    struct base *live;
    int64_t began;
    struct stage_batch *batch;
    GHashTable *by_id; /* the later image's nodes */
    GHashTable *twins; /* a node of the later image -> its name in the earlier one */
    int64_t renewed;   /* the newest mtime that the commit has moved a file's to, or 0 */
};

/* The later image's node for the earlier NODE, or NULL if that has no row any more. */
static struct image_node *find_twin(const struct rebaser *rebaser, const struct image_node *node)
{
    const char *origin = node->staged.origin;

    return (origin ? g_hash_table_lookup(rebaser->later->origins, origin) : NULL)
               ?: g_hash_table_lookup(rebaser->by_id, GSIZE_TO_POINTER(node->id));
}

static bool have_same_contents(const struct rebaser *rebaser, const struct image_node *old,
                               const struct image_node *new)
{
    AUTO(content_close) struct content before = CONTENT_NONE, after = CONTENT_NONE;

    if (!S_ISREG(new->attr.mode) || image_has_base_content(new))
        return true;
    if (old->staged.content != new->staged.content || old->attr.size != new->attr.size)
        return false;
    if (new->staged.content == CONTENT_FILE)
        return memcmp(&old->staged.data, &new->staged.data, sizeof new->staged.data) == 0;
    return old->attr.ctime == new->attr.ctime ||
           (content_open(rebaser->earlier, old, NULL, NULL, &before) == 0 &&
            content_open(rebaser->later, new, NULL, NULL, &after) == 0 &&
            content_load(&before) == 0 && content_load(&after) == 0 &&
            g_bytes_equal(before.bytes, after.bytes));
}

/* Whether NOW has NODE's mtime, or one that the commit has set in its place. */
static bool has_mtime_of(const struct rebaser *rebaser, const struct image_node *node,
                         const struct attr *now)
{
    return now->mtime == node->attr.mtime ||
           (node->staged.changed & ATTR_MTIME && now->mtime >= rebaser->began &&
            now->mtime <= attr_now());
}

/* Whether the workspace's file at PATH, which is NOW, is the one that the job left in NAME. */
static bool is_the_jobs(const struct rebaser *rebaser, const struct image_name *name,
                        const char *path, const struct baseline *now)
{
    const struct image_node *node = name->node;

    if (!attr_same_type(&now->attr, &node->attr) || !S_ISREG(node->attr.mode))
        return attr_same_type(&now->attr, &node->attr);
    if (image_has_base_content(node))
        return now->attr.size == node->attr.size &&
               (has_mtime_of(rebaser, node, &now->attr) || !image_is_in_place(name));
    return fingerprint_equal(
        now->content, content_fingerprint_of(rebaser->earlier, NULL, rebaser->live, path, path));
}

/* The version that a later change to the earlier NAME starts from. */
static struct baseline find_baseline(const struct rebaser *rebaser, const struct image_name *name)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autofree char *path = image_name_path(rebaser->earlier, name);
    const struct image_node *node = name->node;
    struct baseline seen = {0};

    if (!node || base_find(rebaser->live, path, &seen.attr, NULL) < 0 || !seen.attr.mode)
        return (struct baseline){0};
    if (S_ISREG(node->attr.mode) && !image_has_base_content(node) &&
        content_open(rebaser->earlier, node, NULL, NULL, &content) == 0)
        seen.content = content_fingerprint_at(&content, path);
    if (is_the_jobs(rebaser, name, path, &seen))
        return seen;
    if (fingerprint_known(seen.content) && content.size <= STAGE_ANCESTOR_MAX &&
        content_load(&content) == 0)
        stage_put_ancestor(rebaser->batch, seen.content, content.bytes);
    seen.attr = image_has_base_content(node) ? node->staged.base : node->attr;
    return seen;
}

/* Gives DIRECTORY a row for OLD, a name that only the earlier image has a row for. */
static struct image_name *add_missing(const struct rebaser *rebaser, struct image_node *directory,
                                      const struct image_name *old)
{
    struct image *later = rebaser->later;
    struct image_name *name = image_add_name(later, directory, old->name, NULL, &old->replaced);
    g_autofree char *origin = old->replaced.attr.mode ? image_name_origin(name) : NULL;

    if (origin)
        name->node = g_hash_table_lookup(later->origins, origin)
                         ?: image_add_base_node(later, origin, &old->replaced.attr);
    return name;
}

/* The workspace's entry for the earlier NAME. Its mode is 0 if there is none. */
static struct attr find_committed(const struct rebaser *rebaser, const struct image_name *name)
{
    g_autofree char *path = image_name_path(rebaser->earlier, name);
    struct attr now;

    return name->node && base_find(rebaser->live, path, &now, NULL) == 0 ? now : (struct attr){0};
}

/* A directory that was deleted later has a node all the same, which says what was deleted. */
static void pair_names(struct rebaser *rebaser, const struct image_node *earlier,
                       struct image_node *later)
{
    EACH_IN_TREE (const struct image_name, old, earlier->names) {
        struct image_name *name =
            g_tree_lookup(later->names, old->name) ?: add_missing(rebaser, later, old);
        struct image_node *twin = old->node ? find_twin(rebaser, old->node) : NULL;

        if (!twin && old->node && old->node->names)
            twin = image_add_node(rebaser->later, old->node->id, &old->node->attr,
                                  &(struct staged){.content = CONTENT_INLINE});

        /* Files that have not changed since, such as those of a package, need not be read. */
        const bool stays =
            twin && name->node == twin && have_same_contents(rebaser, old->node, twin);
        name->replaced =
            stays ? (struct baseline){find_committed(rebaser, old)} : find_baseline(rebaser, old);
        if (twin && (name->node == twin || !g_hash_table_contains(rebaser->twins, twin)))
            g_hash_table_insert(rebaser->twins, twin, (void *)old);
        if (twin && twin->names)
            pair_names(rebaser, old->node, twin);
    }
}

static bool have_same_xattrs(const struct image_node *old, const struct image_node *new)
{
    GBytes *before = old->staged.xattrs, *after = new->staged.xattrs;

    if (!staged_owns_xattrs(&new->staged) || !staged_owns_xattrs(&old->staged))
        return !staged_owns_xattrs(&new->staged);
    return before && after ? g_bytes_equal(before, after) : before == after;
}

/* The parts of the metadata that have changed between OLD and NEW, as in staged.changed. */
static uint32_t compare_metadata(const struct image_node *old, const struct image_node *new)
{
    const struct attr *a = &old->attr, *b = &new->attr;
    const bool sets_mtime =
        a->mtime != b->mtime && new->staged.changed &(ATTR_MTIME | MTIME_CHOSEN);

    return (a->mode != b->mode ? ATTR_MODE : 0) |
           (a->uid != b->uid || a->gid != b->gid ? ATTR_OWNER : 0) |
           (have_same_xattrs(old, new) ? 0 : ATTR_XATTRS) |
           (sets_mtime ? ATTR_MTIME | (new->staged.changed &MTIME_CHOSEN) : 0) |
           (new->names && a->mtime != b->mtime ? CHANGED_ENTRIES : 0);
}

/* NODE's origin is not in the workspace. It becomes a new node if it has anything of its own. */
static void lose_origin(struct image_node *node, bool has_own)
{
    g_clear_pointer(&node->staged.origin, g_free);
    if (node->names)
        node->staged.content = CONTENT_INLINE;
    for (struct image_name *name = node->placed; name && !has_own && !node->names;
         name = name->alias)
        name->node = NULL;
}

/* Makes NODE a change to what the commit has made of its twin, the earlier OLD, at PATH. */
static void derive(struct rebaser *rebaser, struct image_node *node, const struct image_node *old,
                   char *path)
{
    const bool is_same = have_same_contents(rebaser, old, node);
    const struct image_name *name = g_hash_table_lookup(rebaser->twins, node);
    struct staged *staged = &node->staged;

    ux_replace(&staged->origin, path);
    if (base_find(rebaser->live, path, &staged->base, NULL) < 0 ||
        !attr_same_type(&staged->base, &node->attr)) {
        lose_origin(node, !is_same);
        return;
    }
    if (S_ISREG(old->attr.mode) && staged->base.mtime > old->attr.mtime)
        rebaser->renewed = MAX(rebaser->renewed, staged->base.mtime);
    staged->changed = compare_metadata(old, node);
    if (!is_same) {
        staged->base = find_baseline(rebaser, name).attr;
        staged->changed |= ATTR_MTIME;
        return;
    }
    staged->content = CONTENT_BASE;
    if (!(staged->changed & ATTR_XATTRS))
        g_clear_pointer(&staged->xattrs, g_bytes_unref);
    node->attr.size = staged->base.size;
    if (!(staged->changed & (ATTR_MTIME | CHANGED_ENTRIES)))
        node->attr.mtime = staged->base.mtime;
}

static void move_origins(struct rebaser *rebaser)
{
    struct image *later = rebaser->later;

    g_hash_table_remove_all(later->origins);
    EACH (struct image_node, node, later->nodes) {
        const struct image_name *twin = g_hash_table_lookup(rebaser->twins, node);
        char *path = twin ? image_name_path(rebaser->earlier, twin)
                     : node->staged.origin
                         ? image_destination(rebaser->earlier, node->staged.origin)
                         : NULL;

        if (twin)
            derive(rebaser, node, twin->node, path);
        else if (path)
            ux_replace(&node->staged.origin, path);
        else if (node->staged.origin)
            lose_origin(node, !image_has_base_content(node));
        if (node->staged.origin)
            g_hash_table_replace(later->origins, g_strdup(node->staged.origin), node);
    }
}

static int compare_mtimes(const void *a, const void *b)
{
    const int64_t first = (*(struct image_node *const *)a)->attr.mtime,
                  second = (*(struct image_node *const *)b)->attr.mtime;

    return (first > second) - (first < second);
}

/* The commit may have moved mtimes forward, and make must still see the order. */
static void keep_order(const struct rebaser *rebaser)
{
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    int64_t least = rebaser->renewed, previous = 0;

    EACH (struct image_node, node, rebaser->later->nodes)
        if (node->placed && S_ISREG(node->attr.mode) && !image_has_base_content(node) &&
            !(node->staged.changed & MTIME_CHOSEN))
            g_ptr_array_add(written, node);
    g_ptr_array_sort(written, compare_mtimes);
    EACH (struct image_node, node, written) {
        least += node->attr.mtime == previous ? 0 : TIME_STEP;
        previous = node->attr.mtime;
        node->attr.mtime = rebaser->renewed ? MAX(node->attr.mtime, least) : node->attr.mtime;
        node->staged.changed |= MTIME_AFTER_PART;
    }
}

static void pair_top(struct rebaser *rebaser, const char *path)
{
    AUTO(tree_version_clear) struct version old = tree_find(rebaser->earlier, path);
    struct image_node *top = old.node ? find_twin(rebaser, old.node) : NULL;

    if (!top)
        return;
    pair_names(rebaser, old.node, top);
    top->staged.changed = compare_metadata(old.node, top);
    base_find(rebaser->live, path, &top->staged.base, NULL);
}

int image_rebase(struct image *later, const struct image *earlier, const char *const *tops,
                 struct base *live, int64_t began, struct stage_batch *batch)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL),
                          twins = g_hash_table_new(NULL, NULL);
    struct rebaser rebaser = {later, earlier, live, began, batch, by_id, twins};

    EACH (struct image_node, node, later->nodes)
        if (node->id)
            g_hash_table_insert(by_id, GSIZE_TO_POINTER(node->id), node);
    for (; *tops; tops++)
        pair_top(&rebaser, *tops);
    TRY(image_survey(later));
    move_origins(&rebaser);
    TRY(image_survey(later));
    keep_order(&rebaser);
    return image_prune(later);
}
