/* The change list between two trees of history. */
#include "commit/commit.h"
#include "diff/derived.h"
#include "history/internal.h"
#include "workspace/workspace.h"

/* A path at which the two trees differ. `entries` has the old and the new entry, or NULL. */
struct difference {
    struct tree_entry *entries[2];

    /* The deletion or addition that makes a move together with this one. */
    const struct difference *counterpart;

    char path[];
};

struct comparer {
    struct past *past;
    const struct comparison *comparison;
    struct lister lister;
    GPtrArray *differences;
    struct missing_rules rules;
};

static void comparer_clear(struct comparer *comparer)
{
    diff_lister_clear(&comparer->lister);
    g_ptr_array_unref(comparer->differences);
    missing_rules_clear(&comparer->rules);
}

int history_state(struct past *past, uint64_t revision, struct tree_entry **ret)
{
    struct tree_entry *now;

    if (revision != UX_REVISION_NOW) {
        TRY(history_check_state(past->store, revision));
        return archive_whole_state(past->archive, revision, ret);
    }
    TRY(archive_now(past->archive, &now));
    *ret = tree_entry_ref(now);
    return 0;
}

static int note(void *context, const char *path, struct tree_entry *old, struct tree_entry *new)
{
    struct comparer *comparer = context;

    if (!base_commits(comparer->past->base, path))
        return 0;
    struct difference *difference = g_malloc(sizeof *difference + strlen(path) + 1);

    *difference = (struct difference){
        {tree_entry_exists(old) ? old : NULL, tree_entry_exists(new) ? new : NULL}};
    memcpy(difference->path, path, strlen(path) + 1);
    g_ptr_array_add(comparer->differences, difference);
    return (old && old->storage == STORAGE_UNKNOWN) || (new &&new->storage == STORAGE_UNKNOWN)
               ? OVERLAY_SKIP
               : 0;
}

static void find_moves(GPtrArray *differences)
{
    g_autoptr(GHashTable) deleted = tree_entry_table_new(NULL);

    EACH (struct difference, each, differences)
        if (!each->entries[1] && !tree_entry_is_directory(each->entries[0]))
            g_hash_table_insert(deleted, each->entries[0], each);
    EACH (struct difference, each, differences) {
        struct difference *counterpart =
            each->entries[0] ? NULL : g_hash_table_lookup(deleted, each->entries[1]);

        if (counterpart && !counterpart->counterpart &&
            tree_entry_has_same_contents(counterpart->entries[0], each->entries[1])) {
            counterpart->counterpart = each;
            each->counterpart = counterpart;
        }
    }
}

/* Contents that are the same on both sides are never read, so they need not be located. */
static const struct stored_entry *add_unread(struct comparer *comparer, const char *path,
                                             struct tree_entry *entry)
{
    struct past *past = comparer->past;

    if (!g_hash_table_contains(past->contents, entry))
        g_hash_table_insert(
            past->contents, tree_entry_ref(entry),
            stored_entry_new(past->archive, comparer->comparison->revisions[0], path, entry));
    return g_hash_table_lookup(past->contents, entry);
}

/* Returns whether history has all the contents that DIFFERENCE needs. */
static int find_contents(struct comparer *comparer, const struct difference *difference,
                         const struct stored_entry **stored)
{
    struct tree_entry *const *entries = difference->entries;
    const struct difference *old =
        difference->counterpart && !entries[0] ? difference->counterpart : difference;
    bool has_all = true;

    if (difference->counterpart || (entries[0] && entries[1] && !S_ISDIR(entries[0]->attr.mode) &&
                                    tree_entry_has_same_contents(entries[0], entries[1]))) {
        stored[0] = stored[1] = add_unread(comparer, old->path, old->entries[0]);
        return true;
    }
    for (int side = 0; side < 2; side++) {
        if (!entries[side])
            continue;
        if (S_ISDIR(entries[side]->attr.mode) && entries[side]->storage != STORAGE_UNKNOWN)
            continue;
        TRY(past_find_contents(comparer->past, comparer->comparison->revisions[side],
                               difference->path, entries[side], &stored[side]));
        has_all &= stored[side] != NULL;
        stored[side] = stored[side] ?: add_unread(comparer, difference->path, entries[side]);
    }
    return has_all;
}

static void note_missing(struct comparer *comparer, const char *path)
{
    g_autofree char *whole = NULL;

    if (!comparer->comparison->missing)
        return;
    if (!missing_rules_tolerate(&comparer->rules, path, &whole))
        g_ptr_array_add(comparer->comparison->missing, g_strdup(path));
    else if (derived_covers(comparer->rules.derived, path, false))
        g_ptr_array_add(comparer->lister.changes->spared, g_strdup(path));
}

