/* Of a source, history has only what was published to it: each edit, with the contents before and
 * after. */
#include <fcntl.h>
#include <string.h>

#include "history/past.h"

/* One path, over some revisions. The first of each pair is before them, and the second after. */
struct stretch {
    char *path;
    GVariant *spec;
    uint32_t modes[2];
    char *files[2];
};

static void stretch_free(void *pointer)
{
    struct stretch *stretch = pointer;

    g_variant_unref(stretch->spec);
    g_free(stretch->files[0]);
    g_free(stretch->files[1]);
    g_free(stretch->path);
    g_free(stretch);
}

static void add_edits(const struct store *store, uint64_t revision, GVariant *source,
                      GTree *stretches)
{
    g_autoptr(GArray) edits = outgoing_edits(store, revision, source);

    for (unsigned i = 0; i < edits->len; i++) {
        const struct edit *edit = &g_array_index(edits, struct edit, i);
        g_autofree char *path =
            g_build_filename(store->workspace, spec_text(source, "path"), edit->path, NULL);
        struct stretch *stretch = g_tree_lookup(stretches, path);

        if (!stretch) {
            stretch = g_new(struct stretch, 1);
            *stretch = (struct stretch){g_steal_pointer(&path),
                                        g_variant_ref(source),
                                        {edit->old_mode},
                                        {outgoing_displaced(edit)}};
            g_tree_insert(stretches, stretch->path, stretch);
        }
        g_free(stretch->files[1]);
        stretch->files[1] = g_strdup(edit->file);
        stretch->modes[1] = edit->new_mode;
    }
}

static int gather(struct store *store, uint64_t from, uint64_t to, GTree **ret)
{
    *ret = g_tree_new_full(ux_compare_keys, NULL, NULL, stretch_free);
    for (uint64_t revision = from + 1; revision <= to; revision++) {
        g_autoptr(GVariantIter) sources = NULL;
        g_autoptr(GVariant) record = NULL;

        TRY(revision_get(store, revision, &record));
        g_variant_lookup(record, "sources", "aa{sv}", &sources);
        for (GVariant *source; sources && (source = g_variant_iter_next_value(sources));
             g_variant_unref(source))
            add_edits(store, revision, source, *ret);
    }
    return 0;
}

static int make_node(struct image *image, uint32_t mode, const char *file, struct image_node **ret)
{
    struct attr attr = {.uid = geteuid(), .gid = getegid()};

    if (!S_ISDIR(mode))
        TRY_AS(attr_read(AT_FDCWD, file, &attr, NULL), "the store lacks %s", file);
    attr.mode = mode;
    attr.nlink = S_ISDIR(mode);
    attr.gid = getegid();
    *ret = image_add_node(
        image, 0, &attr,
        &(struct staged){.content = S_ISDIR(mode) ? CONTENT_INLINE : CONTENT_FOREIGN});
    (*ret)->foreign = g_strdup(file);
    return 0;
}

/* With the directories on the way: in a bucket, one is gone with the last thing in it. */
static int put(struct editor *editor, const char *path, uint32_t mode, const char *file)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct image_node *node = NULL;
    struct image_name *name;

    TRY(editor_name(editor, path, &name));
    if (!name && mode) {
        TRY(put(editor, above, S_IFDIR | 0755, NULL));
        TRY(editor_name(editor, path, &name));
    }
    if (!name || (S_ISDIR(mode) && name->node && name->node->names))
        return 0;
    if (mode)
        TRY(make_node(editor->image, mode, file, &node));
    editor_put(name, node);
    return 0;
}

int sources_imagine(struct past *old, struct past *new, uint64_t from, uint64_t to)
{
    struct past *const pasts[] = {from < to ? old : new, from < to ? new : old};
    g_autoptr(GTree) stretches = NULL;

    TRY(gather(old->store, MIN(from, to), MAX(from, to), &stretches));
    EACH_IN_TREE (const struct stretch, stretch, stretches) {
        g_autofree char *top =
            ux_path_join(old->store->workspace, spec_text(stretch->spec, "path"));
        for (size_t i = 0; i < G_N_ELEMENTS(pasts); i++) {
            TRY(put(pasts[i]->editor, top, S_IFDIR | 0755, NULL));
            TRY(put(pasts[i]->editor, stretch->path, stretch->modes[i], stretch->files[i]));
        }
    }
    return 0;
}

