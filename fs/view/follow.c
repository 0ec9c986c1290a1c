/*
 * Brings a view that is in use up to date with rows that a commit, a rewind or an update has
 * written to its stage. The kernel knows each file by its node's id, so a node is changed in place
 * wherever it can be.
 *
 * The names that the rows touch are cleared first. Then the nodes and the names are loaded. A node
 * that has lost its row is "leaving": it is adopted as the clean node for a file of the base if it
 * stands for one, and is otherwise deleted.
 */

#include <string.h>

#include "git/format/layout.h"
#include "view/git_support.h"

enum {
    MOST_EVENT_ROUNDS = 1000
};

struct leaver {
    uint64_t id;
    struct attr attr;     /* of its row, if that remains for a file with no link. Otherwise zero */
    struct staged staged; /* likewise */
    bool is_adopted;
};

struct mover {
    struct view *view;
    const struct view_edit *edit;
    GHashTable *cleared;  /* entry -> the node that it had, or NULL */
    GHashTable *leavers;  /* the set of struct leaver, by id */
    GHashTable *homes;    /* origin -> the leaving node that came from there */
    GHashTable *changed;  /* the set of the nodes whose contents or metadata are now different */
    GHashTable *restored; /* the ids of the data files that the rows name */
    GArray *revived;      /* the ids of the directories that were not staged */
    GArray *loose;        /* the ids of the clean nodes that have lost a name */
    GPtrArray *locks;     /* the entries of git's unfinished files, which no commit takes */
};

static void leaver_free(void *leaver)
{
    stage_clear_staged(&((struct leaver *)leaver)->staged);
    g_free(leaver);
}

static struct leaver *leaver_of(const struct mover *mover, const struct node *node)
{
    return node ? g_hash_table_lookup(mover->leavers, &node->id) : NULL;
}

static void clear_entry(struct mover *mover, struct entry *entry)
{
    struct node *was = view_entry_detach(entry);

    if (!g_hash_table_contains(mover->cleared, entry))
        g_hash_table_insert(mover->cleared, entry, was);
    if (was && !was->staged)
        g_array_append_val(mover->loose, was->id);
    entry->staged = entry->has_ancestor = false;
    g_clear_pointer(&entry->replaced, g_free);
}

static int clear_name(void *context, uint64_t parent, const char *name, uint64_t id,
                      const struct baseline *replaced)
{
    struct mover *mover = context;
    struct node *directory;

    if (node_get_directory(mover->view, parent, &directory) < 0)
        return 0;

    struct entry *entry =
        replaced ? view_entry_add(directory, name) : view_entry_find(directory, name);
    const bool stays = replaced ? entry->staged && (entry->node ? entry->node->id : 0) == id
                                : !entry || !entry->staged;

    if (!stays)
        clear_entry(mover, entry);
    return 0;
}

/* The hard links that NODE has in the base lead to it only while it comes from there. */
static void clear_clean_names(struct mover *mover, struct node *node)
{
    for (struct entry *entry = node->names, *next; entry && !node_is_root(node); entry = next) {
        next = entry->alias;
        if (!entry->staged)
            clear_entry(mover, entry);
    }
}

/* After DIRECTORY has got another origin, or none: finds its clean entries there. */
static void rehome(struct mover *mover, struct node *directory)
{
    struct view *view = mover->view;
    g_autoptr(GPtrArray) entries = view_entry_all(directory);

    directory->directory->listed = false;
    EACH (struct entry, entry, entries) {
        if (entry->staged || !entry->node || g_hash_table_contains(mover->cleared, entry))
            continue;

        g_autofree char *path = view_entry_origin(entry);
        struct node *node = entry->node;
        struct source *source;
        struct attr now;

        if (!path || origin_lookup(view, directory, path, &now, &source) < 0 ||
            !attr_same_inode(&now, &node->attr)) {
            clear_entry(mover, entry);
        } else if (node->directory && !node->staged) {
            ux_replace(&node->directory->origin, g_steal_pointer(&path));
            rehome(mover, node);
        }
    }
    notices_queue(view, directory, NULL);
}

