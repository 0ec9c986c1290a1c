/*
 * The change list between two trees of which one at least is a transaction's. Each side is an image
 * over a base, and the two are walked together. Where both show the same base, only what is staged
 * is visited. A savepoint's base has moved on if its transaction has committed since, so history
 * supplies the files that those revisions changed.
 */

#include <string.h>

#include "control/reach.h"
#include "diff/baselines.h"
#include "history/internal.h"
#include "revision/archive.h"
#include "revision/record.h"
#include "tree/content.h"
#include "tree/tree.h"
#include "workspace/workspace.h"

/* What a revision found at a path. */
struct found {
    uint64_t revision;
    struct tree_entry *entry; /* NULL if there was nothing */
};

struct side {
    GHashTable *found; /* for a savepoint: path -> the struct found of the first revision since */
    struct reading *reading;  /* its `txn` is NULL for a revision, or for the workspace */
    struct source_tree *tree; /* of a revision, or NULL */
};

/* A file of one side, for the list to read. */
struct lent {
    struct stored_contents contents; /* first */
    const struct image *image;
    const struct image_node *node;
    struct archive *archive; /* with `found`, if history has the file instead */
    struct found found;
    struct baselines *baselines; /* with `baseline`, if the file has been edited outside since */
    struct baseline baseline;
    char origin[];
};

struct between {
    struct side sides[2];
    bool has_one_base;
    struct archive *archive;     /* NULL unless a side needs it */
    struct baselines *baselines; /* of the second side, if the first is its savepoint */
    struct image *listed;
    GPtrArray *lent;
    struct lister lister;
};

static void between_free(struct between *between)
{
    if (!between)
        return;
    image_free(between->listed);
    baselines_free(between->baselines);
    g_ptr_array_unref(between->lent);
    for (size_t i = 0; i < G_N_ELEMENTS(between->sides); i++) {
        reading_free(between->sides[i].reading);
        g_clear_pointer(&between->sides[i].found, g_hash_table_unref);
        if (between->sides[i].tree)
            between->sides[i].tree->free(between->sides[i].tree);
    }
    archive_close(between->archive);
    g_free(between);
}

DEFINE_OWNED(between, between_free)

static int open_side(struct store *store, const struct ux_state *state, struct side *side)
{
    if (state->transaction)
        return reach_read_at(store, state->transaction, state->label, &side->reading);

    struct reading *reading = side->reading = reading_new(NULL, false);
    TRY(base_open(&(struct base_options){store->workspace}, &reading->base));
    reading->image = image_new(reading->base, store->workspace);
    if (state->revision == UX_REVISION_NOW)
        return 0;
    TRY(history_open_tree(store, state->revision, &side->tree));
    base_show_tree(reading->base, side->tree);
    return 0;
}

static int note_found(struct between *between, struct side *side, uint64_t revision,
                      const char *relative)
{
    struct archive *archive = between->archive;
    g_autofree char *path = g_canonicalize_filename(relative, archive->store->workspace);
    struct found found = {revision};
    struct versions *versions;

    if (g_hash_table_contains(side->found, path) || !ux_path_below(path, archive->store->workspace))
        return 0;
    TRY(archive_versions(archive, revision, &versions));
    TRY(archive_find(archive, versions->before, path, &found.entry));
    g_hash_table_insert(side->found, g_steal_pointer(&path), g_memdup2(&found, sizeof found));
    return 0;
}

static int find_committed(struct between *between, struct store *store, const char *label,
                          struct side *side)
{
    const struct record *record = label ? side->reading->txn->record : NULL;
    const uint64_t first = record ? record_find_savepoint(record, label)->next_revision : 0;

    side->found = ux_table_new(g_free);
    if (!first)
        return 0;
    TRY(between->archive ? 0 : archive_open_all(store, &between->archive));

    STORE_LOCK(store);
    for (uint64_t revision = MAX(first, between->archive->first);
         revision <= between->archive->last; revision++) {
        g_autoptr(GVariant) stored = NULL;

        TRY(revision_get(store, revision, &stored));
        g_autoptr(GPtrArray) changes = revision_changes(stored);
        EACH (const struct ux_change, change, changes) {
            TRY(note_found(between, side, revision, change->path));
            TRY(change->from ? note_found(between, side, revision, change->from) : 0);
        }
    }
    return 0;
}

