/* Running a plan backwards, in an editor: as a rollback does,
 * but for slots that are only imagined. */
#include <string.h>

#include "change/sqlite.h"
#include "history/past.h"
#include "sys/xattrs.h"

struct reverser {
    struct past *past;
    struct editor *editor;
    const struct plan *plan;
    struct ux_commit_result *conflicts; /* NULL if none is looked for */
    GHashTable *manifest, *renewals;
    GHashTable *survivors; /* a slot's path -> the struct survivor of those links that were in it */
    GHashTable *orphans;   /* the set of steps on a log whose database has changed since */
    int64_t time;
    bool only_live;
};

struct survivor {
    const struct link *link;
    struct image_node *node; /* NULL if it is gone */
};

static char *absolute(const struct reverser *reverser, const char *path)
{
    return g_canonicalize_filename(path, reverser->plan->top);
}

static int conflict(const struct reverser *reverser, const char *path, const char *reason)
{
    g_autofree char *shown =
        reverser->conflicts ? ux_path_between(reverser->past->store->workspace, path) : NULL;

    if (shown)
        ux_commit_result_add_conflict(reverser->conflicts, shown, reason, UX_CONFLICT_CHANGED);
    return 0;
}

/* Whether the directory that holds PATH, as far as it exists, is the snapshot's. */
static bool is_passed_over(const struct reverser *reverser, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct source *source;
    struct attr attr;

    return reverser->only_live &&
           (strcmp(path, reverser->past->store->workspace) == 0 ||
            (base_find(reverser->past->base, above, &attr, &source) == 0 && source->frozen));
}

/* A revision from before there were manifests knows only that nothing in it is
 * newer than itself. */
static int check_entry(void *context, const struct version *unused, const struct version *now)
{
    const struct reverser *reverser = context;
    const struct left *left =
        g_hash_table_lookup(reverser->manifest, ux_path_relative(now->path, reverser->plan->top));

    if (left ? manifest_matches(left, reverser->editor->image, now, reverser->renewals)
             : g_hash_table_size(reverser->manifest) == 0 &&
                   (S_ISDIR(now->attr.mode) || now->attr.ctime <= reverser->time))
        return 0;
    return conflict(reverser, now->path,
                    left || g_hash_table_size(reverser->manifest) == 0
                        ? "changed since"
                        : "added since, in a directory that would go");
}

/* A directory that was only moved takes along whatever has happened in it. */
static int check_placed(struct reverser *reverser, const struct step *step, const char *path)
{
    AUTO(version_clear) struct version now = tree_find(reverser->editor->image, path);
    const bool was_moved = step->is.kind != STEP_RECALL && step->is.signature == 0;

    if (!now.attr.mode)
        return conflict(reverser, path, "deleted or moved since");
    if (was_moved && S_ISDIR(now.attr.mode) && S_ISDIR(step->is.after.mode))
        return 0;
    TRY(check_entry(reverser, NULL, &now));
    return tree_walk(reverser->editor->image, &now, check_entry, reverser);
}

static int put_link_back(struct reverser *reverser, const struct step *step,
                         const struct survivor *survivor, struct image_node **top)
{
    g_auto(GStrv) names = g_strsplit(survivor->link->displaced, "/", -1);
    struct image_name *name = NULL;

    if (!survivor->node) {
        g_autofree char *below = g_strjoinv("/", names + 1),
                        *old = g_build_filename(step->old_path, below, NULL);
        g_autofree char *path = absolute(reverser, old);
        return conflict(reverser, path, "it was a link to a file that is gone since");
    }
    for (char **each = names + 1; *each && (each == names + 1 || name); each++)
        TRY(editor_name_in(reverser->editor, name ? name->node : *top, *each, &name));
    if (!names[1])
        *top = survivor->node;
    if (!name)
        return 0;

    const int64_t mtime = name->parent->attr.mtime;
    editor_put(name, survivor->node);
    name->parent->attr.mtime = mtime;
    return 0;
}

