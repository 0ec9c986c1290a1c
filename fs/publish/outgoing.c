/* Turns a change list into each remote's edits, and stores their contents in the revision. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "publish/publish.h"
#include "revision/contents.h"
#include "sys/durable.h"
#include "sys/signals.h"

#define EDITS "a(ayuuayb)"

struct preparer {
    struct store *store;
    uint64_t revision;
    struct ux_changes *changes;
    struct base *live;
    struct barrier *barrier;
    struct publication *result;
    const struct source *source;
    GVariantBuilder *edits;
    GArray *prints; /* two fingerprints for each edit: of its old contents and of its new */
    unsigned count; /* the edits of this source so far */
};

/* A path that may change: as the remote has it now, and as the transaction leaves it. */
struct touched {
    struct version new;
    struct attr old;
    const char *from; /* the path that the file there was moved from, or NULL */
    bool is_leaf;
};

void publish_clear_publication(struct publication *publication)
{
    g_clear_pointer(&publication->sources, g_variant_unref);
}

static char *folder_of(const struct store *store, uint64_t revision, GVariant *spec)
{
    g_autofree char *home = spec_home(spec, store->path);
    return g_strdup_printf("%s/revisions/%" PRIu64 "/source-%s", store->path, revision,
                           ux_path_name(home));
}

static void edit_clear(void *edit)
{
    g_free((char *)((struct edit *)edit)->file);
}

GArray *outgoing_edits(const struct store *store, uint64_t revision, GVariant *source)
{
    GArray *edits = ux_array_of(struct edit);
    g_autofree char *folder = folder_of(store, revision, source);
    struct edit edit;
    gboolean is_leaf;

    g_array_set_clear_func(edits, edit_clear);
    EACH_TUPLE (source, "edits", EDITS, "(^&ayuu^&ayb)", &edit.path, &edit.old_mode, &edit.new_mode,
                &edit.version, &is_leaf) {
        edit.is_leaf = is_leaf;
        edit.file = g_strdup_printf("%s/%u", folder, edits->len);
        g_array_append_val(edits, edit);
    }
    return edits;
}

char *outgoing_displaced(const struct edit *edit)
{
    return g_strconcat(edit->file, ".old", NULL);
}

struct fingerprint outgoing_fingerprint(GVariant *source, unsigned edit, bool is_new)
{
    g_autoptr(GVariant) prints = g_variant_lookup_value(source, "prints", G_VARIANT_TYPE("a(tt)"));
    struct fingerprint print = {0};

    if (prints && 2 * edit + is_new < g_variant_n_children(prints))
        g_variant_get_child(prints, 2 * edit + is_new, "(tt)", &print.low, &print.high);
    return print;
}

int outgoing_open(const char *file, uint32_t mode, struct fingerprint print, const char *path,
                  struct content *ret)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct image_node node = {.staged.content = CONTENT_FOREIGN, .foreign = (char *)file};
    struct fingerprint found = print;

    if (attr_read(AT_FDCWD, file, &node.attr, NULL) < 0 || (node.attr.mode ^ mode) & S_IFMT)
        return contents_fail(UX_DAMAGED, path);
    TRY(content_open(NULL, &node, NULL, NULL, &content));
    if (fingerprint_known(print))
        TRY(content_fingerprint(&content, &found));
    if (!fingerprint_equal(found, print))
        return contents_fail(UX_DAMAGED, path);
    *ret = content;
    content = CONTENT_NONE;
    return 0;
}

