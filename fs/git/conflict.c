/*
 * Decides who wins where both sides changed the same thing in a repository, and reports conflicts.
 */
#include <stdarg.h>
#include <string.h>

#include "git/repository.h"
#include "sys/libgit2.h"

enum {
    LARGEST_MERGED = 16 << 20,
};

enum git_side git_conflict_winner(const struct git_work *work, const char *path)
{
    const size_t ours = ux_path_longest(path, work->request.options->ours),
                 theirs = ux_path_longest(path, work->request.options->theirs);

    return ours == theirs ? SIDE_NEITHER : ours > theirs ? SIDE_OURS : SIDE_THEIRS;
}

enum git_side git_conflict_choose(struct repository *repo, const struct checkout *checkout,
                                  const char *relative)
{
    g_autofree char *path = repository_path(repo, checkout, relative);
    const enum git_side winner = git_conflict_winner(repo->work, path);

    if (winner == SIDE_THEIRS)
        g_hash_table_add(repo->work->outcome.given_up, g_steal_pointer(&path));
    return winner;
}

void git_conflict_report(struct git_outcome *outcome, const char *path, bool cannot_win,
                         const char *reason)
{
    g_autofree char *whole =
        g_strconcat(reason, cannot_win ? ": only --theirs settles this" : "", NULL);

    if (g_tree_lookup(outcome->conflicts, path))
        return;
    struct git_conflict *conflict = g_malloc(sizeof *conflict + strlen(whole) + 1);

    conflict->kind = cannot_win ? UX_CONFLICT_ONLY_THEIRS : UX_CONFLICT_CHANGED;
    memcpy(conflict->reason, whole, strlen(whole) + 1);
    g_tree_insert(outcome->conflicts, g_strdup(path), conflict);
}

enum git_side git_conflict_raise(struct repository *repo, bool cannot_win, const char *format, ...)
{
    struct git_outcome *outcome = &repo->work->outcome;
    enum git_side winner = git_conflict_winner(repo->work, repo->dir->path)
                               ?: git_conflict_winner(repo->work, repo->shown_path);

    if (winner == SIDE_OURS && cannot_win)
        winner = SIDE_NEITHER;
    if (winner == SIDE_THEIRS)
        g_hash_table_add(outcome->given_up, g_strdup(repo->dir->path));
    g_autofree char *reason = FORMATTED(format);

    if (winner == SIDE_NEITHER)
        git_conflict_report(outcome, repo->shown_path, cannot_win, reason);
    else
        repository_say(repo, "%s; %s wins", reason, winner == SIDE_OURS ? "--ours" : "--theirs");
    return winner;
}

static bool merge_text(struct repository *repo, const struct item sides[SIDES], struct item *ret)
{
    g_autoptr(GPtrArray) texts = ux_list_of(g_bytes_unref);

    for (enum git_side side = 0; side < SIDES; side++) {
        GBytes *text = S_ISREG(sides[side].mode)
                           ? git_objects_read_as(repo->objects, &sides[side].id, GIT_OBJECT_BLOB)
                           : NULL;
        size_t size = 0;
        const void *data = text ? g_bytes_get_data(text, &size) : NULL;

        if (text)
            g_ptr_array_add(texts, text);
        if (!text || size > LARGEST_MERGED || (size > 0 && memchr(data, 0, size)))
            return false;
    }
    g_autoptr(GBytes) merged = libgit2_merge_texts(texts->pdata[SIDE_BASE], texts->pdata[SIDE_OURS],
                                                   texts->pdata[SIDE_THEIRS]);
    const bool has_our_mode = sides[SIDE_OURS].mode != sides[SIDE_BASE].mode;

    if (merged)
        *ret = (struct item){sides[has_our_mode ? SIDE_OURS : SIDE_THEIRS].mode,
                             git_objects_write(repo->objects, GIT_OBJECT_BLOB, merged)};
    return merged;
}

/*
 * Whether ITEM, which the job committed, came from the user. A job can commit contents of its own
 * and leave no file behind, by removing the file again or by `git apply --cached`. So the user must
 * have staged ITEM, or the job must have read the file from the workspace before its index got the
 * entry.
 */
