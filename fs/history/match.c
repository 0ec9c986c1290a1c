/*
 * Making an image of the workspace match a tree. An entry that the workspace still has, under
 * whatever name, retains its inode. Any other is made anew from history.
 */
#include "history/internal.h"
#include "tree/sqlite.h"

/* An entry of the tree that the transition starts from, with its path. */
struct spot {
    struct tree_entry *entry;
    char path[];
};

struct matcher {
    const struct transition *transition;
    struct past *past;

    /* By inode, a struct spot for each entry of the starting tree that differs. */
    GHashTable *spots;

    GHashTable *wanted; /* by inode, the entries of the target tree that differ */

    /* By inode, the node of each file of the target tree, for its other hard links. */
    GHashTable *links;

    GPtrArray *missing;
};

static void matcher_clear(struct matcher *matcher)
{
    g_hash_table_unref(matcher->spots);
    g_hash_table_unref(matcher->wanted);
    g_hash_table_unref(matcher->links);
}

static bool is_untouched(const struct matcher *matcher, const char *path)
{
    return g_hash_table_contains(matcher->transition->untouched, path);
}

static bool is_edited(const struct matcher *matcher, const struct spot *spot)
{
    return spot && g_hash_table_contains(matcher->transition->edited, spot->path);
}

static int survey(void *context, const char *path, struct tree_entry *from, struct tree_entry *to)
{
    struct matcher *matcher = context;

    if (is_untouched(matcher, path))
        return OVERLAY_SKIP;
    if (tree_entry_exists(to) && to->storage != STORAGE_UNKNOWN)
        g_hash_table_add(matcher->wanted, to);
    if (!tree_entry_exists(from) || from->is_partial ||
        (g_hash_table_contains(matcher->spots, from) &&
         !is_edited(matcher, g_hash_table_lookup(matcher->spots, from))))
        return 0;
    struct spot *spot = g_malloc(sizeof *spot + strlen(path) + 1);

    spot->entry = from;
    memcpy(spot->path, path, strlen(path) + 1);
    g_hash_table_replace(matcher->spots, from, spot);
    return 0;
}

static int matcher_begin(const struct transition *transition, struct matcher *ret)
{
    *ret =
        (struct matcher){transition, transition->past, .spots = tree_entry_table_new(g_free),
                         .wanted = tree_entry_table_new(NULL), .links = tree_entry_table_new(NULL)};
    return past_walk(transition, survey, ret);
}

/* Where the workspace has the inode of TO, with the same contents if it is no directory. */
static const struct spot *find_spot(const struct matcher *matcher, const struct tree_entry *to)
{
    const struct spot *spot = g_hash_table_lookup(matcher->spots, to);

    return spot && (S_ISDIR(to->attr.mode) || tree_entry_has_same_contents(spot->entry, to)) ? spot
                                                                                             : NULL;
}

static int note_missing(void *context, const char *path, struct tree_entry *from,
                        struct tree_entry *to)
{
    struct matcher *matcher = context;
    const struct stored_entry *stored = NULL;
    struct attr now = {0};

    if (is_untouched(matcher, path) || !tree_entry_exists(to))
        return OVERLAY_SKIP;
    if (to->storage == STORAGE_UNKNOWN || to->is_unsure || (S_ISDIR(to->attr.mode) && to->text)) {
        g_ptr_array_add(matcher->missing, g_strdup(path));
        return to->is_unsure ? 0 : OVERLAY_SKIP;
    }
    if (to->storage != STORAGE_UNSAVED)
        return 0;
    const struct spot *spot = find_spot(matcher, to);

    if (is_edited(matcher, spot))
        base_find(matcher->past->base, spot->path, &now, NULL);
    if (spot && (!is_edited(matcher, spot) || attr_same_type(&now, &to->attr)))
        return 0;
    TRY(past_find_contents(matcher->past, matcher->transition->revision, path, to, &stored));
    if (!stored)
        g_ptr_array_add(matcher->missing, g_strdup(path));
    return 0;
}

int match_find_missing(const struct transition *transition, GPtrArray *missing)
{
    AUTO(matcher_clear) struct matcher matcher;

    TRY(matcher_begin(transition, &matcher));
    matcher.missing = missing;
    return past_walk(transition, note_missing, &matcher);
}

/* One name of a directory of the image. */
struct target {
    struct image_name *name;
    const char *path;
    struct tree_entry *from, *to; /* FROM is NULL in a directory that is new */

    /* It is made anew, even if the workspace has the same file. */
    bool is_forced;
};

/*
 * An undo leaves alone the metadata that the revision did not change, and the mtime of a later
 * change.
 */
