/*
 * On a live base a job shares its files with the user, but not its commits. This file finds the
 * cases in which one side's git commands have therefore undone, or brought back, what the other
 * side did in the work tree.
 */
#include <string.h>

#include "git/repository.h"

struct checker {
    struct repository *repo;
    struct checkout *checkout;
    const struct commit *theirs;
};

/*
 * Whether the job left the file with the contents that it had read. Such a file is no conflict,
 * since it yields to the workspace's version.
 */
static bool is_as_it_was_seen(const struct image *image, const struct image_name *row,
                              const char *path)
{
    const struct fingerprint seen = row->replaced.content;

    return row->node && fingerprint_known(seen) &&
           fingerprint_equal(seen, content_fingerprint_of(image, row->node, image->base,
                                                          row->node->staged.origin, path));
}

/*
 * On a live base the user's new commits look like uncommitted changes to the job. Checks whether
 * the job's `git reset --hard` or `git clean` has cleared away such a change.
 */
static int check_cleared(void *context, const char *relative, const struct item *old,
                         const struct item *new)
{
    const struct checker *checker = context;
    struct git_work *work = checker->repo->work;
    struct image *image = work->request.image;
    g_autofree char *path = repository_path(checker->repo, checker->checkout, relative);
    const struct image_name *row = image_name_at(image, path);

    if (!row || oid_equal(&old->id, &new->id) || is_as_it_was_seen(image, row, path) ||
        (row->node ? image_has_base_content(row->node) ||
                         !git_contents_are_blob(image, row->node, path, old)
                   : old->mode != 0 || image_carrier(image, path)) ||
        (new->mode
             ? !S_ISREG(row->replaced.attr.mode) || !git_contents_are_blob(image, NULL, path, new)
             : row->replaced.attr.mode || tree_has(work->now, path)))
        return 0;
    const enum git_side winner = git_conflict_winner(work, path);

    if (winner == SIDE_NEITHER)
        git_conflict_report(&work->outcome, path, false,
                            "committed outside, and put back as it was by the transaction");
    if (winner == SIDE_THEIRS) {
        g_hash_table_add(work->lasting.given_up, g_strdup(path));
        work->request.leave(image, path);
    }
    return 0;
}

bool interference_was_reverted(const struct git_work *work, const char *path,
                               const struct item *item)
{
    const struct image *image = work->request.image;
    AUTO(tree_version_clear) struct version now = tree_find(work->now, path);
    struct baseline read;

    if (now.attr.mode)
        return now.attr.ctime >= work->request.begun &&
               git_contents_are_blob(work->now, NULL, path, item);
    return !item->mode && image->stage &&
           stage_first_read(image->stage, fingerprint_of(path, strlen(path)), &read) == 0;
}

static void exclude(const struct checker *checker, const char *relative)
{
    const struct item theirs = repository_item(checker->repo, checker->theirs, relative);

    g_tree_replace(checker->checkout->excluded, g_strdup(relative),
                   g_memdup2(&theirs, sizeof theirs));
}

/*
 * The job's `git commit -a` also commits whatever the user had in the work tree at that moment.
 * Checks whether the user has since reverted such a change.
 */
static int check_reverted(void *context, const char *relative, const struct item *old,
                          const struct item *new)
{
    const struct checker *checker = context;
    struct git_work *work = checker->repo->work;
    g_autofree char *path = repository_path(checker->repo, checker->checkout, relative);
    g_autofree char *destination = image_destination(work->request.image, path);

    if (g_strcmp0(destination, path) != 0 || oid_equal(&old->id, &new->id))
        return 0;
    const struct item theirs = repository_item(checker->repo, checker->theirs, relative);

    if (!item_equal(&theirs, old) || !interference_was_reverted(work, path, &theirs))
        return 0;
    const enum git_side winner = git_conflict_winner(work, path);

    if (winner == SIDE_NEITHER)
        git_conflict_report(
            &work->outcome, path, false,
            "the transaction's commits have a change of yours that you have since taken "
            "back; --theirs leaves it out of them");
    if (winner == SIDE_THEIRS)
        exclude(checker, relative);
    return 0;
}

/*
 * If the workspace's version of a submodule wins, the job's commits must neither remove the
 * submodule nor point it at a commit of the job's.
 */
static int check_submodule(void *context, const char *relative, const struct item *old,
                           const struct item *new)
{
    const struct checker *checker = context;
    struct git_work *work = checker->repo->work;
    g_autofree char *path = repository_path(checker->repo, checker->checkout, relative);

    if ((old->mode != MODE_SUBMODULE && new->mode != MODE_SUBMODULE) ||
        !g_hash_table_contains(work->lasting.given_up, path))
        return 0;
    char *list = repository_path(checker->repo, checker->checkout, ".gitmodules");

    exclude(checker, relative);
    exclude(checker, ".gitmodules");
    work->request.leave(work->request.image, list);
    g_hash_table_add(work->lasting.given_up, list);
    return 0;
}

void interference_check(struct repository *repo, struct checkout *checkout,
                        struct commit *const commits[SIDES])
{
    struct checker checker = {repo, checkout, commits[SIDE_THEIRS]};

    if (!checkout->work_tree || !commits[SIDE_BASE] || !commits[SIDE_THEIRS])
        return;
    const git_oid *base = &commits[SIDE_BASE]->tree;

    gittree_diff(repo->trees, base, &commits[SIDE_THEIRS]->tree, check_cleared, &checker);
    if (!commits[SIDE_OURS])
        return;
    gittree_diff(repo->trees, base, &commits[SIDE_OURS]->tree, check_reverted, &checker);
    if (g_hash_table_size(repo->work->lasting.given_up) > 0)
        gittree_diff(repo->trees, base, &commits[SIDE_OURS]->tree, check_submodule, &checker);
}
