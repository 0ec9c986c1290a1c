/*
 * Works out a revision's `after` tree. Its entries come from the image and not from the workspace,
 * where they may have been edited already. The entries of the `before` tree come from the slots.
 */
#include "commit/internal.h"

#include "revision/scan.h"
#include "revision/snapshots.h"

struct recorder {
    struct slots slots;
    struct plan *plan;
    const struct image *image;
    struct base *live;
    struct versions *versions;
    struct spool *spool;
    GHashTable *linked; /* a node with several names -> its entry */
};

/*
 * Describes an entry that has a new inode. If it is a copy of a file of the workspace, that file
 * has been displaced by now, so the copy at PATH is read instead.
 */
static int describe_built(struct recorder *recorder, const struct image_node *node,
                          const char *path, uint32_t volume, struct tree_entry **ret)
{
    const struct image_node *own = image_has_base_content(node) || node->foreign ? NULL : node;
    struct attr attr = node->names ? node->attr : node->built;

    attr.ino = node->built.ino;
    attr.btime = node->built.btime;
    attr.ctime = recorder->versions->time;
    attr.nlink = node->names ? MAX(attr.nlink, 1) : image_count_names(node);
    OWNED(tree_entry) entry = tree_entry_new(&attr, volume);

    TRY(content_xattrs(own, recorder->live, path, &entry->xattrs));
    if (S_ISLNK(attr.mode)) {
        AUTO(content_close) struct content content = CONTENT_NONE;

        TRY(content_open(recorder->image, own, recorder->live, path, &content));
        entry->text = g_strndup(g_bytes_get_data(content.bytes, NULL), content.size);
    }
    if (own && entry->storage == STORAGE_UNSAVED)
        spool_add(recorder->spool, recorder->image, node, entry);
    *ret = g_steal_pointer(&entry);
    return 0;
}

/*
 * Describes an entry that retained its inode. If someone has already replaced it in the workspace,
 * the image's metadata is used.
 */
static int describe_reused(struct recorder *recorder, const struct image_node *node,
                           const char *path, bool is_deep, struct tree_entry **ret)
{
    OWNED(tree_entry) found = NULL;
    struct attr attr = node->attr;

    TRY(scan_path(recorder->live, path, is_deep, &found));
    if (found && attr_same_inode(&found->attr, &node->staged.base)) {
        *ret = g_steal_pointer(&found);
        return 0;
    }
    attr.ino = node->staged.base.ino;
    attr.btime = node->staged.base.btime;
    *ret = tree_entry_new(&attr, found ? found->volume : 0);
    (*ret)->is_partial = node->names;
    return 0;
}

static int add_names(struct recorder *recorder, const struct image_node *node, const char *path,
                     struct tree_entry *directory);

static int describe(struct recorder *recorder, const struct image_name *name, const char *path,
                    const struct tree_entry *parent, struct tree_entry **ret)
{
    const struct image_node *node = name->node;
    struct tree_entry *known = tree_entry_child(parent, name->name);

    if (g_hash_table_contains(recorder->linked, node))
        *ret = tree_entry_copy(g_hash_table_lookup(recorder->linked, node));
    else if (image_is_rebuilt(node))
        TRY(describe_built(recorder, node, path, parent->volume, ret));
    else if (tree_entry_is_directory(known) && attr_same_inode(&known->attr, &node->staged.base))
        *ret = tree_entry_ref(known);
    else
        TRY(describe_reused(recorder, node, path, !image_is_in_place(name), ret));
    if (!node->names && node->placed->alias && !g_hash_table_contains(recorder->linked, node))
        g_hash_table_insert(recorder->linked, (void *)node, *ret);
    return node->names ? add_names(recorder, node, path, *ret) : 0;
}

static int ensure_entry(struct recorder *recorder, const char *path, struct tree_entry **ret);

static int add_name(struct recorder *recorder, const struct image_name *name, const char *path,
                    struct tree_entry *directory)
{
    OWNED(tree_entry) entry = NULL;
    struct tree_entry *workspace;

    if (strcmp(path, recorder->plan->store->workspace) == 0 && name->node && name->node->names) {
        TRY(ensure_entry(recorder, path, &workspace));
        return workspace ? add_names(recorder, name->node, path, workspace) : 0;
    }
    if (name->node)
        TRY(describe(recorder, name, path, directory, &entry));
    tree_entry_set_child(directory, name->name, g_steal_pointer(&entry) ?: tree_entry_new_absent());
    return 0;
}