static void set_metadata(const struct matcher *matcher, struct image_node *node, int64_t mtime,
                         const struct tree_entry *from, const struct tree_entry *to)
{
    const struct attr *old = &from->attr, *new = &to->attr;
    const bool has_other_owner = old->uid != new->uid || old->gid != new->gid;
    const bool takes_time = mtime == old->mtime || !matcher->transition->is_undo;

    editor_set(node, new,
               (old->mode != new->mode ? ATTR_MODE : 0) | (has_other_owner ? ATTR_OWNER : 0) |
                   (takes_time && node->attr.mtime != new->mtime ? ATTR_MTIME : 0) |
                   (!ux_bytes_equal(from->xattrs, to->xattrs) || (has_other_owner && to->xattrs)
                        ? ATTR_XATTRS
                        : 0),
               to->xattrs);
}

/* A user other than root cannot give files away, so becomes the owner of a restored file. */
static struct image_node *add_node(const struct matcher *matcher, const struct tree_entry *entry,
                                   const struct stored_entry *stored)
{
    struct image_node *node = stored_add_node(matcher->past->editor->image, entry, stored);

    node->attr.nlink = node->names ? MIN(entry->attr.nlink, 2) : 0;
    if (geteuid() != 0 && node->attr.uid != geteuid()) {
        node->attr.uid = geteuid();
        node->attr.mode &= ~(S_ISUID | S_ISGID);
    }
    return node;
}

/*
 * The workspace's node for SPOT, or NULL if that is gone. A directory is detached from its old
 * name.
 */
static int take(const struct matcher *matcher, const struct spot *spot, struct image_node **ret)
{
    struct image_name *name;

    TRY(editor_own_name(matcher->past->editor, spot->path, &name, ret));
    if (*ret && !attr_same_type(&(*ret)->attr, &spot->entry->attr))
        *ret = NULL;
    if (*ret && (*ret)->names && name->node == *ret)
        editor_put(name, NULL);
    return 0;
}

/* Whether the workspace's file can stand in for the wanted one, though it is another inode. */
static bool is_alike(const struct matcher *matcher, const struct target *target)
{
    const struct tree_entry *now = target->from, *to = target->to;

    return !matcher->transition->is_undo && tree_entry_exists(now) && target->name->node &&
           !g_hash_table_contains(matcher->wanted, now) &&
           attr_same_access(&now->attr, &to->attr) && now->attr.mtime == to->attr.mtime &&
           now->attr.nlink == to->attr.nlink && ux_bytes_equal(now->xattrs, to->xattrs) &&
           past_has_same_bytes(matcher->past, matcher->transition->revision, target->path,
                               target->to, now);
}

/*
 * Where the workspace has the inode of TO with the same bytes, if TO has several names. A copy
 * would part from those of its names that the transition does not touch.
 */
static const struct spot *find_linked_spot(const struct matcher *matcher, struct tree_entry *to)
{
    const struct spot *spot = g_hash_table_lookup(matcher->spots, to);

    return spot && to->attr.nlink > 1 && to->storage != STORAGE_UNSAVED &&
                   !is_edited(matcher, spot) &&
                   past_has_same_bytes(matcher->past, matcher->transition->revision, spot->path, to,
                                       spot->entry)
               ? spot
               : NULL;
}

/*
 * A file that was edited after it was moved goes back with the edit, if history lacks its old
 * version.
 */
static int choose_file(struct matcher *matcher, const struct target *target,
                       struct image_node **ret)
{
    const struct spot *spot = target->is_forced ? NULL : find_spot(matcher, target->to);
    const struct stored_entry *stored = NULL;

    if (!spot && !target->is_forced)
        spot = find_linked_spot(matcher, target->to);
    if (is_edited(matcher, spot) && strcmp(spot->path, target->path) != 0)
        TRY(past_find_contents(matcher->past, matcher->transition->revision, target->path,
                               target->to, &stored));
    if (spot && !stored)
        TRY(take(matcher, spot, ret));
    if (*ret) {
        set_metadata(matcher, *ret, (*ret)->attr.mtime, spot->entry, target->to);
        return 0;
    }
    if (!target->is_forced && is_alike(matcher, target)) {
        g_hash_table_add(matcher->wanted, target->from);
        *ret = target->name->node;
        return 0;
    }
    TRY(past_find_contents(matcher->past, matcher->transition->revision, target->path, target->to,
                           &stored));
    *ret = stored ? add_node(matcher, target->to, stored) : target->name->node;
    return 0;
}

static int match_file(struct matcher *matcher, const struct target *target)
{
    struct image_node *node = g_hash_table_lookup(matcher->links, target->to);

    /* If all that the revision changed was metadata, a file that has gone since stays gone. */
    if (tree_entry_exists(target->from) && !target->name->node &&
        tree_entry_is_same_inode(target->from, target->to))
        return 0;
    if (!node)
        TRY(choose_file(matcher, target, &node));
    if (node && !node->names)
        g_hash_table_insert(matcher->links, target->to, node);
    if (node != target->name->node)
        editor_put(target->name, node);
    return 0;
}

