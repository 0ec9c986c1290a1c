/*
 * Makes a commit that reverts a revision's own commits, and no others. What the job only pulled,
 * merged or rebased onto must stay: once that was reverted, git would never bring it in again.
 */
#include <string.h>

#include "git/reversal.h"

struct reverter {
    struct repository *repo;
    const struct revert *revert;
    bool reports, has_conflict;
    git_oid wanted; /* the tree that the revision would have left without its own commits */
};

static void report(struct reverter *reverter, const char *relative, const char *reason)
{
    g_autofree char *path = repository_path(reverter->repo, reverter->revert->checkout, relative);

    reverter->has_conflict = true;
    if (reverter->reports)
        git_conflict_report(&reverter->repo->work->outcome, path, false, reason);
}

static const char MIXED[] = "changed both by the revision and by commits that it only pulled or "
                            "merged, which have to stay";

static struct item note_mixed(void *reverter, const char *path, const struct item sides[SIDES])
{
    report(reverter, path, MIXED);
    return sides[SIDE_OURS];
}

static struct item note_changed(void *context, const char *path, const struct item sides[SIDES])
{
    struct reverter *reverter = context;
    const struct revert *revert = reverter->revert;
    g_autofree char *commit = join_blame(reverter->repo, revert->after, revert->tip, path);
    g_autofree char *reason =
        g_strdup_printf("changed since on %s, by %s; `git revert` lets you resolve that by hand",
                        ref_shorten(revert->name), commit);

    report(reverter, path, reason);
    return sides[SIDE_OURS];
}

static int find_wanted(struct reverter *reverter)
{
    const struct revert *revert = reverter->revert;
    struct graph *graph = reverter->repo->graph;
    g_autoptr(GPtrArray) others = graph_boundary(graph, revert->own);

    if (revert->own->len == 0)
        g_ptr_array_add(others, revert->after);
    reverter->wanted = graph_tree(revert->before);
    EACH (struct commit, other, others) {
        if (graph_reaches(graph, revert->before, other))
            continue;
        const struct commit *shared =
            revert->before ? graph_merge_base(graph, revert->before, other) : NULL;

        TRY(gittree_merge(reverter->repo->trees,
                          (git_oid[]){graph_tree(shared), reverter->wanted, other->tree},
                          note_mixed, reverter, &reverter->wanted));
    }
    return 0;
}

/*
 * The file was changed by commits that stay, so this stops the undo from putting back its older
 * version.
 */
static int preserve_file(void *context, const char *relative, const struct item *old,
                         const struct item *wanted)
{
    struct reverter *reverter = context;
    struct git_work *work = reverter->repo->work;
    const struct item left = repository_item(reverter->repo, reverter->revert->after, relative);
    g_autofree char *path = repository_path(reverter->repo, reverter->revert->checkout, relative);

    if (item_equal(&left, wanted) &&
        (!S_ISREG(wanted->mode) || git_contents_are_blob(work->now, NULL, path, wanted)))
        work->request.leave(work->request.image, path);
    else
        report(reverter, relative, MIXED);
    return 0;
}

static char *compose_message(struct repository *repo, const struct revert *revert)
{
    enum {
        MOST_LISTED = 50
    };
    const GPtrArray *own = revert->own;
    const struct commit *named = own->len > 0 || !revert->before ? revert->after : revert->before;
    g_autofree char *message = graph_message(repo->graph, named);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s \"%.*s\"", named == revert->after ? "Revert" : "Bring back",
                    (int)strcspn(message, "\n"), message);
    if (own->len > 1)
        g_string_append_printf(text, " and %u more", own->len - 1);
    g_string_append(text, own->len > 0 ? "\n\n" : "\n");
    for (unsigned i = 0; i < MIN(own->len, MOST_LISTED); i++)
        g_string_append_printf(text, "This reverts commit %s.\n",
                               ((const struct commit *)own->pdata[i])->hex.text);
    return g_string_free(text, false);
}

int revert_make(struct repository *repo, const struct revert *revert, bool reports,
                struct commit **ret)
{
    struct reverter reverter = {repo, revert, reports};
    const git_oid before = graph_tree(revert->before);
    git_oid tree;

    TRY(find_wanted(&reverter));
    if (revert->checkout && revert->checkout->work_tree && !reverter.has_conflict)
        TRY(gittree_diff(repo->trees, &before, &reverter.wanted, preserve_file, &reverter));
    if (!oid_equal(&before, &reverter.wanted))
        repository_say(repo, "what was only pulled or merged stays on %s",
                       ref_shorten(revert->name));
    TRY(gittree_merge(repo->trees,
                      (git_oid[]){revert->after->tree, reverter.wanted, revert->tip->tree},
                      note_changed, &reverter, &tree));
    *ret = reverter.has_conflict ? NULL : revert->tip;
    if (reverter.has_conflict || oid_equal(&tree, &revert->tip->tree))
        return 0;
    g_autofree char *who = repository_user_signature(repo, revert->tip),
                    *message = compose_message(repo, revert);
    g_autofree char *rest = g_strdup_printf("author %s\ncommitter %s\n\n%s", who, who, message);

    *ret = graph_write(repo->graph, &tree, (struct commit *[]){revert->tip, NULL}, rest);
    return 0;
}
