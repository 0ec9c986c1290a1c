/* Merges an index entry by entry, so that what either side had staged stays staged. */
#include <string.h>

#include "git/renames.h"

struct stager {
    struct repository *repo;
    struct checkout *checkout;
    const struct gitindex *sides[SIDES];
    const struct commit *heads[SIDES], *next_head;
    GTree *edits;
};

static bool is_plain(struct index_slot slot)
{
    return slot.count == 0 || slot.entries->stage == 0;
}

static struct item item_of(struct index_slot slot)
{
    return slot.count > 0 ? slot.entries->item : (struct item){0};
}

/*
 * Stages ITEM at PATH. Reuses a side's entry if that has ITEM, for its cached stat data. Otherwise
 * copies the sides' flags, such as skip-worktree.
 */
static void put_item(struct stager *stager, const char *path, const struct index_slot slots[SIDES],
                     const struct item *item)
{
    struct index_entry entry = {path, *item};

    for (enum git_side side = SIDE_OURS; side < SIDES; side++) {
        if (index_slot_is(slots[side], item)) {
            index_edit(stager->edits, path, slots[side]);
            return;
        }
        entry.flags = slots[side].count > 0 ? slots[side].entries->flags : entry.flags;
    }
    index_edit(stager->edits, path,
               (struct index_slot){&entry, item->mode && item->mode != MODE_TREE});
}

static bool is_committed(const struct stager *stager, enum git_side side, const char *path,
                         struct index_slot slot)
{
    const struct item item = repository_item(stager->repo, stager->heads[side], path);
    return index_slot_is(slot, &item);
}

static void report(struct stager *stager, const char *relative, const char *reason)
{
    g_autofree char *path = repository_path(stager->repo, stager->checkout, relative);
    git_conflict_report(&stager->repo->work->outcome, path, false, reason);
}

static void settle_conflict(struct stager *stager, const char *path,
                            const struct index_slot slots[SIDES])
{
    const struct item items[] = {item_of(slots[0]), item_of(slots[1]), item_of(slots[2])};
    const enum git_side winner = git_conflict_choose(stager->repo, stager->checkout, path);
    struct item item;

    if (winner != SIDE_NEITHER) {
        index_edit(stager->edits, path, slots[winner]);
    } else if (is_plain(slots[0]) && is_plain(slots[1]) && is_plain(slots[2]) &&
               git_conflict_resolve(stager->repo, stager->checkout, path, items, &item)) {
        put_item(stager, path, slots, &item);
    } else {
        report(stager, path, "staged or committed differently on both sides");
    }
}

/* One side may have a file where the other has a directory. Returns whether our entry may go in. */
static bool make_way(struct stager *stager, const char *path)
{
    g_autoptr(GPtrArray) others = index_in_the_way(stager->sides[SIDE_THEIRS], path);

    EACH (const char, other, others) {
        if (index_slot_equal(index_find(stager->sides[SIDE_BASE], other),
                             index_find(stager->sides[SIDE_THEIRS], other)))
            continue; /* only the transaction changed that entry, by removing it */
        const char *outer = strlen(other) < strlen(path) ? other : path;
        const enum git_side winner = git_conflict_choose(stager->repo, stager->checkout, outer);

        if (winner == SIDE_NEITHER)
            report(stager, outer, "a file on one side, and a directory on the other");
        if (winner != SIDE_OURS)
            return false;
        index_edit(stager->edits, other, (struct index_slot){0});
    }
    return true;
}

/*
 * If neither side has staged a change to PATH, gives the index what the next HEAD has there.
 * Returns whether it did.
 */
static bool follow_head(struct stager *stager, const char *path,
                        const struct index_slot slots[SIDES])
{
    const struct item item = repository_item(stager->repo, stager->next_head, path);

    if (!is_committed(stager, SIDE_OURS, path, slots[SIDE_OURS]) ||
        !is_committed(stager, SIDE_THEIRS, path, slots[SIDE_THEIRS]) ||
        (index_slot_is(slots[SIDE_OURS], &item) && index_slot_is(slots[SIDE_THEIRS], &item)))
        return false;
    put_item(stager, path, slots, &item);
    return true;
}

static void merge_path(struct stager *stager, const char *path)
{
    struct index_slot slots[SIDES];

    for (enum git_side side = 0; side < SIDES; side++)
        slots[side] = index_find(stager->sides[side], path);
    if ((slots[SIDE_OURS].count > 0 && slots[SIDE_THEIRS].count == 0 && !make_way(stager, path)) ||
        follow_head(stager, path, slots) ||
        index_slot_equal(slots[SIDE_OURS], slots[SIDE_THEIRS]) ||
        index_slot_equal(slots[SIDE_OURS], slots[SIDE_BASE]))
        return;
    if (index_slot_equal(slots[SIDE_BASE], slots[SIDE_THEIRS]))
        index_edit(stager->edits, path, slots[SIDE_OURS]);
    else
        settle_conflict(stager, path, slots);
}