static bool is_live(const struct side *side)
{
    const struct txn *txn = side->reading->txn;

    return !side->tree && (!txn || (!*txn->record->snapshot && !*txn->record->parent));
}

static bool have_one_base(const struct side *a, const struct side *b)
{
    const struct txn *first = a->reading->txn, *second = b->reading->txn;

    if (is_live(a) || is_live(b) || !first || !second)
        return is_live(a) && is_live(b);
    return first->record->base == second->record->base &&
           (*first->record->snapshot || first->record->stage == second->record->stage);
}

static int open_lent(const struct stored_contents *stored, struct content *ret)
{
    const struct lent *lent = (const struct lent *)stored;

    if (lent->archive)
        return archive_open_contents(lent->archive, lent->found.revision, lent->origin,
                                     lent->found.entry, ret);
    if (lent->baselines)
        return baselines_open(lent->baselines, lent->origin, &lent->baseline, true, ret);
    return content_open(lent->image, lent->node, lent->image->base, lent->origin, ret);
}

/* Whether the job began its change to the base's VERSION from another, which is still known. */
static bool find_baseline(const struct between *between, const struct version *version,
                          struct baseline *ret)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    return between->baselines && S_ISREG(version->attr.mode) && version->origin &&
           (!version->node || image_has_base_content(version->node)) &&
           baselines_find(between->baselines, version->origin, ret) && S_ISREG(ret->attr.mode) &&
           !baselines_is_current(between->baselines, version->origin, ret) &&
           baselines_open(between->baselines, version->origin, ret, true, &content) == 0;
}

/* FOUND is NULL unless history has VERSION. */
static int add_version(struct between *between, bool is_new, const struct version *version,
                       const struct found *found)
{
    const struct image *image = between->sides[is_new].reading->image;
    const char *origin = version->origin ?: "";
    struct staged staged = {.content = CONTENT_FOREIGN, .changed = ATTR_XATTRS};
    struct lent *lent = g_malloc(sizeof *lent + strlen(origin) + 1);

    *lent = (struct lent){{open_lent}, image, version->node};
    memcpy(lent->origin, origin, strlen(origin) + 1);
    g_ptr_array_add(between->lent, lent);
    if (found) {
        lent->archive = between->archive;
        lent->found = *found;
        staged.xattrs = found->entry->xattrs ? g_bytes_ref(found->entry->xattrs) : NULL;
    } else if (content_xattrs(version->node, image->base, version->origin, &staged.xattrs) < 0) {
        staged.xattrs = NULL;
    }

    struct attr attr = version->attr;
    if (!is_new && !found && find_baseline(between, version, &lent->baseline)) {
        lent->baselines = between->baselines;
        attr.size = lent->baseline.attr.size;
    }

    struct image_node *node = image_add_node(between->listed, 0, &attr, &staged);
    node->stored = &lent->contents;
    diff_lister_add(&between->lister, is_new, version->path, &attr, NULL)->node = node;
    diff_lister_note_child(&between->lister, is_new, version->path);
    return 0;
}

/* A fork has its parent's rows under the same ids, and every write gives a file a new ctime. */
static bool is_same_file(const struct version *old, const struct version *new)
{
    const bool is_staged = old->node && !image_has_base_content(old->node);

    if (is_staged != (new->node && !image_has_base_content(new->node)) ||
        !attr_same_access(&old->attr, &new->attr) || old->attr.size != new->attr.size ||
        old->attr.mtime != new->attr.mtime || old->attr.ctime != new->attr.ctime)
        return false;
    return is_staged ? old->node->id == new->node->id : g_strcmp0(old->origin, new->origin) == 0;
}

static int compare(struct between *between, const struct version *old, const struct version *new);

/* The names in either directory or, if both show the same one of the base, the staged ones. */
static int list_names(const struct between *between, const struct version *const pair[2],
                      GHashTable *names)
{
    const bool shows_same = between->has_one_base && S_ISDIR(pair[0]->attr.mode) &&
                            S_ISDIR(pair[1]->attr.mode) &&
                            g_strcmp0(pair[0]->origin, pair[1]->origin) == 0;

    for (int i = 0; i < 2; i++) {
        if (!shows_same && S_ISDIR(pair[i]->attr.mode))
            TRY(tree_names(between->sides[i].reading->image, pair[i], names));
        if (shows_same && pair[i]->node)
            EACH_KEY (name, pair[i]->node->names)
                g_hash_table_add(names, g_strdup(name));
    }
    return 0;
}

