/* Messages about the result of a commit: what it did, or which conflicts stopped it. */
#include <inttypes.h>

#include "cli/cli.h"
#include "ux/text.h"

enum {
    CONFLICTS_SHOWN = 100,
    INPUTS_SHOWN = 10,
    PATHS_JOINED = 5
};

const char *const *cli_git_lines(const struct ux_commit_result *result)
{
    static const char *const none[] = {NULL};
    return result->git ? UX_STRV(result->git) : none;
}

void cli_say_git(const struct ux_commit_result *result)
{
    for (const char *const *line = cli_git_lines(result); *line; line++)
        cli_say("git: %s", *line);
}

void cli_say_dropped(const char *what, uint64_t id, const char *workspace)
{
    g_autofree char *uxfs = id ? cli_uxfs_for(workspace) : NULL;

    if (id)
        cli_say("the trash keeps %s for %d days: `%s recover %" PRIu64 "`", what, UX_TRASH_DAYS,
                uxfs, id);
}

/* The first few PATHS, separated by commas. */
static GString *join_first(const GPtrArray *paths)
{
    GString *list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(paths->len, PATHS_JOINED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)paths->pdata[i]);
    return list;
}

static void say_scratch(const GPtrArray *places)
{
    g_autoptr(GString) list = join_first(places);

    if (places->len > PATHS_JOINED)
        g_string_append_printf(list, " and %u more", places->len - PATHS_JOINED);
    cli_say("writes outside the workspace were dropped, in %s", list->str);
}

static void say_yielded(const GPtrArray *paths)
{
    g_autoptr(GString) list = join_first(paths);

    cli_say("kept the workspace's version of %u path%s: %s%s", paths->len, cli_plural(paths->len),
            list->str, paths->len > PATHS_JOINED ? ", ..." : "");
}

void cli_say_committed(const struct ux_commit_result *result, const char *workspace)
{
    const bool has_scratch = result->scratch && result->scratch->len > 0;

    if (!result->revision)
        cli_say("nothing changed");
    else if (!result->changes)
        cli_say("committed r%" PRIu64 ": only times changed", result->revision);
    else
        cli_say("committed r%" PRIu64 ": %" PRIu64 " change%s", result->revision, result->changes,
                cli_plural(result->changes));
    cli_say_git(result);
    if (result->merged)
        cli_say("merged %u file%s that had changed on both sides", result->merged,
                cli_plural(result->merged));
    if (result->yielded)
        say_yielded(result->yielded);
    /* git reads every file, so after a git command a list of stale inputs would be noise. */
    if (result->stale_inputs && result->git && result->stale_inputs->len > 1)
        cli_say("%s changed outside after it was read, and so did %u more",
                (const char *)result->stale_inputs->pdata[0], result->stale_inputs->len - 1);
    else if (result->stale_inputs)
        cli_say_each(result->stale_inputs, INPUTS_SHOWN, "",
                     " changed outside after it was read; what was made from it may be out of date",
                     "and so did");
    if (result->has_rest)
        cli_say("the rest stays staged");
    if (result->swapped)
        cli_say("a shell that was in the workspace still sees the old tree: `cd \"$PWD\"` there");
    if (has_scratch)
        say_scratch(result->scratch);
    cli_say_dropped(result->given_up ? "what was given up"
                    : has_scratch    ? "those writes"
                                     : "its savepoints",
                    result->dropped, workspace);
}

char *cli_name_committed(const struct ux_commit_options *options, const char *name)
{
    g_autofree char *whole = g_strjoin("@", name, options->savepoint, NULL);
    GString *word = g_string_new(NULL);

    ux_text_add_word(word, whole);
    return g_string_free(word, false);
}

char *cli_uxfs_for(const char *workspace)
{
    g_autofree char *here = getcwd(NULL, 0);
    g_autofree char *quoted = g_shell_quote(workspace);

    return g_strcmp0(here, workspace) == 0 ? g_strdup("uxfs")
                                           : g_strconcat("uxfs -C ", quoted, NULL);
}

void cli_list_conflicts(const struct ux_commit_result *result)
{
    GPtrArray *conflicts = result->conflicts;

    for (unsigned i = 0; i < MIN(conflicts->len, CONFLICTS_SHOWN); i++) {
        const struct ux_conflict *conflict = conflicts->pdata[i];
        cli_say("conflict: %s: %s", conflict->path, conflict->reason);
    }
    if (conflicts->len > CONFLICTS_SHOWN)
        cli_say("and %u more conflicts", conflicts->len - CONFLICTS_SHOWN);
}

void cli_say_conflicts(const struct ux_commit_result *result,
                       const struct ux_commit_options *options, const char *workspace,
                       const char *name)
{
    cli_list_conflicts(result);
    cli_say("nothing was committed; transaction %s is kept", name);
    cli_hint_conflicts(result, options, workspace, name);
}

static bool has_regular_file(const struct ux_commit_result *result, const char *workspace)
{
    EACH (const struct ux_conflict, conflict, result->conflicts) {
        g_autofree char *path = g_canonicalize_filename(conflict->path, workspace);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return true;
    }
    return false;
}

void cli_hint_conflicts(const struct ux_commit_result *result,
                        const struct ux_commit_options *options, const char *workspace,
                        const char *transaction)
{
    const char *command = options->approver ? "approve" : "commit";
    g_autofree char *uxfs = cli_uxfs_for(workspace),
                    *name = cli_name_committed(options, transaction);

    if (ux_commit_result_has_conflict(result, UX_CONFLICT_IN_USE))
        cli_say("hint: stop each process that is named above, then run `%s %s %s`", uxfs, command,
                name);
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_CHANGED))
        cli_say("hint: `%s %s %s --ours PATH` takes the transaction's version, --theirs the "
                "workspace's%s",
                uxfs, command, name,
                options->merge || !has_regular_file(result, workspace)
                    ? ""
                    : "; --merge joins changes to different lines");
    else if (ux_commit_result_has_conflict(result, UX_CONFLICT_ONLY_THEIRS))
        cli_say(
            "hint: `%s %s %s --theirs PATH` keeps the workspace's version, and commits the rest",
            uxfs, command, name);
    if (result->conflicts->len > 1 && !ux_commit_result_has_conflict(result, UX_CONFLICT_IN_USE))
        cli_say("hint: PATH may be a directory, such as `.`, and the options may repeat");
    if (result->fits_a_branch && !options->branch && !options->savepoint)
        cli_say("hint: `%s %s %s --branch NAME` lands the work as a git branch, and leaves the "
                "checkout alone",
                uxfs, command, name);
}
