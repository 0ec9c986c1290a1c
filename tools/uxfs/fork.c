/* `fork` and `update`. */

#include "ux/commit_json.h"
#include "ux/job.h"
#include "uxfs/uxfs.h"

int uxfs_fork(int argc, char **argv)
{
    const char *fork = NULL, *label;
    const struct cli_option options[] = {
        {"name", 0, "NEW", "The new transaction's name", .text = &fork}, {0}};
    struct cli_command command = {
        "uxfs fork", "[TXN[@LABEL]] --name NEW",
        "Make a second transaction of TXN as it is now, or as it was at a savepoint. The fork has "
        "the\n"
        "scratch, the policy, and any violations and holds too. It does not see what other\n"
        "transactions commit until `uxfs update`.",
        options, .optional = 1};
    AUTO(subject_clear) struct subject subject = {0};

    TRY(cli_parse(&command, argc, argv));
    if (!fork)
        return ux_remedy(ux_refuse(UX_USAGE, "--name is missing"), "try `uxfs fork --name plan-b`");

    TRY(subject_find_at(command.operands[0], &subject, &label));
    TRY(ux_transaction_fork(subject.workspace, subject.transaction->name, label, fork));
    cli_say("%s is a fork of %s%s%s", fork, subject.transaction->name, label ? "@" : "",
            label ?: "");
    return cli_json_result(
        ux_json_object("transaction", fork, "fork_of", subject.transaction->name, NULL));
}

static void say_update(const struct subject *subject, const struct ux_commit_result *result)
{
    const char *name = subject->transaction->name;

    if (result->conflicts) {
        cli_list_conflicts(result);
        cli_say("%s is as it was; settle each conflict with `uxfs update %s --ours PATH` or "
                "`--theirs PATH`",
                name, name);
        return;
    }
    if (result->merged)
        cli_say("%s is up to date, with %u merged file%s", name, result->merged,
                result->merged == 1 ? "" : "s");
    else
        cli_say("%s is up to date", name);
    cli_say_dropped("it as it was", result->dropped, ux_workspace_path(subject->workspace));
}

int uxfs_update(int argc, char **argv)
{
    g_autoptr(GPtrArray) given_ours = cli_list_new(), given_theirs = cli_list_new();
    const struct cli_option options[] = {
        {"ours", 0, "PATH", "Settle conflicts at or below PATH for the transaction",
         .list = given_ours},
        {"theirs", 0, "PATH", "Settle them for the workspace", .list = given_theirs},
        {"merge", 0, NULL, "Merge text files, as an update does in any case",
         .flag = &(bool){false}},
        {0},
    };
    struct cli_command command = {"uxfs update", "[TXN] [--ours PATH] [--theirs PATH] [--json]",
                                  "Take into a transaction what has changed in the workspace "
                                  "since, merging as `commit --merge`\n"
                                  "would. The workspace does not change. After a conflict (status "
                                  "121), nor does the transaction.",
                                  options, .optional = 1};
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    AUTO(subject_clear) struct subject subject = {0};
    g_auto(GStrv) ours = NULL, theirs = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(subject_find(command.operands[0], &subject));
    TRY(choice_of_winners(&subject, NULL, given_ours, given_theirs, &ours, &theirs));
    TRY(ux_transaction_update(subject.workspace, subject.transaction->name,
                              &(struct ux_commit_options){.ours = (const char *const *)ours,
                                                          .theirs = (const char *const *)theirs},
                              &result));
    say_update(&subject, &result);

    TRY(cli_json_result(json_pack("{s:s, s:o, s:i, s:i, s:o}", "name", subject.transaction->name,
                                  "conflicts", ux_json_conflicts(&result), "merged", result.merged,
                                  "given_up", result.given_up, "dropped",
                                  ux_json_id(result.dropped))));
    return result.conflicts ? UX_STATUS_CONFLICT : 0;
}