static int compare_entries(struct between *between, const struct version *old,
                           const struct version *new)
{
    g_autoptr(GHashTable) names = ux_table_new(NULL);

    TRY(list_names(between, (const struct version *[]){old, new}, names));
    EACH_VALUE (const char, name, names) {
        AUTO(tree_version_clear) struct version before = {0}, after = {0};

        if (S_ISDIR(old->attr.mode))
            TRY(tree_child(between->sides[0].reading->image, old, name, &before));
        if (S_ISDIR(new->attr.mode))
            TRY(tree_child(between->sides[1].reading->image, new, name, &after));
        TRY(compare(between, &before, &after));
    }
    return 0;
}

static int compare(struct between *between, const struct version *old, const struct version *new)
{
    const char *path = old->path ?: new->path;
    const bool are_directories = S_ISDIR(old->attr.mode) && S_ISDIR(new->attr.mode);

    if (store_is_named(ux_path_name(path)) ||
        (!are_directories && old->attr.mode && is_same_file(old, new)))
        return 0;
    if ((!are_directories || !attr_same_access(&old->attr, &new->attr)) &&
        !g_hash_table_contains(between->sides[0].found, path) &&
        !g_hash_table_contains(between->sides[1].found, path)) {
        TRY(old->attr.mode ? add_version(between, false, old, NULL) : 0);
        TRY(new->attr.mode ? add_version(between, true, new, NULL) : 0);
    }
    return S_ISDIR(old->attr.mode) || S_ISDIR(new->attr.mode) ? compare_entries(between, old, new)
                                                              : 0;
}

/* The walk has passed over the paths that a revision changed. */
static int add_committed(struct between *between, const char *path)
{
    for (int i = 0; i < 2; i++) {
        AUTO(tree_version_clear)
        struct version version = tree_find(between->sides[i].reading->image, path);
        const struct found *found = !version.node && g_strcmp0(version.origin, path) == 0
                                        ? g_hash_table_lookup(between->sides[i].found, path)
                                        : NULL;

        if (found)
            version.attr = found->entry ? found->entry->attr : (struct attr){0};
        if (version.attr.mode && !S_ISDIR(version.attr.mode))
            TRY(add_version(between, i, &version, found));
    }
    return 0;
}

static int compare_all(struct between *between, const struct version *old,
                       const struct version *new)
{
    TRY(compare_entries(between, old, new));
    EACH_IN_TABLE (const char, path, void, unused, between->sides[0].found)
        TRY(add_committed(between, path));
    EACH_IN_TABLE (const char, path, void, unused, between->sides[1].found)
        TRY(g_hash_table_contains(between->sides[0].found, path) ? 0
                                                                 : add_committed(between, path));
    return 0;
}

int ux_history_compare(struct ux_workspace *workspace, const struct ux_state *from,
                       const struct ux_state *to, struct ux_changes **ret)
{
    const char *top = workspace->store->workspace;
    OWNED(between) between = NEW(between, .lent = ux_list_new(), .listed = image_new(NULL, top));
    struct side *sides = between->sides;

    TRY(open_side(workspace->store, from, &sides[0]));
    TRY(open_side(workspace->store, to, &sides[1]));
    TRY(find_committed(between, workspace->store, from->label, &sides[0]));
    TRY(find_committed(between, workspace->store, to->label, &sides[1]));
    between->has_one_base = have_one_base(&sides[0], &sides[1]);
    if (from->label && g_strcmp0(from->transaction, to->transaction) == 0)
        between->baselines = baselines_new(sides[1].reading->image);
    between->listed->home = between->listed->top;
    between->lister = diff_lister_begin(between->listed);

    AUTO(tree_version_clear)
    struct version old = tree_find(sides[0].reading->image, top),
                   new = tree_find(sides[1].reading->image, top);
    const int r = compare_all(between, &old, &new);
    if (r == 0)
        *ret = diff_lister_end(&between->lister);
    diff_lister_clear(&between->lister);
    TRY(r);
    (*ret)->spared = ux_list_new();
    (*ret)->release = (GDestroyNotify)between_free;
    (*ret)->lender = g_steal_pointer(&between);
    return 0;
}