/* What STEP's slot had once it was taken. Of a moved entry that is gone since, that is nothing. */
static int take_from_slot(struct reverser *reverser, const struct step *step, const char *slot,
                          struct image_node **ret)
{
    g_autofree char *kept = revision_displaced(reverser->plan, step), *key = NULL;
    GArray *survivors = g_hash_table_lookup(reverser->survivors, slot);

    if (!g_hash_table_steal_extended(reverser->past->slots, slot, (void **)&key, (void **)ret))
        TRY(editor_load(reverser->editor, kept, ret));
    if (!key && !*ret && S_ISDIR(step->is.before.mode))
        TRY(past_borrow(reverser->past, reverser->plan->revision, slot, ret));
    if (!key && *ret && !reverser->plan->swap.name && (*ret)->loaded_with == *ret) {
        g_free((*ret)->slot); /* a file with several links may be in several slots */
        (*ret)->slot = g_strdup(slot);
    }
    for (unsigned i = 0; survivors && i < survivors->len; i++)
        TRY(put_link_back(reverser, step, &g_array_index(survivors, struct survivor, i), ret));
    g_hash_table_remove(reverser->survivors, slot);
    if (!*ret && !key && !survivors)
        return ux_remedy(
            ux_refuse(-EBADMSG, "the store lacks the version of %s from before r%" G_GUINT64_FORMAT,
                      step->old_path, reverser->plan->revision),
            "restore the store from a backup, or restore other paths by name");
    return 0;
}

/* A restore makes the directories that an outside edit has removed. */
static int make_way(struct reverser *reverser, const char *path, const struct attr *like,
                    struct image_name **ret)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_name *parent;

    TRY(editor_name(reverser->editor, path, ret));
    if (*ret)
        return 0;
    conflict(reverser, above, "this directory is gone since");
    TRY(make_way(reverser, above, like, &parent));
    editor_put(parent, image_add_node(reverser->editor->image, 0, like,
                                      &(struct staged){.content = CONTENT_INLINE}));
    return editor_name(reverser->editor, path, ret);
}

static int reverse_step(struct reverser *reverser, const struct step *step)
{
    g_autofree char *path = absolute(reverser, step->path);
    g_autofree char *slot =
        step->is.kind == STEP_RECALL
            ? g_strdup(step->old_path)
            : revision_slot(reverser->plan, step->is.side, slot_name(step->is.slot).text);
    struct image_node *before = NULL, *after;
    struct image_name *name;

    if (is_passed_over(reverser, path) || g_hash_table_contains(reverser->orphans, step))
        return 0;
    if (reverser->conflicts && step->is.kind != STEP_DETACH)
        TRY(check_placed(reverser, step, path));
    if (step->is.kind == STEP_DETACH || step->is.kind == STEP_EXCHANGE)
        TRY(take_from_slot(reverser, step, slot, &before));
    TRY(before ? make_way(reverser, path, &step->is.parent, &name)
               : editor_name(reverser->editor, path, &name));
    after = name && (before || step->is.kind != STEP_DETACH) ? editor_put(name, before) : NULL;
    if (step->is.kind == STEP_DETACH)
        return after ? conflict(reverser, path, "added since") : 0;
    g_hash_table_insert(reverser->past->slots, g_steal_pointer(&slot), after);
    return 0;
}

static int node_at(struct reverser *reverser, const char *relative, struct image_node **ret)
{
    g_autofree char *path = relative ? absolute(reverser, relative) : NULL;
    struct image_name *name = NULL;

    if (path && path[1] && !is_passed_over(reverser, path))
        TRY(editor_name(reverser->editor, path, &name));
    *ret = name                                       ? name->node
           : path && !path[1] && !reverser->only_live ? reverser->editor->image->root
                                                      : NULL;
    return 0;
}

static bool has_parts(const struct attr *now, const struct attr *wanted, unsigned parts)
{
    return (!(parts & ATTR_MODE) || now->mode == wanted->mode) &&
           (!(parts & ATTR_OWNER) || (now->uid == wanted->uid && now->gid == wanted->gid));
}