static int add(struct comparer *comparer, const struct difference *difference)
{
    const struct stored_entry *stored[2] = {0};
    struct tree_entry *const *entries = difference->entries;
    const bool has_all = TRY(find_contents(comparer, difference, stored));

    if (!has_all || (entries[0] && entries[0]->is_unsure) || (entries[1] && entries[1]->is_unsure))
        note_missing(comparer, difference->path);
    for (int side = 0; side < 2; side++) {
        if (entries[side])
            diff_lister_note_child(&comparer->lister, side, difference->path);
        if (!entries[side] || (!has_all && comparer->comparison->missing))
            continue;
        const char *origin = difference->counterpart && side ? difference->counterpart->path : NULL;

        diff_lister_add(&comparer->lister, side, difference->path, &entries[side]->attr, origin)
            ->node = stored_add_node(comparer->past->listed, entries[side], stored[side]);
    }
    return 0;
}

int history_compare(struct past *past, const struct comparison *comparison, struct ux_changes **ret)
{
    const uint64_t *revisions = comparison->revisions, last = past->archive->last;

    past->listed = image_new(NULL, past->workspace);
    past->listed->home = past->listed->top;
    AUTO(comparer_clear)
    struct comparer comparer = {past, comparison, diff_lister_begin(past->listed), ux_list_new()};

    comparer.lister.changes->spared = ux_list_new();
    TRY(missing_rules_begin(past, revisions[0], &comparer.rules));
    TRY(archive_compare(past->archive, NULL, comparison->trees[0], comparison->trees[1], note,
                        &comparer));
    find_moves(comparer.differences);
    EACH (const struct difference, difference, comparer.differences)
        TRY(add(&comparer, difference));
    TRY(sources_list(past, MIN(revisions[0], last), MIN(revisions[1], last), &comparer.lister));
    *ret = diff_lister_end(&comparer.lister);
    return 0;
}

/* As history_compare(), and on success the change list takes ownership of *PAST. */
static int hand_over(struct past **past, const struct comparison *comparison,
                     struct ux_changes **ret)
{
    TRY(history_compare(*past, comparison, ret));
    (*ret)->release = (GDestroyNotify)past_free;
    (*ret)->lender = g_steal_pointer(past);
    return 0;
}

static int diff(struct store *store, uint64_t from, uint64_t to, GPtrArray *missing,
                struct ux_changes **ret)
{
    OWNED(past) past = NULL;
    OWNED(tree_entry) old = NULL;
    OWNED(tree_entry) new = NULL;

    TRY(past_open(store, &past));
    TRY(history_state(past, from, &old));
    TRY(history_state(past, to, &new));
    return hand_over(&past, &(struct comparison){{from, to}, {old, new}, missing}, ret);
}

int ux_history_diff(struct ux_workspace *workspace, uint64_t from, uint64_t to, GPtrArray *missing,
                    struct ux_changes **ret)
{
    STORE_LOCK(workspace->store);
    TRY(commit_recover(workspace->store));
    return diff(workspace->store, from, to, missing, ret);
}

int ux_history_show(struct ux_workspace *workspace, uint64_t number, GPtrArray *missing,
                    struct ux_changes **ret)
{
    struct store *store = workspace->store;
    OWNED(past) past = NULL;
    struct versions *versions;

    STORE_LOCK(store);
    TRY(history_check_revision(store, number));
    if (TRY(history_is_snapshot(store, number)))
        return diff(store, number - 1, number, missing, ret);
    TRY(past_open(store, &past));
    TRY(archive_versions(past->archive, number, &versions));
    const struct comparison comparison = {
        {number - 1, number}, {versions->before, versions->after}, missing};
    return hand_over(&past, &comparison, ret);
}

static int try_words(void *spec, const char *path, struct tree_entry *unused,
                     struct tree_entry *entry)
{
    if (tree_entry_exists(entry))
        ux_pathspec_match(spec, path, S_ISDIR(entry->attr.mode));
    return ux_pathspec_has_unmatched(spec) ? 0 : OVERLAY_SKIP;
}

int ux_history_list_reversed(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                             struct ux_changes **ret)
{
    return reversal->is_undo
               ? ux_history_show(workspace, reversal->revision, NULL, ret)
               : ux_history_diff(workspace, reversal->revision, UX_REVISION_NOW, NULL, ret);
}

int ux_history_select(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                      struct ux_pathspec *spec, char ***ret)
{
    OWNED(ux_changes) changes = NULL;
    OWNED(tree_entry) then = NULL;

    TRY(ux_history_list_reversed(workspace, reversal, &changes));
    *ret = ux_changes_select(changes, spec);
    if (reversal->is_undo || !ux_pathspec_has_unmatched(spec))
        return 0;
    struct past *past = changes->lender;

    STORE_LOCK(workspace->store);
    TRY(history_state(past, reversal->revision, &then));
    return archive_compare(past->archive, NULL, NULL, then, try_words, spec);
}