/* Forgets all that NODE has of its row and of its origin, apart from the data file KEPT. */
static void reset_node(struct view *view, struct node *node, const struct staged *kept)
{
    if (node->staged &&
        !(kept && kept->content == CONTENT_FILE && kept->data.id == node->staged->data.id))
        data_drop_file(view, node);
    shadow_drop(view, node);
    descriptor_drop(view, node);
    node_unstage(view, node);
    node_unindex_inode(view, node);
    g_hash_table_remove(view->rewritten, node);
    g_hash_table_remove(view->unsaved, GSIZE_TO_POINTER(node->id));
    if (node->directory) {
        watches_remove(view, node);
        g_clear_pointer(&node->directory->origin, g_free);
    }
    node->source = NULL;
    node->stale = node->no_xattrs = node->lacks_logins = node->has_baseline = false;
    node->may_read = node->may_write = false;
}

/* Makes NODE the node of a row, with the inode number that it has had so far. */
static int reload_node(struct mover *mover, struct node *node, const struct attr *attr,
                       struct staged *staged)
{
    g_autofree char *origin = node->directory ? g_strdup(node->directory->origin) : NULL;
    struct view *view = mover->view;
    const struct attr old = node->attr;
    const uint64_t number = node->number;

    /* The kernel treats a directory that it has removed as empty for good. */
    if (node->directory && old.nlink == 0)
        node->directory->lives++;
    reset_node(view, node, staged);
    node->attr = *attr;
    const int r = view_load_node(view, node, staged);
    node_retain_number(view, node, number);

    node->was_resized |= old.size != node->attr.size;
    if (old.size != node->attr.size || old.mtime != node->attr.mtime ||
        !attr_same_access(&old, &node->attr))
        g_hash_table_add(mover->changed, node);
    if (memcmp(&old, &node->attr, sizeof old) != 0)
        notices_queue(view, node, NULL);
    if (node->directory && g_strcmp0(origin, node->directory->origin) != 0)
        rehome(mover, node);
    return r;
}

static void erase_rows(struct view *view, uint64_t id)
{
    stage_put_node(dirty_batch(view), id, NULL, NULL);
    stage_put_inline(dirty_batch(view), id, NULL);
}

/* ATTR is NULL if the row is deleted. The row of a deleted directory stays, and is never loaded. */
static void begin_leaving(struct mover *mover, uint64_t id, const struct attr *attr,
                          struct staged *staged)
{
    struct node *node = node_find(mover->view, id);
    const bool has_row = attr && !S_ISDIR(attr->mode);
    struct leaver leaver = {id};

    if (has_row && node && node->staged)
        leaver = (struct leaver){id, *attr, *staged};
    else if (attr)
        stage_clear_staged(staged);

    if (!node || !node->staged) {
        if (has_row)
            erase_rows(mover->view, id);
        return;
    }
    clear_clean_names(mover, node);
    g_hash_table_add(mover->leavers, g_memdup2(&leaver, sizeof leaver));
    if (node->staged->origin)
        g_hash_table_insert(mover->homes, g_strdup(node->staged->origin), node);
}

static int follow_node(void *context, uint64_t id, const struct attr *attr, struct staged *staged)
{
    struct mover *mover = context;
    struct node *node = node_find(mover->view, id);

    if (!attr || attr->nlink == 0) {
        begin_leaving(mover, id, attr, staged);
        return 0;
    }
    if (staged->content == CONTENT_FILE)
        g_hash_table_add(mover->restored, GSIZE_TO_POINTER(staged->data.id));
    if (S_ISDIR(attr->mode) && (!node || !node->staged))
        g_array_append_val(mover->revived, id);
    if (!node)
        return view_load_node(mover->view, node_new(mover->view, id, attr), staged);

    if (node->directory || !staged->origin ||
        !attr_same_inode(&staged->base, node->staged ? &node->staged->base : &node->attr))
        clear_clean_names(mover, node);
    return reload_node(mover, node, attr, staged);
}

static int follow_content(void *context, uint64_t id)
{
    struct mover *mover = context;
    struct node *node = node_find(mover->view, id);

    /* An update writes each file's row, but changes the mtime of any that it merges. */
    if (node && mover->edit->kind == VIEW_REWOUND)
        g_hash_table_add(mover->changed, node);
    return 0;
}