/* Returns the parts of TOUCH that are to be set back. An undo leaves the time of a later change. */
static int weigh_touch(struct reverser *reverser, const struct touch *touch)
{
    unsigned parts = touch->is.parts;
    g_autoptr(GBytes) xattrs = NULL;
    struct image_node *node;

    if (!touch->old_path || !touch->new_path)
        return touch->old_path ? (int)parts | ATTR_MTIME : 0;
    if (has_parts(&touch->is.before, &touch->is.after, ATTR_MODE))
        parts &= ~ATTR_MODE;
    if (!reverser->conflicts)
        return (int)parts | (S_ISDIR(touch->is.before.mode) ? ATTR_MTIME : 0);
    TRY(node_at(reverser, touch->new_path, &node));
    if (node && parts & ATTR_XATTRS)
        TRY(content_xattrs(node, reverser->past->base, node->staged.origin, &xattrs));

    g_autofree char *path = absolute(reverser, touch->new_path);
    if (parts & (ATTR_MODE | ATTR_OWNER | ATTR_XATTRS) &&
        (!node || !has_parts(&node->attr, &touch->is.after, parts) ||
         (parts & ATTR_XATTRS && !xattrs_equal(xattrs, touch->new_xattrs))))
        conflict(reverser, path, node ? "its metadata changed since" : "deleted or moved since");
    if (node && node->names && !(parts & ATTR_MTIME) && node->attr.mtime <= reverser->time)
        return (int)parts | ATTR_MTIME; /* the commit left it to its renames */
    return (int)(node && node->attr.mtime == touch->is.after.mtime ? parts : parts & ~ATTR_MTIME);
}

static int find_survivors(struct reverser *reverser)
{
    EACH (const struct link, link, reverser->plan->links) {
        g_autofree char *first = g_strndup(link->displaced, strcspn(link->displaced, "/"));
        g_autofree char *slot = revision_slot(reverser->plan, link->side, first);
        struct survivor survivor = {link};

        TRY(node_at(reverser, link->survivor, &survivor.node));
        survivor.node = survivor.node && !survivor.node->names ? survivor.node : NULL;
        if (!g_hash_table_contains(reverser->survivors, slot))
            g_hash_table_insert(reverser->survivors, g_strdup(slot),
                                g_array_new(false, false, sizeof survivor));
        g_array_append_val(g_hash_table_lookup(reverser->survivors, slot), survivor);
    }
    return 0;
}

/*
 * A revision may have changed a database's log and not its main file. If that has been written
 * since, the old log would be played into the wrong pages, and removing the new one would lose
 * rows. STEPS has those of the plan, by path.
 */
static bool has_moved_on(const struct reverser *reverser, GHashTable *steps, char **files)
{
    bool has_log = false;

    for (int i = SQLITE_MAIN; i <= SQLITE_JOURNAL; i++) {
        const struct step *step =
            g_hash_table_lookup(steps, ux_path_relative(files[i], reverser->plan->top));
        AUTO(version_clear) struct version now = tree_find(reverser->editor->image, files[i]);

        if (i == SQLITE_MAIN && (step || now.attr.mtime <= reverser->time))
            return false;
        has_log |= i != SQLITE_MAIN && (now.attr.size > 0 || (step && step->is.before.size > 0));
    }
    return has_log;
}

/* A reader leaves an index and an empty log, which the next program uses or removes. */
static bool is_spent(const struct reverser *reverser, GHashTable *steps, char **files,
                     const char *path)
{
    AUTO(version_clear) struct version now = tree_find(reverser->editor->image, path);

    for (int i = SQLITE_MAIN; i <= SQLITE_JOURNAL; i++) {
        const struct step *step =
            g_hash_table_lookup(steps, ux_path_relative(files[i], reverser->plan->top));

        if (step && (i != SQLITE_WAL || step->is.before.size > 0 || step->is.after.size > 0))
            return false;
    }
    return reverser->conflicts && (!now.attr.mode || now.attr.mtime > reverser->time);
}

