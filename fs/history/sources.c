/*
 * Undoing and listing changes to sources. History has only what was published to a source: each
 * edit, with the contents before and after.
 */
#include <fcntl.h>

#include "history/internal.h"
#include "publish/publish.h"

/* The net change to one path over a range of revisions. Index 0 is before them, and 1 is after. */
struct net_change {
    char *path;
    GVariant *spec;
    uint32_t modes[2];
    char *files[2];
    struct fingerprint prints[2];
};

/* One side of a net change, for a node to read. Its file is verified when it is opened. */
struct published {
    struct stored_contents base;
    const char *file; /* belongs to the node */
    uint32_t mode;
    struct fingerprint print;
    char path[];
};

static void net_change_free(void *pointer)
{
    struct net_change *change = pointer;

    g_variant_unref(change->spec);
    g_free(change->files[0]);
    g_free(change->files[1]);
    g_free(change->path);
    g_free(change);
}

static void add_edits(const struct store *store, uint64_t revision, GVariant *source,
                      GTree *changes)
{
    g_autoptr(GArray) edits = outgoing_edits(store, revision, source);

    for (unsigned i = 0; i < edits->len; i++) {
        const struct edit *edit = &g_array_index(edits, struct edit, i);
        g_autofree char *path =
            g_build_filename(store->workspace, spec_text(source, "path"), edit->path, NULL);
        struct net_change *change = g_tree_lookup(changes, path);

        if (!change) {
            change =
                NEW(net_change, g_steal_pointer(&path), g_variant_ref(source), {edit->old_mode},
                    {outgoing_displaced(edit)}, {outgoing_fingerprint(source, i, false)});
            g_tree_insert(changes, change->path, change);
        }
        ux_replace(&change->files[1], g_strdup(edit->file));
        change->modes[1] = edit->new_mode;
        change->prints[1] = outgoing_fingerprint(source, i, true);
    }
}

static int collect_changes(struct store *store, uint64_t from, uint64_t to, GTree **ret)
{
    *ret = g_tree_new_full(ux_compare_keys, NULL, NULL, net_change_free);
    for (uint64_t revision = from + 1; revision <= to; revision++) {
        g_autoptr(GVariant) record = NULL;

        TRY(revision_get(store, revision, &record));
        g_autoptr(GVariant) sources =
            g_variant_lookup_value(record, "sources", G_VARIANT_TYPE("aa{sv}"));
        EACH_ELEMENT (source, sources)
            add_edits(store, revision, source, *ret);
    }
    return 0;
}

static int open_published(const struct stored_contents *base, struct content *ret)
{
    const struct published *published = (const struct published *)base;

    return outgoing_open(published->file, published->mode, published->print, published->path, ret);
}

static int make_node(const struct past *past, struct image *image, const struct net_change *change,
                     int side, struct image_node **ret)
{
    const uint32_t mode = change->modes[side];
    struct attr attr = {.uid = geteuid()};

    if (!S_ISDIR(mode) && attr_read(AT_FDCWD, change->files[side], &attr, NULL) < 0) {
        contents_fail(UX_DAMAGED, change->path);
        return UX_DAMAGED;
    }
    attr.mode = mode;
    attr.nlink = S_ISDIR(mode);
    attr.gid = getegid();
    *ret = image_add_node(
        image, 0, &attr,
        &(struct staged){.content = S_ISDIR(mode) ? CONTENT_INLINE : CONTENT_FOREIGN});
    if (S_ISDIR(mode))
        return 0;
    struct published *published = g_malloc(sizeof *published + strlen(change->path) + 1);

    (*ret)->foreign = g_strdup(change->files[side]);
    (*ret)->stored = &published->base;
    *published = (struct published){{open_published}, (*ret)->foreign, mode, change->prints[side]};
    memcpy(published->path, change->path, strlen(change->path) + 1);
    g_ptr_array_add(past->published, published);
    return 0;
}

/*
 * Also makes the directories above the path, since in a bucket a directory goes with its last file.
 */
static int put_back(const struct past *past, const struct net_change *change)
{
    g_autofree char *above = g_path_get_dirname(change->path);
    const uint32_t mode = change->modes[0];
    struct image_node *node = NULL;
    struct image_name *name;

    TRY(editor_name(past->editor, change->path, &name));
    if (!name && mode) {
        TRY(put_back(past, &(struct net_change){above, .modes = {S_IFDIR | 0755}}));
        TRY(editor_name(past->editor, change->path, &name));
    }
    if (!name || (S_ISDIR(mode) && name->node && name->node->names))
        return 0;
    if (mode)
        TRY(make_node(past, past->editor->image, change, 0, &node));
    editor_put(name, node);
    return 0;
}

static int list_side(const struct past *past, const struct net_change *change, int side,
                     bool is_new, struct lister *lister)
{
    struct image_node *node;

    if (!change->modes[side])
        return 0;
    TRY(make_node(past, lister->changes->image, change, side, &node));
    diff_lister_add(lister, is_new, change->path, &node->attr, NULL)->node = node;
    diff_lister_note_child(lister, is_new, change->path);
    return 0;
}