static int write_contents(struct preparer *p, const struct content *content, uint32_t mode,
                          const char *file)
{
    const void *bytes = content->bytes ? g_bytes_get_data(content->bytes, NULL) : NULL;

    p->result->bytes += content->size;
    if (S_ISLNK(mode)) {
        g_autofree char *target = g_strndup(bytes, content->size);
        TRY(DURABLE(symlink(target, file)));
        return durable_barrier_add_filesystem(p->barrier, p->store->fd);
    }
    AUTO_FD fd = TRY(DURABLE(open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
    TRY(content_copy(content, fd));
    return durable_barrier_add(p->barrier, fd);
}

/* Stores the contents of VERSION in FILE or, with a NULL version, what the remote has at PATH. */
static int save(struct preparer *p, const struct version *version, const char *path, uint32_t mode,
                const char *file)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    g_array_set_size(p->prints, p->prints->len + 1);
    if (!mode || S_ISDIR(mode))
        return 0;
    TRY(version ? diff_version_open(p->changes, version, &content)
                : content_open(NULL, NULL, p->live, path, &content));
    TRY(content_fingerprint(&content,
                            &g_array_index(p->prints, struct fingerprint, p->prints->len - 1)));
    return TRY_AS(write_contents(p, &content, mode, file), "cannot keep %s in the store", path);
}

/* PROPERTIES may be NULL. */
static int save_properties(struct barrier *barrier, const char *properties, const char *file)
{
    g_autofree char *path = properties_path(file);

    if (!properties)
        return 0;

    AUTO_FD fd = TRY_AS(DURABLE(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
                        "cannot write %s", path);

    TRY_AS(file_write(fd, properties, strlen(properties), 0), "cannot write %s", path);
    return TRY_AS(durable_barrier_add(barrier, fd), "cannot write %s", path);
}

/* The file name in PINS under which properties_load() finds the properties of PATH. */
static char *name_in_pins(const char *pins, const char *path)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    return ux_path_join(pins, name);
}

/* A file that an undo puts back, or that is moved, retains the properties that it had. */
static int choose_properties(struct preparer *p, const struct touched *touched, struct remote *live,
                             char **ret)
{
    const char *pins = remote_pins(p->source->attached);
    const char *from = touched->from ? ux_path_below(touched->from, p->source->path) : NULL;
    const struct image_node *node = touched->new.node;
    g_autofree char *saved = node && node->foreign ? g_strdup(node->foreign)
                             : pins                ? name_in_pins(pins, touched->new.path)
                                                   : NULL;
    struct object object = {0};

    if (saved)
        TRY(properties_load(saved, ret));
    if (from && !*ret)
        TRY(remote_find(live, from, false, &object));
    return S_ISREG(object.mode) ? remote_properties(live, from, ret) : 0;
}

static int save_edit_properties(struct preparer *p, const struct touched *touched,
                                struct remote *live, const struct edit *edit)
{
    g_autofree char *displaced = outgoing_displaced(edit), *old = NULL, *new = NULL;

    if (S_ISREG(edit->old_mode))
        TRY(remote_properties(live, edit->path, &old));
    if (S_ISREG(edit->new_mode))
        TRY(choose_properties(p, touched, live, &new));
    TRY(save_properties(p->barrier, old, displaced));
    return save_properties(p->barrier, new, edit->file);
}

static int add_edit(struct preparer *p, const struct touched *touched, uint32_t old_mode,
                    uint32_t new_mode)
{
    const char *path = touched->new.path, *below = ux_path_below(path, p->source->path);
    g_autofree char *folder = folder_of(p->store, p->revision, remote_spec(p->source->attached));
    g_autofree char *file = g_strdup_printf("%s/%u", folder, p->count++),
                    *old = outgoing_displaced(&(struct edit){.file = file});
    const bool is_leaf = S_ISDIR(new_mode) && touched->is_leaf;
    struct object object = {.version = ""};
    struct source *live;
    struct attr ignored;

    TRY(signals_check());
    if (is_leaf && !remote_capabilities(p->source->attached)->has_empty_directories)
        return ux_remedy(
            ux_refuse(-EINVAL, "%s is an empty directory, which its source cannot store", path),
            "put a file in it, or remove it");
    TRY_AS(base_find(p->live, p->source->path, &ignored, &live), "cannot read %s", p->source->path);
    if (old_mode)
        TRY(remote_find(live->attached, below, false, &object));
    if (object.flags & OBJECT_READ_ONLY)
        return ux_remedy(
            ux_refuse(-EROFS, "%s can no longer be written: something else there has the same name",
                      path),
            "rename one of them there");
    ux_progress("preparing %s", path);
    TRY_AS(SYS(g_mkdir_with_parents(folder, 0700)), "cannot make %s", folder);
    TRY(save(p, NULL, path, old_mode, old));
    TRY(save(p, &touched->new, path, new_mode, file));
    TRY(save_edit_properties(p, touched, live->attached,
                             &(struct edit){below, old_mode, new_mode, .file = file}));
    g_variant_builder_add(p->edits, "(^ayuu^ayb)", below, old_mode, new_mode, object.version,
                          is_leaf);
    return 0;
}

static void touched_free(void *touched)
{
    tree_version_clear(&((struct touched *)touched)->new);
    g_free(touched);
}

/* Adds the path of VERSION to ALL, with the directories above it, which may come or go with it. */
static int add_touched(struct preparer *p, GTree *all, const struct version *version, bool is_new)
{
    for (g_autofree char *path = g_strdup(version->path); strcmp(path, p->source->path) != 0;
         *strrchr(path, '/') = '\0') {
        struct touched *touched = g_tree_lookup(all, path);

        if (!touched) {
            touched = NEW(touched, .new = tree_find(p->changes->image, path));
            g_tree_insert(all, touched->new.path, touched);
            TRY_AS(base_find(p->live, path, &touched->old, NULL), "cannot read %s", path);
        }
        if (is_new && !touched->new.attr.mode)
            return ux_refuse(-EIO, "cannot read %s", path);
        touched->is_leaf |= is_new && strcmp(path, version->path) == 0 && !version->has_children;
    }
    return 0;
}

/*
 * The path that CHANGE's file came from, or NULL. A file that is moved over another is listed as a
 * modification of that one, so only its origin shows the move.
 */
static const char *moved_from(const struct change *change)
{
    const char *origin = change->new->origin;

    if (origin && strcmp(origin, change->new->path) != 0)
        return origin;
    return change->old && change->shown.status == 'R' ? change->old->path : NULL;
}

static bool is_replaced(const struct touched *touched)
{
    return touched->old.mode && touched->new.attr.mode != 0 &&
           S_ISDIR(touched->old.mode) != S_ISDIR(touched->new.attr.mode);
}

static int add_removals(struct preparer *p, GPtrArray *all)
{
    for (unsigned i = all->len; i-- > 0;) {
        const struct touched *touched = all->pdata[i];
        if (touched->old.mode && (!touched->new.attr.mode || is_replaced(touched)))
            TRY(add_edit(p, touched, touched->old.mode, 0));
    }
    return 0;
}

/*
 * Removals come last, so that a moved file is never missing. They come first only if a file must
 * make room for a directory, or the reverse.
 */
static int add_edits(struct preparer *p, GPtrArray *all)
{
    bool needs_room = false;

    EACH (const struct touched, touched, all)
        needs_room |= is_replaced(touched);
    if (needs_room)
        TRY(add_removals(p, all));
    EACH (const struct touched, touched, all)
        if (touched->new.attr.mode &&
            !(S_ISDIR(touched->new.attr.mode) && S_ISDIR(touched->old.mode)))
            TRY(add_edit(p, touched, is_replaced(touched) ? 0 : touched->old.mode,
                         touched->new.attr.mode));
    return needs_room ? 0 : add_removals(p, all);
}

static int sync_folders(struct preparer *p)
{
    g_autofree char *path = folder_of(p->store, p->revision, remote_spec(p->source->attached));

    for (; strcmp(path, p->store->path) != 0; *strrchr(path, '/') = '\0') {
        AUTO_FD fd = TRY(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
        TRY(durable_barrier_add(p->barrier, fd));
    }
    return durable_barrier_wait(p->barrier);
}

static int prepare_source(struct preparer *p, GVariantBuilder *sources)
{
    g_autoptr(GTree) touched = g_tree_new_full(ux_compare_keys, NULL, NULL, touched_free);
    g_autoptr(GVariantBuilder) edits = p->edits = g_variant_builder_new(G_VARIANT_TYPE(EDITS));
    g_autoptr(GArray) prints = p->prints = g_array_new(false, true, sizeof(struct fingerprint));
    g_autoptr(GVariantDict) fields = g_variant_dict_new(remote_spec(p->source->attached));

    p->count = 0;
    g_variant_dict_insert_value(fields, "used", remote_used(p->source->attached));
    EACH (const struct change, change, p->changes->list) {
        if (change->old && ux_path_below(change->old->path, p->source->path))
            TRY(add_touched(p, touched, change->old, false));
        if (!change->new || !ux_path_below(change->new->path, p->source->path))
            continue;
        TRY(add_touched(p, touched, change->new, true));

        struct touched *arrived = g_tree_lookup(touched, change->new->path);
        if (arrived)
            arrived->from = moved_from(change);
    }

    g_autoptr(GPtrArray) in_order = ux_tree_values(touched);
    if (in_order->len > 0 && !spec_is_writable(remote_spec(p->source->attached)))
        return ux_remedy(ux_refuse(-EROFS, "%s is a source that is read-only", p->source->path),
                         "add it with --write");
    TRY(add_edits(p, in_order));
    if (p->count > 0)
        TRY_AS(sync_folders(p), "cannot sync the store");
    p->result->edits += p->count;
    g_variant_dict_insert_value(fields, "edits", g_variant_builder_end(edits));
    g_variant_dict_insert_value(fields, "prints",
                                g_variant_new_fixed_array(G_VARIANT_TYPE("(tt)"), prints->data,
                                                          prints->len, sizeof(struct fingerprint)));
    g_variant_builder_add_value(sources, g_variant_dict_end(fields));
    return 0;
}

int outgoing_prepare(struct store *store, uint64_t revision, struct ux_changes *changes,
                     struct base *live, struct publication *ret)
{
    g_autoptr(GVariantBuilder) sources = g_variant_builder_new(G_VARIANT_TYPE("aa{sv}"));
    AUTO(durable_barrier_clear) struct barrier barrier = {0};
    struct preparer p = {store, revision, changes, live, &barrier, ret};

    EACH (const struct source, source, base_attached(changes->image->base)) {
        p.source = source;
        TRY(prepare_source(&p, sources));
    }
    TRY(prefetch_check()); /* after this, the commit can no longer be repeated to fetch more */
    if (p.source)
        ret->sources = g_variant_ref_sink(g_variant_builder_end(sources));
    return 0;
}

int outgoing_pin_properties(struct image *image, const char *pins)
{
    AUTO(durable_barrier_clear) struct barrier barrier = {0};
    OWNED(ux_changes) changes = NULL;

    if (base_attached(image->base)->len == 0)
        return 0;
    TRY(diff_list(image, &changes));
    TRY_AS(SYS(g_mkdir_with_parents(pins, 0700)), "cannot make %s", pins);
    EACH (const struct change, change, changes->list) {
        const struct image_node *node = change->new ? change->new->node : NULL;
        g_autofree char *properties = NULL;

        if (!node || !node->foreign || !image_is_remote(image, change->new->path))
            continue;
        g_autofree char *file = name_in_pins(pins, change->new->path);
        TRY(properties_load(node->foreign, &properties));
        TRY(save_properties(&barrier, properties, file));
    }

    AUTO_FD folder =
        TRY_AS(SYS(open(pins, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot sync %s", pins);

    TRY_AS(durable_barrier_add(&barrier, folder), "cannot sync %s", pins);
    return TRY_AS(durable_barrier_wait(&barrier), "cannot sync %s", pins);
}