int sources_hold(struct store *store, const char *path)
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

static int find_remote(const struct past *now, const struct stretch *stretch,
                       const struct source **ret)
{
    EACH (const struct source, source, base_attached(now->base)) {
        *ret = source;
        if (spec_is_same(remote_spec(source->attached), stretch->spec))
            return 0;
    }
    return ux_remedy(ux_refuse(-ENOENT, "%s was in a source that has been removed", stretch->path),
                     "add %s at %s again, or restore other paths by name",
                     spec_text(stretch->spec, "url"), spec_text(stretch->spec, "path"));
}

/* What never got there, or was put back by someone else, is no conflict. */
static int check(const struct past *now, const struct stretch *stretch,
                 struct ux_commit_result *conflicts)
{
    const struct source *source;

    TRY(find_remote(now, stretch, &source));
    const char *below = ux_path_below(stretch->path, source->path);

    if (!conflicts || S_ISDIR(stretch->modes[0]) || S_ISDIR(stretch->modes[1]) ||
        TRY(remote_equals(source->attached, below, stretch->modes[1], stretch->files[1])) ||
        TRY(remote_equals(source->attached, below, stretch->modes[0], stretch->files[0])))
        return 0;
    ux_commit_result_add_conflict(conflicts, ux_path_relative(stretch->path, now->store->workspace),
                                  "changed since", UX_CONFLICT_CHANGED);
    return 0;
}

/* A directory that others have put something in stays. */
static int is_occupied(const struct image *image, const char *path)
{
    AUTO(version_clear) struct version directory = tree_find(image, path);
    g_autoptr(GHashTable) names = tree_names_new();

    if (!S_ISDIR(directory.attr.mode))
        return false;
    TRY(tree_names(image, &directory, names));

    g_autoptr(GPtrArray) all = ux_table_values(names);
    EACH (const char, name, all) {
        AUTO(version_clear) struct version child = {0};
        TRY(tree_child(image, &directory, name, &child));
        if (child.attr.mode)
            return true;
    }
    return false;
}

static int request(const struct past *now, GPtrArray *stretches)
{
    EACH (const struct stretch, stretch, stretches) {
        const struct source *source;

        TRY(find_remote(now, stretch, &source));
        for (g_autofree char *path = g_strdup(stretch->path); ux_path_below(path, source->path);
             *strrchr(path, '/') = '\0')
            prefetch_request(remote_spec(source->attached), ux_path_below(path, source->path));
    }
    return prefetch_check();
}

static int take_back(struct past *now, GPtrArray *stretches, struct ux_commit_result *conflicts)
{
    for (unsigned i = stretches->len; i-- > 0;) {
        const struct stretch *stretch = stretches->pdata[i];

        TRY(check(now, stretch, conflicts));
        if (S_ISDIR(stretch->modes[0]) || !TRY(is_occupied(now->editor->image, stretch->path)))
            TRY(put(now->editor, stretch->path, stretch->modes[0], stretch->files[0]));
        else if (stretch->modes[0])
            return ux_remedy(
                ux_refuse(-ENOTEMPTY,
                          "%s was a file, and is now a directory with other files in it",
                          stretch->path),
                "move those away first");
    }
    return 0;
}

int sources_take_back(struct past *now, uint64_t from, uint64_t to, const char *const *paths,
                      struct ux_commit_result *conflicts)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GVariant) table = NULL;
    g_autoptr(GTree) stretches = NULL;

    TRY(gather(now->store, from, to, &stretches));
    EACH_IN_TREE (struct stretch, stretch, stretches)
        if (!paths || ux_path_within_any(stretch->path, paths))
            g_ptr_array_add(wanted, stretch);
    if (wanted->len == 0)
        return 0;
    TRY(catalog_sources(now->store, &table));
    base_attach(now->base, table, now->store->path, NULL);
    TRY(request(now, wanted));
    return take_back(now, wanted, conflicts);
}
