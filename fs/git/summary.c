/* Tells the user, in git's terms, what a commit does to a repository. */

#include "git/repository.h"

enum {
    MOST_NAMED = 3
};

struct unlisted {
    struct repository *repo;
    const struct checkout *checkout;
    GString *names;
    unsigned count;
};

/* Whether the transaction changed the file at PATH, and left ITEM there. */
static bool has_item(const struct repository *repo, const char *path, const struct item *item)
{
    AUTO(tree_version_clear) struct version version = tree_find(repo->dir->image, path);

    return image_name_at(repo->dir->image, path) &&
           git_contents_are_item(repo->dir->image, &version, item);
}

static int note_unlisted(void *context, const char *relative, const struct item *old,
                         const struct item *new)
{
    struct unlisted *unlisted = context;
    g_autofree char *path = repository_path(unlisted->repo, unlisted->checkout, relative);
    g_autofree char *destination = image_destination(unlisted->repo->dir->image, path);
    const bool is_listed = unlisted->checkout
                               ? new->mode == MODE_SUBMODULE || g_strcmp0(destination, path) != 0
                               : has_item(unlisted->repo, path, new);

    if (!is_listed && unlisted->count++ < MOST_NAMED)
        g_string_append_printf(unlisted->names, "%s%.200s", unlisted->count > 1 ? ", " : "",
                               relative);
    return unlisted->count > MOST_NAMED ? -ECANCELED : 0;
}

/*
 * Names the files that the ADDED commits change, but that the change list does not show. A review
 * would otherwise miss them.
 */
static void tell_unlisted(struct repository *repo, const struct checkout *checkout,
                          GPtrArray *added, struct commit *tip)
{
    g_autoptr(GPtrArray) boundary = graph_boundary(repo->graph, added);
    g_autoptr(GString) names = g_string_new(NULL);
    struct unlisted unlisted = {repo, checkout, names};
    struct commit *old = checkout ? checkout_commit(repo, checkout, SIDE_THEIRS) : NULL;

    if (!checkout || !graph_reaches(repo->graph, tip, old))
        old = boundary->len > 0 ? boundary->pdata[0] : NULL;
    gittree_diff(repo->trees, (git_oid[]){graph_tree(old)}, &tip->tree, note_unlisted, &unlisted);
    if (unlisted.count > 0)
        repository_say(repo, "changed only in those commits: %s%s", names->str,
                       unlisted.count > MOST_NAMED ? " and more" : "");
}

static void tell_branch(struct repository *repo, const struct checkout *checkout, const char *name,
                        struct commit *base, struct commit *ours, const char *how)
{
    const char *shown = ref_shorten(name);

    if (!ours) {
        repository_say(repo, "branch %s is deleted", shown);
        return;
    }
    g_autoptr(GPtrArray) added = base ? graph_between(repo->graph, base, ours)
                                      : graph_range_from(repo->graph, ours, repository_tips(repo));
    g_autoptr(GPtrArray) removed = graph_between(repo->graph, ours, base);
    const struct counted commits = repository_count(added->len, "commit");

    if (removed->len > 0 && added->len > 0)
        repository_say(repo, "%s on %s, in place of %u%s", commits.text, shown, removed->len, how);
    else if (removed->len > 0)
        repository_say(repo, "%s goes back by %s%s", shown,
                       repository_count(removed->len, "commit").text, how);
    else if (added->len > 0)
        repository_say(repo, "%s on %s%s%s", commits.text, shown, base ? "" : " (new)", how);
    else if (!base)
        repository_say(repo, "new branch %s", shown);
    if (added->len > 0 && repo->target->strategy == MERGE_REFS)
        tell_unlisted(repo, checkout, added,
                      checkout ? graph_find(repo->graph, repository_next(repo, name)) : ours);
}

void git_summarize_ref(struct repository *repo, const struct checkout *checkout, const char *name,
                       const char *base, const char *ours, const char *how)
{
    if (repository_summary_is_full(repo) || ref_target(ours) || ref_is_remote(name))
        return;
    if (ref_is_branch(name))
        tell_branch(repo, checkout, name, graph_find(repo->graph, base),
                    graph_find(repo->graph, ours), how ?: "");
    else
        repository_say(repo, "%s %s is %s", g_str_has_prefix(name, "refs/tags/") ? "tag" : "ref",
                       ref_shorten(name),
                       !ours  ? "deleted"
                       : base ? "moved"
                              : "new");
}

void git_summarize_operation(struct repository *repo, const struct checkout *checkout)
{
    g_autoptr(GPtrArray) rows = operation_find_rows(repo, checkout);

    EACH (const struct image_name, row, rows) {
        if (!row->node)
            continue;
        repository_say(repo, "a merge, a rebase or the like is left in progress");
        return;
    }
}

static void tell_moved_back(struct repository *repo, const char *name, const char *now,
                            const char *next)
{
    struct commit *before = graph_find(repo->graph, next);
    g_autoptr(GPtrArray) gone = graph_between(repo->graph, before, graph_find(repo->graph, now));
    const char *shown = ref_shorten(name);

    if (!ref_is_name(name) && (ref_target(now) || ref_target(next)))
        repository_say(repo, "the checkout switches back to %s",
                       ref_target(next) ? ref_shorten(ref_target(next)) : "a detached HEAD");
    else if (!now || !next)
        repository_say(repo, "%s is %s", shown, next ? "back" : "removed");
    else if (before && gone->len > 0)
        repository_say(repo, "%s is moved back to %.7s, which takes off %s", shown,
                       before->hex.text, repository_count(gone->len, "commit").text);
    else
        repository_say(repo, "%s is put back at %.7s", shown, next);
}

static bool stash_differs(const struct repository *repo)
{
    g_autoptr(GPtrArray) gone = reflogs_subtract_stash(repo->stash, repo->next_stash);
    return gone->len > 0 || repo->stash->len != repo->next_stash->len;
}

/* A restore may move a ref once for each revision, so only the final result is reported. */
void git_summarize_reversal(struct repository *repo, GTree *moved_back)
{
    EACH_IN_TREE (const char, name, moved_back) {
        const char *now = repository_ref(repo, SIDE_THEIRS, name),
                   *next = repository_next(repo, name);

        if (now != next && !ref_is_remote(name) && !ux_path_below(name, GIT_KEPT_REFS) &&
            !repository_summary_is_full(repo))
            tell_moved_back(repo, name, now, next);
    }
    if (repo->next_stash && stash_differs(repo))
        repository_say(repo, "the changes to the stash are taken back");
}
