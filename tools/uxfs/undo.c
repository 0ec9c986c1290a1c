/* `undo` and `restore`. */
#include <inttypes.h>

#include "ux/job.h"
#include "uxfs/uxfs.h"

enum {
    YIELDED_SHOWN = 20
};

static void say_conflicts(const struct ux_reversal *reversal, const struct ux_commit_result *result)
{
    cli_list_conflicts(result);
    cli_say("nothing was changed");
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_IN_USE))
        cli_say("hint: stop each process that is named above, then run the same command again");
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_CHANGED) && reversal->is_undo)
        cli_say(
            "hint: `--ours PATH` replaces a later edit, and keeps it in history; `--theirs PATH` "
            "leaves it; or first undo any later revision that changed it");
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_ONLY_THEIRS) ||
        ux_commit_result_has_conflict(result, UX_CONFLICT_MISSING))
        cli_say("hint: `--theirs PATH` leaves a path as it is, and brings back the rest");
    if (ux_commit_result_has_conflict(result, UX_CONFLICT_MISSING))
        cli_say("hint: an earlier revision may have a version: `uxfs restore REV -- PATH`; a "
                "revision that `uxfs snapshot` made has every file");
}

static int say_host_actions(const struct subject *subject, const struct ux_reversal *reversal)
{
    g_autoptr(GPtrArray) host_actions = NULL;

    TRY(ux_reversal_host_actions(subject->workspace, reversal, &host_actions));
    EACH (const struct ux_host_action, action, host_actions)
        cli_say("it would ask systemd to %s %s", action->verb, action->target);
    return 0;
}

/* While a service has these files open, the other changes cannot be listed. */
static void say_in_use(const struct ux_commit_result *result)
{
    EACH (const struct ux_conflict, conflict, result->conflicts)
        cli_say("%s is held by a service that would be stopped first", conflict->path);
    cli_say("nothing else is in the way; the changes can be listed once it has stopped");
}

static int preview(const struct subject *subject, const struct ux_reversal *reversal,
                   const struct commit_flags *flags)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    OWNED(ux_changes) changes = NULL;

    TRY(ux_history_preview(subject->workspace, reversal, &result, &changes));

    const bool stops_openers = result.conflicts && !flags->verification.skips_queue &&
                               ux_reversal_stops_openers(subject->workspace, reversal, &result);
    const bool is_blocked = result.conflicts && !stops_openers;
    GPtrArray *list = changes ? ux_changes_list(changes) : none;
    const struct cli_listing listing = {ux_workspace_path(subject->workspace),
                                        {list, changes, .outlook = &result},
                                        flags->all_paths};
    if (!cli_json && !result.conflicts) {
        cli_pager_begin();
        cli_print_outlook(stdout, listing);
    }
    if (is_blocked)
        say_conflicts(reversal, &result);
    else if (stops_openers)
        say_in_use(&result);
    else
        cli_say("%s r%" PRIu64 " would make %u change%s",
                reversal->is_undo ? "undoing" : "restoring", reversal->revision, list->len,
                cli_plural(list->len));
    if (!is_blocked && result.yielded)
        cli_say_each(result.yielded, YIELDED_SHOWN, "it would keep the workspace's version of ", "",
                     "and of");
    if (!is_blocked && !flags->verification.skips_queue)
        TRY(say_host_actions(subject, reversal));
    if (cli_json) {
        g_autoptr(json_t) object =
            json_pack("{s:I, s:o, s:o, s:o}", "target", (json_int_t)reversal->revision, "changes",
                      cli_json_listing(&listing), "conflicts", ux_json_conflicts(&result), "git",
                      ux_json_strings(cli_git_lines(&result)));
        TRY(cli_json_print(stdout, object));
    }
    return is_blocked ? UX_STATUS_CONFLICT : 0;
}

/* Stages the reversal as a transaction first, because a check needs one to run in. */
static int check_and_commit(struct subject *subject, const struct ux_reversal *reversal,
                            const struct commit_flags *flags, struct ux_commit_result *result)
{
    g_autofree char *name = NULL;

    TRY(ux_history_stage(subject->workspace, reversal, result, &name));
    if (result->conflicts) {
        say_conflicts(reversal, result);
        return committing_conclude(subject, flags, NULL, result);
    }
    TRY(ux_transaction_choose(subject->workspace, name, &subject->transaction));
    return flags->keeps ? committing_keep(subject, result) : committing_run(subject, flags);
}

/* Finishes an interrupted verification. Returns whether that has done what REVERSAL asks. */
static int catch_up(struct ux_workspace *workspace, const struct ux_reversal *reversal)
{
    OWNED(ux_revision) newest = NULL;
    uint64_t first, before, after;

    TRY(ux_history_range(workspace, &first, &before));
    ux_postcommit_catch_up(workspace);
    TRY(ux_history_range(workspace, &first, &after));
    if (after == before || !reversal->is_undo)
        return false;
    TRY(ux_revision_get(workspace, after, &newest));
    return newest->kind == UX_REVISION_UNDO && newest->target == reversal->revision;
}

