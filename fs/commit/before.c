/*
 * Works out a revision's `before` tree. It undoes the plan's steps as a rollback would, but in a
 * copy in memory of the `after` tree.
 */
#include "commit/internal.h"
#include "revision/overlay.h"
#include "sys/xattrs.h"

/* Dropping a displaced link changes the file's ctime again, within about this many nanoseconds. */
#define DROP_TIME INT64_C(2000000000)

struct tree_entry *delta_find_parent(struct tree_entry *top, const char *workspace,
                                     const char *path, const char **name)
{
    const char *rest, *part = overlay_split(workspace, path, &rest);

    *name = *rest ? ux_path_name(path) : part;
    if (!*rest)
        return top;
    g_autofree char *rest_copy = g_strdup(rest);

    top = tree_entry_child(top, part);
    for (char *each = rest_copy, *end; (end = strchr(each, '/')); each = end + 1) {
        *end = '\0';
        top = tree_entry_child(top, each);
    }
    return tree_entry_is_directory(top) ? top : NULL;
}

struct reverser {
    const struct plan *plan;
    struct slots *slots;
    struct tree_entry *top;
    GHashTable *moved; /* a slot's number -> the entry that a later step took from it */
};

static struct tree_entry *find_parent(const struct reverser *reverser, const char *relative,
                                      char **name)
{
    g_autofree char *path = g_canonicalize_filename(relative, reverser->plan->top);
    const char *last;
    struct tree_entry *parent =
        delta_find_parent(reverser->top, reverser->plan->store->workspace, path, &last);

    *name = g_strdup(last);
    return parent;
}

/*
 * Gives the entry that STEP displaced, with its old ctime. The rename changed the ctime, which
 * would make a scan take the entry for newer than it is.
 */
static int take_from_slot(struct reverser *reverser, const struct step *step, uint32_t volume,
                          struct tree_entry **ret)
{
    if (!g_hash_table_steal_extended(reverser->moved, GSIZE_TO_POINTER(step->is.slot), NULL,
                                     (void **)ret))
        TRY(reverser->slots->load(reverser->slots, step, volume, ret));
    if (*ret && attr_same_inode(&(*ret)->attr, &step->is.before))
        (*ret)->attr.ctime = step->is.before.ctime;
    return 0;
}

static int reverse_step(struct reverser *reverser, const struct step *step)
{
    g_autofree char *name = NULL;
    struct tree_entry *parent = find_parent(reverser, step->path, &name), *before = NULL;

    if (!parent)
        return 0;
    if (step->is.kind == STEP_DETACH || step->is.kind == STEP_EXCHANGE)
        TRY(take_from_slot(reverser, step, parent->volume, &before));
    struct tree_entry *after = tree_entry_ref(tree_entry_child(parent, name));

    tree_entry_set_child(parent, name, before ?: tree_entry_new_absent());
    if (step->is.kind > STEP_EXCHANGE)
        reverser->slots->take(reverser->slots, step, after);
    else if (step->is.kind == STEP_DETACH)
        tree_entry_unref(after);
    else
        g_hash_table_insert(reverser->moved, GSIZE_TO_POINTER(step->is.slot), after);
    return 0;
}

static void reverse_touch(const struct reverser *reverser, const struct touch *touch)
{
    g_autofree char *name = NULL;
    const struct tree_entry *parent = find_parent(reverser, touch->old_path, &name);
    struct tree_entry *entry = tree_entry_child(parent, name);

    if (!entry || !attr_same_type(&entry->attr, &touch->is.before))
        return;
    const uint32_t links = entry->attr.nlink;

    entry->attr = touch->is.before;
    entry->attr.nlink = S_ISDIR(entry->attr.mode) ? entry->attr.nlink : links;
    if (entry->storage == STORAGE_UNSAVED)
        entry->id = tree_entry_identify(entry);
    if (touch->is.parts & (ATTR_XATTRS | ATTR_OWNER)) {
        g_bytes_unref(entry->xattrs);
        entry->xattrs = touch->old_xattrs ? g_bytes_ref(touch->old_xattrs) : NULL;
    } else {
        acl_follow_mode(&entry->xattrs, entry->attr.mode);
    }
}