static int follow_name(void *context, uint64_t parent, const char *name, uint64_t id,
                       const struct baseline *replaced)
{
    const struct mover *mover = context;

    return replaced ? view_load_name(mover->view, parent, name, id, replaced) : 0;
}

static void carry_entry(struct mover *mover, struct entry *entry);

/* Makes the leaving NODE the clean node for what the base has at PATH. */
static void adopt(struct mover *mover, struct node *node, const char *path, const struct attr *attr,
                  struct source *source)
{
    g_autofree char *origin = node->directory ? g_strdup(node->directory->origin) : NULL;
    struct view *view = mover->view;
    struct leaver *leaver = leaver_of(mover, node);
    const uint64_t number = node->number;
    const bool was_written =
        node->staged->content != CONTENT_BASE || !attr_same_identity(&node->attr, attr);

    if (leaver->attr.mode)
        erase_rows(view, node->id);
    reset_node(view, node, NULL);
    node->was_resized |= node->attr.size != attr->size;
    node->attr = *attr;
    node_set_origin(view, node, source, path);
    node_retain_number(view, node, number);
    node->is_made = false;
    leaver->is_adopted = true;
    notices_queue(view, node, NULL);
    if (was_written)
        g_hash_table_add(mover->changed, node);
    if (attr->nlink > 1)
        node_index_inode(view, node);
    if (!node->directory)
        return;

    watches_add(view, node);
    if (g_strcmp0(origin, path) != 0)
        rehome(mover, node);

    g_autoptr(GPtrArray) entries = view_entry_all(node);
    EACH (struct entry, entry, entries)
        if (g_hash_table_contains(mover->cleared, entry))
            carry_entry(mover, entry);
    if (g_strcmp0(origin, path) != 0)
        refresh_listing(view, node);
}

/* The leaving node that stands for the base's file at PATH, which is NOW; or NULL. */
static struct node *find_heir(const struct mover *mover, struct node *was, const char *path,
                              const struct attr *now)
{
    struct node *node =
        mover->edit->kind == VIEW_REWOUND ? g_hash_table_lookup(mover->homes, path) : was;

    if (!node && was && attr_same_inode(was->staged ? &was->staged->base : &was->attr, now))
        node = was; /* this is a further link to it */

    const struct leaver *leaver = leaver_of(mover, node);
    if (!node || !leaver || !attr_same_type(&node->attr, now))
        return NULL;
    if (node->directory && node->attr.nlink == 0)
        return NULL; /* the kernel treats a directory that it has removed as empty for good */
    if (leaver->is_adopted)
        return !node->directory && attr_same_inode(&node->attr, now) ? node : NULL;
    return node->lookups > 0 || (node->directory && gitdir_alias_needs(mover->view, path)) ? node
                                                                                           : NULL;
}

static void carry_entry(struct mover *mover, struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);
    struct node *was = g_hash_table_lookup(mover->cleared, entry);
    struct source *source;
    struct attr now;

    if (entry->staged || entry->node || !path ||
        origin_lookup(mover->view, entry->parent, path, &now, &source) < 0)
        return;
    if (!now.mode && mover->edit->kind != VIEW_REWOUND && git_is_transient_name(entry->name) &&
        leaver_of(mover, was) && leaver_of(mover, was)->attr.mode &&
        !g_ptr_array_find(mover->locks, entry, NULL))
        g_ptr_array_add(mover->locks, entry);

    struct node *heir = now.mode ? find_heir(mover, was, path, &now) : NULL;
    if (!heir)
        return;
    view_entry_attach(entry, heir);
    if (!leaver_of(mover, heir)->is_adopted)
        adopt(mover, heir, path, &now, source);
}

static void carry_all(struct mover *mover)
{
    struct view *view = mover->view;
    const char *paths[] = {[STAGE_HOST] = "/", [STAGE_WORKSPACE] = base_workspace(view->base)};
    g_autoptr(GList) entries = g_hash_table_get_keys(mover->cleared);

    for (uint64_t id = STAGE_HOST; id <= STAGE_WORKSPACE; id++) {
        struct node *root = node_find(view, id);
        struct attr now = root->attr;
        struct source *source = root->source;

        if (leaver_of(mover, root)) {
            base_find(view->base, paths[id], &now, &source);
            adopt(mover, root, paths[id], &now, source);
        }
    }
    for (const GList *each = entries; each; each = each->next)
        if (!leaver_of(mover, ((struct entry *)each->data)->parent))
            carry_entry(mover, each->data);
}