static int add_names(struct recorder *recorder, const struct image_node *node, const char *path,
                     struct tree_entry *directory)
{
    EACH_IN_TREE (const struct image_name, name, node->names) {
        g_autofree char *below = ux_path_join(path, name->name);

        if ((name->node || name->replaced.attr.mode) && !image_is_remote(recorder->image, below))
            TRY(add_name(recorder, name, below, directory));
    }
    return 0;
}

/*
 * Gives the entry at PATH in the `after` tree. If the image had no name for it, it is first added
 * as the workspace has it, and so are the directories above it.
 */
static int ensure_entry(struct recorder *recorder, const char *path, struct tree_entry **ret)
{
    const char *name;
    struct tree_entry *parent =
        delta_find_parent(recorder->versions->after, recorder->plan->store->workspace, path, &name);
    g_autofree char *above = parent ? NULL : g_path_get_dirname(path);

    if (!parent)
        TRY(ensure_entry(recorder, above, &parent));
    *ret = tree_entry_child(parent, name);
    if (*ret || !tree_entry_is_directory(parent) || !parent->is_partial)
        return 0;
    TRY(scan_path(recorder->live, path, false, ret));
    tree_entry_set_child(parent, name, *ret);
    return 0;
}

/* Whether PATH is on another mount or subvolume than the workspace, or in an extra directory. */
static bool is_in_other_source(struct base *live, const char *path)
{
    struct source *source;
    struct attr attr;

    return base_find(live, path, &attr, &source) < 0 || source->number != 0;
}

static int find_after(struct recorder *recorder)
{
    struct plan *plan = recorder->plan;
    struct tree_entry *top, *ignored;

    TRY(ensure_entry(recorder, plan->top, &top));
    if (tree_entry_is_directory(top) && recorder->image->root)
        TRY(add_names(recorder, recorder->image->root, plan->top, top));
    EACH (const struct touch, touch, plan->touches) {
        if (!touch->old_path || !touch->new_path)
            continue;
        g_autofree char *path = g_canonicalize_filename(touch->new_path, plan->top);

        TRY(ensure_entry(recorder, path, &ignored));
        recorder->versions->reaches =
            recorder->versions->reaches || is_in_other_source(recorder->live, path);
    }
    EACH (const struct link, link, plan->links) {
        g_autofree char *path = g_canonicalize_filename(link->survivor, plan->top);

        TRY(ensure_entry(recorder, path, &ignored));
    }
    return 0;
}

char *delta_displaced_path(const struct plan *plan, const struct step *step)
{
    g_autofree char *revision = workdir_revision_path(plan);

    return plan->swap.name ? g_build_filename(revision, STORE_SWAPPED, step->old_path, NULL)
                           : g_build_filename(revision, plan_slot_name(step->is.workdir).text,
                                              plan_slot_name(step->is.slot).text, NULL);
}

static int load_slot(struct slots *slots, const struct step *step, uint32_t volume,
                     struct tree_entry **ret)
{
    struct plan *plan = ((struct recorder *)slots)->plan;
    const struct plan_slot_name slot = plan_slot_name(step->is.slot);
    g_autofree char *stored = delta_displaced_path(plan, step);

    return scan_displaced(TRY_AS(workdir_open(plan, step->is.workdir), "cannot open %s", stored),
                          slot.text, stored, volume, ret);
}

struct quick_scan *delta_start_quick_scan(const struct plan *plan, const struct image *image)
{
    const struct base_options options = {.workspace = plan->store->workspace,
                                         .gitdir = base_gitdir(image->base),
                                         .extras = base_extras(image->base)};
    struct account previous = {0};

    if (revision_may_have_snapshot(plan->store))
        return NULL;
    revision_account_get(plan->store, plan->revision - 1, &previous);
    return quick_scan_start(&options, previous.time);
}

int delta_record(struct plan *plan, const struct image *image, struct base *live,
                 struct quick_scan **quick_scan, struct versions **ret)
{
    OWNED(versions) versions = versions_new(plan->revision);
    g_autoptr(GHashTable) linked = g_hash_table_new(NULL, NULL);
    AUTO(spool_end) struct spool spool = spool_begin(plan->store, versions);
    struct recorder recorder = {{load_slot}, plan, image, live, versions, &spool, linked};

    versions->begun = plan->time;
    base_forget(live);
    TRY(find_after(&recorder));
    TRY(delta_find_before(plan, &recorder.slots, versions));
    if (*quick_scan)
        spool_add_quick_scan(&spool, live, g_steal_pointer(quick_scan));
    *ret = g_steal_pointer(&versions);
    return 0;
}