/* How many names one file has in each of the two trees, and how many of them were displaced. */
struct names {
    uint32_t before, after, displaced;
    /* The earliest of its names', since a surviving name may show the commit's rename. */
    int64_t ctime;
};

static void count_after(void *table, struct tree_entry *file)
{
    if (!g_hash_table_contains(table, file))
        g_hash_table_insert(table, file, g_new0(struct names, 1));
    ((struct names *)g_hash_table_lookup(table, file))->after++;
}

/*
 * The displaced name of a surviving file is about to be dropped (I7), so the revision must not rely
 * on that name for the contents.
 */
static void count_before(void *table, struct tree_entry *file)
{
    struct names *names = g_hash_table_lookup(table, file);

    if (!names)
        return;
    names->ctime = names->before++ ? MIN(names->ctime, file->attr.ctime) : file->attr.ctime;
    if (file->storage == STORAGE_FILE)
        tree_entry_set_storage(file, STORAGE_UNSAVED, NULL, 0);
}

static void relink_after(void *table, struct tree_entry *file)
{
    const struct names *names = g_hash_table_lookup(table, file);

    if (names->displaced > 0)
        file->attr.ctime = attr_now() + DROP_TIME;
    file->attr.nlink =
        MAX(file->attr.nlink - MIN(file->attr.nlink, names->displaced), names->after);
}

static void relink_before(void *table, struct tree_entry *file)
{
    const struct tree_entry *after;
    const struct names *names;

    if (!g_hash_table_lookup_extended(table, file, (void **)&after, (void **)&names))
        return;
    file->attr.nlink = after->attr.nlink - names->after + names->before;
    file->attr.ctime = names->ctime;
}

/*
 * Gives each file the link count that it had before the commit, and the one that it will have
 * after.
 */
static int fix_link_counts(const struct plan *plan, struct versions *versions)
{
    g_autoptr(GHashTable) table = tree_entry_table_new(g_free);
    struct reverser after = {plan, .top = versions->after};

    TRY(versions_each_file(NULL, versions->after, count_after, table));
    TRY(versions_each_file(NULL, versions->before, count_before, table));
    EACH (const struct link, link, plan->links) {
        g_autofree char *name = NULL;
        const struct tree_entry *parent = find_parent(&after, link->survivor, &name);
        const struct tree_entry *survivor = tree_entry_child(parent, name);
        struct names *names = survivor ? g_hash_table_lookup(table, survivor) : NULL;

        if (names)
            names->displaced++;
    }
    TRY(versions_each_file(NULL, versions->after, relink_after, table));
    TRY(versions_each_file(NULL, versions->before, relink_before, table));
    return versions_share_contents(NULL, versions);
}

int delta_find_before(const struct plan *plan, struct slots *slots, struct versions *versions)
{
    g_autoptr(GHashTable) moved =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)tree_entry_unref);
    struct reverser reverser = {plan, slots, tree_entry_copy_all(versions->after), moved};

    tree_entry_unref(versions->before);
    versions->before = reverser.top;
    for (unsigned i = plan->steps->len; i-- > 0;)
        TRY(reverse_step(&reverser, plan->steps->pdata[i]));
    EACH (const struct touch, touch, plan->touches)
        if (touch->old_path)
            reverse_touch(&reverser, touch);
    return fix_link_counts(plan, versions);
}

static void limit_ctime(void *now, struct tree_entry *file)
{
    file->attr.ctime = MIN(file->attr.ctime, *(const int64_t *)now);
}

int delta_note_dropped(struct store *store, struct versions *versions, int64_t now)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};

    TRY(versions_each_file(NULL, versions->after, limit_ctime, &now));
    TRY(versions_set(&edit, versions));
    return catalog_write(store, &edit);
}