static int merge_committed(void *context, const char *path, const struct item *old,
                           const struct item *new)
{
    struct stager *stager = context;

    if (!g_tree_lookup(stager->edits, path))
        merge_path(stager, path);
    return 0;
}

bool staging_ensure(struct repository *repo, struct index_slot slot)
{
    for (unsigned i = 0; i < slot.count && !repo->is_partial; i++) {
        const struct item *item = &slot.entries[i].item;

        if (item->mode != MODE_SUBMODULE && !git_objects_ensure(repo->objects, &item->id))
            return false;
    }
    return true;
}

bool staging_has_cached(struct repository *repo, const struct gitindex *index)
{
    EACH_OF (const git_oid, id, index_cached_ids(index))
        if (!git_objects_has(repo->objects, id))
            return false;
    return true;
}

/*
 * If the merged entries are the same as the transaction's, its index file lands as it is, with all
 * its caches. BYTES is that file, or NULL if it cannot be used.
 */
static int merge(struct stager *stager, const struct gitfile *file, GBytes *bytes)
{
    struct repository *repo = stager->repo;
    struct checkout *checkout = stager->checkout;
    g_autoptr(GPtrArray) ours = index_diff(stager->sides[SIDE_BASE], stager->sides[SIDE_OURS]);
    unsigned staged = 0;

    EACH (const char, path, ours) {
        const struct index_slot slot = index_find(stager->sides[SIDE_OURS], path);

        if (!staging_ensure(repo, slot)) {
            git_conflict_raise(repo, true, "git lacks what the transaction staged for %.200s",
                               path);
            return 0;
        }
        staged += !is_committed(stager, SIDE_OURS, path, slot);
    }
    if (staged > 0)
        repository_say(repo, "%s staged", repository_count(staged, "file").text);
    if (checkout->work_tree)
        renames_edit_index(repo, checkout, stager->sides, stager->edits);
    EACH (const char, path, ours)
        if (!g_tree_lookup(stager->edits, path))
            merge_path(stager, path);
    if (stager->next_head && stager->heads[SIDE_THEIRS])
        gittree_diff(repo->trees, &stager->heads[SIDE_THEIRS]->tree, &stager->next_head->tree,
                     merge_committed, stager);
    checkout_edit_index(checkout, stager->edits);
    if (!file || !file->node)
        return 0;
    g_autoptr(GPtrArray) theirs =
        index_diff(stager->sides[SIDE_OURS], checkout->next ?: checkout->index);

    if (theirs->len == 0 && bytes) {
        checkout->next_bytes = g_bytes_ref(bytes);
        checkout->mtime = file->node->attr.mtime;
    } else {
        /* git trusts an entry only if its file is older than the index. */
        checkout->mtime = MIN(checkout->mtime ?: INT64_MAX, file->node->attr.mtime);
    }
    return 0;
}

/*
 * Returns whether INDEX can land as it is. git may have pruned objects that its caches name, and
 * removes the shared index of a split index when that is old.
 */
static int is_usable(struct repository *repo, const struct checkout *checkout,
                     const struct gitindex *index)
{
    if (!staging_has_cached(repo, index))
        return false;
    if (!index_shared_name(index))
        return true;
    g_autofree char *name = g_strconcat(checkout->prefix, index_shared_name(index), NULL);
    const struct gitfile *file = g_tree_lookup(repo->dir->changed, name);

    return TRY(gitdir_has(repo->dir, name)) || (file && file->node);
}

int staging_merge(struct repository *repo, struct checkout *checkout)
{
    const struct gitfile *file = g_tree_lookup(repo->dir->changed, checkout->index_name);
    g_autoptr(GTree) edits = index_edits_new();
    g_autoptr(GBytes) bytes = NULL;
    const struct gitindex *base = NULL, *ours = NULL;

    if (checkout_next_commit(repo, checkout) == checkout_commit(repo, checkout, SIDE_THEIRS) &&
        (!file || !TRY(gitdir_differs(repo->dir, SIDE_OURS, checkout->index_name))))
        return 0;
    if (!file && !checkout->work_tree)
        return 0;
    const int r = checkout_read_index(repo, checkout, SIDE_OURS, &ours)
                      ?: checkout_read_index(repo, checkout, SIDE_BASE, &base);

    if (r == UX_DAMAGED || r == -ENODATA) {
        git_conflict_raise(repo, true, "%s",
                           ours ? "both sides staged changes, and what they started from is lost"
                                : "the transaction's index is damaged");
        return 0;
    }
    TRY(r);
    TRY(checkout_load_index(repo, checkout));
    if (TRY(is_usable(repo, checkout, ours)))
        TRY(gitdir_read(repo->dir, SIDE_OURS, checkout->index_name, &bytes));

    struct stager stager = {repo,
                            checkout,
                            {base, ours, checkout->index},
                            .next_head = checkout_next_commit(repo, checkout),
                            .edits = edits};
    for (enum git_side side = 0; side < SIDES; side++)
        stager.heads[side] = checkout_commit(repo, checkout, side);
    return merge(&stager, file, bytes);
}
