/* From the user's pathspecs to the plain paths that a commit or a restore takes. */
#include <inttypes.h>

#include "ux/path.h"
#include "uxfs/uxfs.h"

/* Refuses a word that matches nothing, and an empty list, which would mean every path. */
static int check_chosen(const struct ux_pathspec *spec, char **paths, const char *missing,
                        const char *remedy)
{
    g_autoptr(GPtrArray) words = ux_pathspec_unmatched(spec);

    if (words->len > 0)
        return ux_remedy(
            ux_refuse(-ENOENT, "'%.200s' matches %s", (const char *)words->pdata[0], missing), "%s",
            remedy);
    if (!*paths)
        return ux_remedy(ux_refuse(-ENOENT, "those paths leave nothing to change"), "%s", remedy);
    return 0;
}

int choice_for_commit(const struct subject *subject, char *const *words, char ***ret)
{
    OWNED(ux_pathspec) spec = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(subject_parse_paths(subject, false, words, &spec));
    if ((*ret = ux_pathspec_plain_paths(spec)))
        return 0;
    TRY(ux_transaction_changes(subject->workspace, subject->transaction->name, false, &changes));
    *ret = ux_changes_select(changes, spec);
    return check_chosen(spec, *ret, "no change of the transaction's",
                        "`uxfs status` lists those that it has");
}

int choice_for_reversal(const struct subject *subject, const struct ux_reversal *reversal,
                        char *const *words, char ***ret, char ***named)
{
    g_autofree char *missing =
        g_strdup_printf(reversal->is_undo ? "no change of r%" PRIu64
                                          : "nothing in r%" PRIu64 ", nor in the workspace",
                        reversal->revision);
    OWNED(ux_pathspec) spec = NULL;

    TRY(subject_parse_paths(subject, false, words, &spec));
    *named = ux_pathspec_spell(spec);
    if ((*ret = ux_pathspec_plain_paths(spec)))
        return 0;
    TRY(ux_history_select(subject->workspace, reversal, spec, ret));
    return check_chosen(spec, *ret, missing, "`uxfs log -- PATH` shows which revisions changed it");
}

/* A path above the workspace is allowed, since it covers the extra directories too. */
static int resolve_winner(const void *workspace, const char *given, char **ret)
{
    g_autofree char *real = cli_resolve_path(given);

    if (!ux_path_below(ux_workspace_path(workspace), real))
        return ux_workspace_resolve(workspace, given, ret);
    *ret = g_steal_pointer(&real);
    return 0;
}

static int find_winners(const struct subject *subject, const struct ux_reversal *reversal,
                        GPtrArray *given, struct ux_changes **changes, char ***ret)
{
    const struct ux_pathspec_origin origin = {ux_workspace_path(subject->workspace), resolve_winner,
                                              subject->workspace};

    TRY(cli_plain_winners((char **)given->pdata, &origin, ret));
    if (*ret)
        return 0;
    if (!*changes)
        TRY(reversal ? ux_history_list_reversed(subject->workspace, reversal, changes)
                     : ux_transaction_changes(subject->workspace, subject->transaction->name, false,
                                              changes));
    return cli_find_winners((char **)given->pdata, &origin, *changes, ret);
}

int choice_of_winners(const struct subject *subject, const struct ux_reversal *reversal,
                      GPtrArray *given_ours, GPtrArray *given_theirs, char ***ours, char ***theirs)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    OWNED(ux_changes) changes = NULL;

    TRY(find_winners(subject, reversal, given_ours, &changes, ours));
    TRY(find_winners(subject, reversal, given_theirs, &changes, theirs));
    for (char **path = *theirs; *path; path++)
        g_hash_table_add(taken, *path);
    for (char **path = *ours; *path; path++)
        if (g_hash_table_contains(taken, *path))
            return ux_remedy(ux_refuse(UX_USAGE, "%s is given to both --ours and --theirs", *path),
                             "choose one");
    return 0;
}