/* The files of either kind stay as they are. */
static void find_orphans(struct reverser *reverser)
{
    g_autoptr(GHashTable) steps = g_hash_table_new(g_str_hash, g_str_equal);

    EACH (struct step, step, reverser->plan->steps)
        g_hash_table_insert(steps, step->path, step);
    EACH (struct step, step, reverser->plan->steps) {
        if (!sqlite_is_side_name(step->path))
            continue;
        g_autofree char *path = absolute(reverser, step->path);
        g_auto(GStrv) files = sqlite_list_files(reverser->editor->image, path);

        if (files && is_spent(reverser, steps, files, path)) {
            g_hash_table_add(reverser->orphans, step);
        } else if (files && has_moved_on(reverser, steps, files)) {
            conflict(reverser, path, "its database changed since");
            g_hash_table_add(reverser->orphans, step);
        }
    }
}

/* A log that was written since the revision does not belong to a database that STEP displaced. */
static int drop_later_logs(struct reverser *reverser, const struct step *step)
{
    if ((step->is.kind != STEP_DETACH && step->is.kind != STEP_EXCHANGE) ||
        !sqlite_may_be_database(&step->is.before))
        return 0;
    g_autofree char *path = absolute(reverser, step->path);
    g_auto(GStrv) files =
        is_passed_over(reverser, path) ? NULL : sqlite_list_files(reverser->editor->image, path);

    if (!files || strcmp(path, files[SQLITE_MAIN]) != 0)
        return 0;
    for (int i = SQLITE_WAL; i < SQLITE_FILES; i++) {
        AUTO(version_clear) struct version log = tree_find(reverser->editor->image, files[i]);
        struct image_name *name;

        if (!S_ISREG(log.attr.mode) || log.attr.mtime <= reverser->time)
            continue;
        TRY(editor_name(reverser->editor, files[i], &name));
        editor_put(name, NULL);
    }
    return 0;
}

static int reverse(struct reverser *reverser)
{
    GPtrArray *touches = reverser->plan->touches, *steps = reverser->plan->steps;
    g_autofree unsigned *parts = g_new0(unsigned, touches->len + 1);

    TRY(find_survivors(reverser));
    find_orphans(reverser);
    for (unsigned i = 0; i < touches->len; i++)
        parts[i] = TRY(weigh_touch(reverser, touches->pdata[i]));
    for (unsigned i = steps->len; i-- > 0;)
        TRY(reverse_step(reverser, steps->pdata[i]));
    for (unsigned i = 0; !reverser->conflicts && i < steps->len; i++)
        TRY(drop_later_logs(reverser, steps->pdata[i]));
    for (unsigned i = 0; i < touches->len; i++) {
        const struct touch *touch = touches->pdata[i];
        struct image_node *node;

        TRY(node_at(reverser, parts[i] ? touch->old_path : NULL, &node));
        if (node && attr_same_type(&node->attr, &touch->is.before))
            editor_set(node, &touch->is.before,
                       parts[i] | (parts[i] & ATTR_OWNER && touch->old_xattrs ? ATTR_XATTRS : 0),
                       touch->old_xattrs);
    }
    return 0;
}

int reverse_plan(struct past *past, uint64_t revision, bool only_live,
                 struct ux_commit_result *conflicts)
{
    g_autoptr(GHashTable) survivors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) orphans = g_hash_table_new(NULL, NULL);
    g_autoptr(GVariant) record = NULL;
    g_autoptr(GHashTable) renewals = NULL;
    OWNED(plan) plan = NULL;

    TRY(revision_get(past->store, revision, &record));
    TRY(revision_plan(past->store, record, &plan));
    if (conflicts)
        TRY(revision_renewals(past->store, revision, &renewals));

    g_autoptr(GHashTable) manifest = conflicts ? manifest_decode(record) : NULL;
    struct reverser reverser = {past,      past->editor, plan,
                                conflicts, manifest,     renewals,
                                survivors, orphans,      .only_live = only_live};
    g_variant_lookup(record, "time", "x", &reverser.time);
    return reverse(&reverser);
}