static bool has_base_entry(struct view *view, struct entry *entry, bool *is_directory)
{
    g_autofree char *path = entry->staged ? NULL : view_entry_origin(entry);
    struct source *source;
    struct attr now;

    if (!path || origin_lookup(view, entry->parent, path, &now, &source) < 0)
        return false;
    *is_directory = S_ISDIR(now.mode);
    return now.mode;
}

/* Tells the kernel and the watchers of a cleared ENTRY that no longer leads to the node that it
 * WAS. */
static void announce_entry(struct mover *mover, struct entry *entry, const struct node *was)
{
    struct view *view = mover->view;
    bool is_directory = entry->node && entry->node->directory;

    notices_queue(view, entry->parent, entry->name);
    notices_queue(view, entry->parent, NULL);
    if (!view->events.listen || entry->parent->lookups + node_is_root(entry->parent) == 0)
        return;

    const bool exists = entry->node || has_base_entry(view, entry, &is_directory);
    if (was)
        events_add_removal(view, entry, was, exists);
    else if (!exists && entry->staged)
        events_add(view, VIEW_REMOVED, entry->parent, entry->name, false);
    if (exists)
        events_add(view, VIEW_CREATED, entry->parent, entry->name, is_directory);
}

/* A commit moves files without changing what the view shows, unless it has merged them. */
static GHashTable *list_committed(const struct mover *mover)
{
    GHashTable *paths = ux_table_new(NULL);

    EACH_IN_TABLE (const struct entry, entry, void, unused, mover->cleared) {
        char *path = node_path_in(mover->view, entry->parent, entry->name);

        if (mover->edit->rewritten && g_hash_table_contains(mover->edit->rewritten, path))
            g_free(path);
        else
            g_hash_table_add(paths, path);
    }
    return paths;
}

static void announce(struct mover *mover)
{
    EACH_IN_TABLE (struct entry, entry, const struct node, was, mover->cleared)
        if (g_ptr_array_find(mover->locks, entry, NULL))
            continue;
        else if (!was || entry->node != was)
            announce_entry(mover, entry, was);
        else if (git_turnover_of(entry->parent->directory->origin, entry->name) ==
                     GIT_TURNOVER_LOCKED &&
                 !was->directory)
            notices_queue(mover->view, entry->parent, entry->name); /* see may_be_pinned() */
    EACH_IN_TABLE (struct node, node, void, unused, mover->changed) {
        notices_queue(mover->view, node, NULL);
        events_add_change(mover->view, node);
    }
}

/* The git that is at work gets its lock back, and pins the repository as it is now. */
static void restore_lock(struct mover *mover, struct entry *entry)
{
    struct view *view = mover->view;
    struct node *node = g_hash_table_lookup(mover->cleared, entry);

    if (node->names || !node->staged || copy_up_entry(view, entry) < 0)
        return;
    node->attr.nlink = 1;
    naming_attach(view, entry, node);
    pin_for_lock(view, entry->parent, entry->name);
}

/* A leaving file that has kept its row becomes a deleted file, which lasts while it is open. */
static int orphan_leavers(struct mover *mover)
{
    EACH_IN_TABLE (struct leaver, leaver, void, unused, mover->leavers) {
        struct node *node = node_find(mover->view, leaver->id);
        struct staged staged = leaver->staged;

        if (leaver->is_adopted || !leaver->attr.mode)
            continue;
        leaver->staged = (struct staged){0};
        TRY(reload_node(mover, node, &leaver->attr, &staged));
    }
    return 0;
}