static int match_name(struct matcher *matcher, const struct target *target);

/*
 * A commit removes a log that it finds beside a database that it replaces, so that log is
 * rewritten.
 */
static bool is_log_of_replaced(const struct image_node *directory, const char *name)
{
    g_autofree char *main = sqlite_is_companion_name(name) ? sqlite_main_path(name) : NULL;
    const struct image_name *row = main ? g_tree_lookup(directory->names, main) : NULL;

    return row && row->node && !image_has_base_content(row->node) &&
           sqlite_may_be_database(&row->node->attr) &&
           !g_str_has_suffix(name, sqlite_suffixes[SQLITE_SHM]);
}

static int match_entries(struct matcher *matcher, struct image_node *directory, const char *path,
                         struct tree_entry *from, struct tree_entry *to)
{
    TRY(contents_check(tree_entry_load_both(matcher->past->archive->packs, from, to), path));
    g_autoptr(GPtrArray) names = tree_entry_names(from, to);

    EACH (const char, name, names) {
        struct target target = {.from = tree_entry_child(from, name),
                                .to = tree_entry_child(to, name)};

        target.is_forced = tree_entry_exists(target.to) && !matcher->transition->is_undo &&
                           is_log_of_replaced(directory, name);
        if ((!target.to && to->is_partial) ||
            (tree_entry_is_same(target.from, target.to) && !target.is_forced))
            continue;
        g_autofree char *below = ux_path_join(path, name);

        target.path = below;
        if (is_untouched(matcher, below))
            continue;
        TRY(editor_name_in(matcher->past->editor, directory, name, &target.name));
        TRY(match_name(matcher, &target));
    }
    return 0;
}

static int fill(struct matcher *matcher, struct image_node *node, const char *path,
                struct tree_entry *from, struct tree_entry *to)
{
    const int64_t mtime = node->staged.origin ? node->staged.base.mtime : 0;

    TRY(match_entries(matcher, node, path, from, to));
    if (!node->staged.origin)
        node->attr.mtime = to->attr.mtime;
    else if (from && base_commits(matcher->past->base, path))
        set_metadata(matcher, node, mtime, from, to);
    return 0;
}

static int match_directory(struct matcher *matcher, const struct target *target)
{
    const struct spot *spot = target->to->is_partial ? NULL : find_spot(matcher, target->to);
    struct tree_entry *from = tree_entry_is_directory(target->from) ? target->from : NULL;
    struct image_node *node = NULL, *here = target->name->node;

    if (spot && spot->entry != from)
        TRY(take(matcher, spot, &node));
    /* It was made after the revision that is being undone. */
    const bool was_made_again = !tree_entry_exists(target->from);
    const bool will_do =
        from && (target->to->is_partial || tree_entry_is_same_inode(from, target->to) ||
                 !g_hash_table_contains(matcher->wanted, from));

    if (node)
        from = spot->entry;
    else if (here && here->names && (will_do || was_made_again))
        node = here;
    else
        from = NULL;
    node = node ?: add_node(matcher, target->to, NULL);
    if (node != target->name->node)
        editor_put(target->name, node);
    return fill(matcher, node, target->path, from, target->to);
}

static int match_name(struct matcher *matcher, const struct target *target)
{
    if (!tree_entry_exists(target->to)) {
        if (target->name->node)
            editor_put(target->name, NULL);
        return 0;
    }
    if (target->to->storage == STORAGE_UNKNOWN)
        return 0;
    return S_ISDIR(target->to->attr.mode) ? match_directory(matcher, target)
                                          : match_file(matcher, target);
}

static int match_part(struct matcher *matcher, const char *part, const char *path)
{
    struct tree_entry *from = tree_entry_child(matcher->transition->from, part),
                      *to = tree_entry_child(matcher->transition->to, part);
    struct image_name *name = NULL;

    if (!tree_entry_is_directory(from) || !tree_entry_is_directory(to) ||
        to->storage == STORAGE_UNKNOWN)
        return 0;
    TRY(editor_name(matcher->past->editor, path, &name));
    return fill(matcher, name ? name->node : matcher->past->editor->image->root, path, from, to);
}

int match_trees(const struct transition *transition)
{
    AUTO(matcher_clear) struct matcher matcher;

    TRY(matcher_begin(transition, &matcher));
    TRY(match_part(&matcher, TREE_HOST, "/"));
    return match_part(&matcher, TREE_WORKSPACE, transition->past->workspace);
}