static int reverse(struct subject *subject, const struct ux_reversal *reversal,
                   const struct commit_flags *flags)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_postcommit) postcommit = ux_postcommit_new(subject->workspace, &flags->verification);

    if (flags->commit.swap)
        TRY(ux_commit_check_swap(ux_workspace_path(subject->workspace)));
    /* The revision was chosen before this, or "the last" could be the rollback that this makes. */
    const bool is_done = TRY(catch_up(subject->workspace, reversal));
    if ((flags->check || flags->keeps) && !is_done)
        return check_and_commit(subject, reversal, flags, &result);
    if (TRY(committing_report_refusal(ux_postcommit_prepare(postcommit, NULL, false))))
        return UX_STATUS_REFUSED;
    if (!is_done)
        TRY(ux_postcommit_reverse(postcommit, reversal, &flags->commit, &result));
    if (result.conflicts)
        say_conflicts(reversal, &result);
    else if (result.revision)
        cli_say("%s r%" PRIu64, reversal->is_undo ? "undid" : "restored", reversal->revision);
    return committing_conclude(subject, flags, postcommit, &result);
}

static int run(struct cli_command command, bool is_undo, int argc, char **argv)
{
    g_autoptr(GPtrArray) units = cli_list_new(), given_ours = cli_list_new(),
                         given_theirs = cli_list_new();
    struct ux_reversal reversal = {is_undo};
    struct commit_flags flags = {.verification = cli_verification(units)};
    const struct cli_option options[] = {
        {"dry-run", 'n', NULL, "List what would change, and change nothing", .flag = &flags.is_dry},
        {"keep", 0, NULL, "Only stage it, as a transaction to commit later", .flag = &flags.keeps},
        CLI_COMMIT_OPTIONS(&flags.commit, &flags.check, &flags.verification),
        {"no-restart", 0, NULL,
         "Leave alone the services that those revisions started or restarted",
         .flag = &flags.verification.skips_queue},
        {"ours", 0, "PATH", "Settle conflicts at or below PATH for the old version",
         .list = given_ours},
        {"theirs", 0, "PATH", "Settle them for the workspace", .list = given_theirs},
        CLI_ALL_PATHS_OPTION(&flags.all_paths),
        CLI_PAGER_OPTION,
        {0},
    };
    AUTO(subject_clear) struct subject subject = {0};
    g_auto(GStrv) paths = NULL, named = NULL, ours = NULL, theirs = NULL;

    command.options = options;
    TRY(cli_parse(&command, argc, argv));
    if (flags.keeps &&
        (flags.check || flags.verification.command || units->len > 0 || flags.commit.message))
        return ux_remedy(
            ux_refuse(UX_USAGE, "--keep makes no commit, and so takes no option for one"),
            "give those to `uxfs commit`");
    TRY(ux_workspace_find(".", &subject.workspace));
    if (command.operands[0])
        TRY(ux_history_parse(subject.workspace, command.operands[0], &reversal.revision));
    else
        TRY(ux_history_last_change(subject.workspace, &reversal.revision));
    TRY(choice_for_reversal(&subject, &reversal, command.rest, &paths, &named));
    TRY(choice_of_winners(&subject, &reversal, given_ours, given_theirs, &ours, &theirs));
    reversal.ours = flags.commit.ours = (const char *const *)ours;
    reversal.theirs = flags.commit.theirs = (const char *const *)theirs;
    reversal.paths = *paths ? (const char *const *)paths : NULL;
    reversal.named = (const char *const *)named;
    flags.verification.reversal = &reversal;
    if (flags.is_dry)
        return preview(&subject, &reversal, &flags);
    return reverse(&subject, &reversal, &flags);
}

int uxfs_undo(int argc, char **argv)
{
    const struct cli_command command = {
        "uxfs undo", "[REV] [--dry-run] [OPTIONS] [-- PATH...]",
        "Reverse one revision (default: the last), or those paths of it, as a new revision. A "
        "later\n"
        "edit to what it changed is a conflict (status 121), and then nothing is done.",
        .optional = 1, .rest_is = CLI_PATHS};

    return run(command, true, argc, argv);
}

int uxfs_restore(int argc, char **argv)
{
    const struct cli_command command = {
        "uxfs restore", "REV [--dry-run] [OPTIONS] [-- PATH...]",
        "Bring the workspace, or those paths, back to REV as a new revision. What that\n"
        "replaces is kept, and `uxfs undo` brings it back. r0 is the state before r1.",
        .required = 1, .rest_is = CLI_PATHS};

    return run(command, false, argc, argv);
}