static void release_leavers(struct mover *mover)
{
    struct view *view = mover->view;
    struct node *node;

    EACH_IN_TABLE (const struct leaver, leaver, void, unused, mover->leavers) {
        if (leaver->is_adopted || !(node = node_find(view, leaver->id)))
            continue;
        if (leaver->attr.mode) {
            node_release(view, node);
            continue;
        }
        while (node->names) {
            notices_queue(view, node->names->parent, node->names->name);
            view_entry_detach(node->names);
        }
        reset_node(view, node, NULL);
        node->stale = true;
        notices_queue(view, node, NULL);
        refresh_drop(view, node);
    }
    EACH_OF (const uint64_t, id, mover->loose)
        if (node_get(view, *id, &node) == 0 && !node->names && !node->staged && !node_is_root(node))
            refresh_drop(view, node);
}

/* A data file that only a pin needed may be in use again. */
static void unretire_data(const struct mover *mover)
{
    GArray *retired = mover->view->writer.retired;

    for (unsigned i = retired->len; i-- > 0;)
        if (g_hash_table_contains(mover->restored,
                                  GSIZE_TO_POINTER(g_array_index(retired, struct data_file, i).id)))
            g_array_remove_index_fast(retired, i);
}

static int follow_rows(struct mover *mover)
{
    const struct stage_visitor names = {.name = follow_name};
    struct stage_batch *rows = mover->edit->rows;
    struct view *view = mover->view;

    stage_batch_repeat_deletions(dirty_batch(view), rows);
    TRY(stage_batch_visit(rows, &(struct stage_visitor){.name = clear_name}, mover));
    TRY(stage_batch_visit(rows, &(struct stage_visitor){follow_node, .content = follow_content},
                          mover));
    TRY(stage_batch_visit(rows, &names, mover));
    EACH_OF (const uint64_t, id, mover->revived)
        TRY(stage_load_names(view->stage, STAGE_LATEST, *id, &names, mover));
    carry_all(mover);
    TRY(orphan_leavers(mover));

    if (mover->edit->kind == VIEW_COMMITTED && view->events.listen)
        view->events.muted = list_committed(mover);
    announce(mover);
    EACH (struct entry, entry, mover->locks)
        restore_lock(mover, entry);
    release_leavers(mover);
    unretire_data(mover);
    return 0;
}

static void mover_clear(struct mover *mover)
{
    g_hash_table_unref(mover->cleared);
    g_hash_table_unref(mover->leavers);
    g_hash_table_unref(mover->homes);
    g_hash_table_unref(mover->changed);
    g_hash_table_unref(mover->restored);
    g_array_unref(mover->revived);
    g_array_unref(mover->loose);
    g_ptr_array_unref(mover->locks);
    g_clear_pointer(&mover->view->events.muted, g_hash_table_unref);
}

int view_follow(struct view *view, const struct view_edit *edit)
{
    AUTO(mover_clear)
    struct mover mover = {view,
                          edit,
                          .cleared = g_hash_table_new(NULL, NULL),
                          .leavers =
                              g_hash_table_new_full(g_int64_hash, g_int64_equal, leaver_free, NULL),
                          .homes = ux_table_new(NULL),
                          .changed = g_hash_table_new(NULL, NULL),
                          .restored = g_hash_table_new(NULL, NULL),
                          .revived = ux_array_of(uint64_t),
                          .loose = ux_array_of(uint64_t),
                          .locks = g_ptr_array_new()};
    const int64_t frozen_at = view->frozen_at;

    VIEW_ASSERT_LOCKED(view);
    TRY(view_load_counters(view));
    base_forget(view->base);
    const bool is_renewed = edit->renewal && TRY(renew_base(view, edit->renewal));
    if (edit->renewal) {
        view->begun = edit->renewal->begun;
        view->frozen_at = edit->renewal->time;
    }

    TRY(follow_rows(&mover));
    if (edit->renewal && edit->kind != VIEW_COMMITTED)
        EACH_VALUE (struct node, node, view->nodes)
            node->has_baseline = false; /* its read may have been forgotten, or be only presumed */
    if (is_renewed)
        renew_nodes(view, frozen_at);
    else if (edit->renewal && edit->kind != VIEW_COMMITTED)
        renew_links(view);
    for (int round = 0; round < MOST_EVENT_ROUNDS && refresh_by_events(view); round++)
        continue;
    pin_for_new_base(view, edit->is_restaged);
    return 0;
}