int sources_list(const struct past *past, uint64_t from, uint64_t to, struct lister *lister)
{
    g_autoptr(GTree) changes = NULL;

    TRY(collect_changes(past->store, MIN(from, to), MAX(from, to), &changes));
    EACH_IN_TREE (const struct net_change, change, changes) {
        TRY(list_side(past, change, from > to, false, lister));
        TRY(list_side(past, change, from < to, true, lister));
    }
    return 0;
}

int sources_contain(struct store *store, const char *path)
{
    g_autoptr(GPtrArray) specs = NULL;

    TRY(catalog_all(store, CATALOG_SOURCE, &specs));
    EACH (GVariant, spec, specs) {
        g_autofree char *top = ux_path_join(store->workspace, spec_text(spec, "path"));
        if (ux_path_below(path, top))
            return true;
    }
    return false;
}

static int find_remote(const struct past *now, const struct net_change *change,
                       const struct source **ret)
{
    EACH (const struct source, source, base_attached(now->base)) {
        *ret = source;
        if (spec_is_same(remote_spec(source->attached), change->spec))
            return 0;
    }
    return ux_remedy(ux_refuse(-ENOENT, "%s was in a source that has been removed", change->path),
                     "add %s at %s again, or restore other paths by name",
                     spec_text(change->spec, "url"), spec_text(change->spec, "path"));
}

/*
 * Whether someone else has changed the path since. If it has the old version, that does not count.
 */
static int was_edited(const struct source *source, const struct net_change *change)
{
    const char *below = ux_path_below(change->path, source->path);

    return !S_ISDIR(change->modes[0]) && !S_ISDIR(change->modes[1]) &&
           !TRY(remote_equals(source->attached, below, change->modes[1], change->files[1])) &&
           !TRY(remote_equals(source->attached, below, change->modes[0], change->files[0]));
}

/* Returns whether the remote's own version stays. */
static int check(const struct past *now, const struct ux_reversal *reversal,
                 const struct net_change *change, struct ux_commit_result *result)
{
    const char *shown = ux_path_relative(change->path, now->store->workspace);
    const struct source *source;

    TRY(find_remote(now, change, &source));
    if (!reversal->is_undo || past_resolves_for(reversal, change->path, false) ||
        !TRY(was_edited(source, change)))
        return false;
    if (past_resolves_for(reversal, change->path, true))
        ux_commit_result_add_yielded(result, shown);
    else
        ux_commit_result_add_conflict(result, shown, "changed since", UX_CONFLICT_CHANGED);
    return true;
}

/* Whether PATH is a directory that still has entries. Others have put them there, so it stays. */
static int is_occupied(const struct image *image, const char *path)
{
    AUTO(tree_version_clear) struct version directory = tree_find(image, path);
    g_autoptr(GHashTable) names = ux_table_new(NULL);

    if (!S_ISDIR(directory.attr.mode))
        return false;
    TRY(tree_names(image, &directory, names));

    EACH_VALUE (const char, name, names) {
        AUTO(tree_version_clear) struct version child = {0};
        TRY(tree_child(image, &directory, name, &child));
        if (child.attr.mode)
            return true;
    }
    return false;
}

static int request(const struct past *now, GPtrArray *changes)
{
    EACH (const struct net_change, change, changes) {
        const struct source *source;

        TRY(find_remote(now, change, &source));
        for (g_autofree char *path = g_strdup(change->path); ux_path_below(path, source->path);
             *strrchr(path, '/') = '\0')
            prefetch_request(remote_spec(source->attached), ux_path_below(path, source->path));
    }
    return prefetch_check();
}

static int take_back(struct past *now, const struct ux_reversal *reversal, GPtrArray *changes,
                     struct ux_commit_result *result)
{
    for (unsigned i = changes->len; i-- > 0;) {
        const struct net_change *change = changes->pdata[i];

        if (TRY(check(now, reversal, change, result)))
            continue;
        if (S_ISDIR(change->modes[0]) || !TRY(is_occupied(now->editor->image, change->path)))
            TRY(put_back(now, change));
        else if (change->modes[0])
            return ux_remedy(
                ux_refuse(-ENOTEMPTY,
                          "%s was a file, and is now a directory with other files in it",
                          change->path),
                "move those away first");
    }
    return 0;
}

int sources_take_back(struct past *now, const struct ux_reversal *reversal,
                      struct ux_commit_result *result)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GVariant) table = NULL;
    g_autoptr(GTree) changes = NULL;

    TRY(collect_changes(now->store, reversal->revision - reversal->is_undo,
                        reversal->is_undo ? reversal->revision : now->archive->last, &changes));
    EACH_IN_TREE (struct net_change, change, changes)
        if (!reversal->paths || ux_path_within_any(change->path, reversal->paths))
            g_ptr_array_add(wanted, change);
    if (wanted->len == 0)
        return 0;
    TRY(catalog_sources(now->store, &table));
    base_attach(now->base, table, now->store->path, NULL);
    TRY(request(now, wanted));
    return take_back(now, reversal, wanted, result);
}