static bool is_users(struct repository *repo, const struct checkout *checkout, const char *relative,
                     const struct item *item)
{
    g_autofree char *path = repository_path(repo, checkout, relative);
    struct stage *stage = repo->dir->image->stage;
    const struct gitindex *base, *ours;
    struct baseline read;

    if (checkout_read_index(repo, checkout, SIDE_BASE, &base) < 0 ||
        checkout_read_index(repo, checkout, SIDE_OURS, &ours) < 0)
        return false;
    const struct index_slot slot = index_find(ours, relative);

    return index_slot_is(index_find(base, relative), item) ||
           (stage && stage_first_read(stage, fingerprint_of(path, strlen(path)), &read) == 0 &&
            (slot.count == 0 || index_entry_ctime(slot.entries) >= read.attr.ctime));
}

/*
 * Picks a winner by looking at the work tree, in two cases. If the job committed a file that it
 * never wrote, both versions are the user's own work, and the work tree shows which is the later.
 * And on a live base the job sees the user's files change, though not the user's commits, so a file
 * that it wrote after the user's last change already includes that change.
 */
static enum git_side ask_work_tree(struct repository *repo, const struct checkout *checkout,
                                   const char *relative, const struct item sides[SIDES])
{
    g_autofree char *path = repository_path(repo, checkout, relative);
    struct image *image = repo->dir->image;
    const struct image_name *row = image_name_at(image, path);
    const struct item *ours = &sides[SIDE_OURS];
    g_autofree char *destination = image_destination(image, path);
    struct source *source;
    struct attr now;

    if (base_find(image->base, path, &now, &source) < 0 || !source->in_workspace)
        return SIDE_NEITHER;
    if (g_strcmp0(destination, path) == 0) {
        if (!S_ISREG(ours->mode) || oid_equal(&ours->id, &sides[SIDE_BASE].id) ||
            (source->frozen && !git_contents_are_blob(image, NULL, path, ours)))
            return SIDE_NEITHER;
        if (git_contents_are_blob(repo->work->now, NULL, path, ours))
            return SIDE_OURS;
        return source->frozen || is_users(repo, checkout, relative, ours) ? SIDE_THEIRS
                                                                          : SIDE_NEITHER;
    }
    return !source->frozen && row && S_ISREG(now.mode) &&
                   attr_same_identity(&row->replaced.attr, &now) &&
                   git_contents_are_blob(image, NULL, path, &sides[SIDE_THEIRS])
               ? SIDE_OURS
               : SIDE_NEITHER;
}

bool git_conflict_resolve(struct repository *repo, const struct checkout *checkout,
                          const char *relative, const struct item sides[SIDES], struct item *ret)
{
    g_autofree char *path = repository_path(repo, checkout, relative);
    const git_oid *joined = g_hash_table_lookup(repo->work->joined, &sides[SIDE_OURS].id);

    if (joined && sides[SIDE_OURS].mode == MODE_SUBMODULE &&
        sides[SIDE_THEIRS].mode == MODE_SUBMODULE) {
        *ret = (struct item){MODE_SUBMODULE, *joined};
        return true;
    }
    enum git_side winner = git_conflict_choose(repo, checkout, relative);

    /*
     * Otherwise the commit would go file by file, and preserve only what the workspace added to the
     * directory.
     */
    if (winner == SIDE_THEIRS && checkout && sides[SIDE_THEIRS].mode == MODE_TREE) {
        g_hash_table_add(repo->work->lasting.given_up, g_strdup(path));
        repo->work->request.leave(repo->dir->image, path);
    }
    if (winner == SIDE_NEITHER && checkout)
        winner = git_shared_winner(checkout, relative, sides);
    if (winner == SIDE_NEITHER && checkout && checkout->work_tree)
        winner = ask_work_tree(repo, checkout, relative, sides);
    if (winner != SIDE_NEITHER)
        *ret = sides[winner];
    return winner != SIDE_NEITHER ||
           (repo->work->request.options->merge && merge_text(repo, sides, ret));
}
