#include "ux/job.h"
#include "uxfs/uxfs.h"

static int check_one_winner(char **ours, char **theirs)
{
    for (char **path = ours; *path; path++)
        if (g_strv_contains((const char *const *)theirs, *path))
            return ux_remedy(ux_refuse(CLI_USAGE, "%s is given to both --ours and --theirs", *path),
                             "choose one");
    return 0;
}

static int print_json(const struct subject *subject, const struct ux_commit_result *result)
{
    g_autoptr(json_t) object =
        json_pack("{s:s, s:o, s:o}", "transaction", subject->transaction->name, "revision",
                  result->revision ? json_integer((json_int_t)result->revision) : json_null(),
                  "conflicts", cli_json_conflicts(result));
    return cli_json_print(stdout, object);
}

int command_commit(int argc, char **argv)
{
    g_autoptr(GPtrArray) our_words = cli_list_new();
    g_autoptr(GPtrArray) their_words = cli_list_new();
    struct ux_commit_options commit = {0};
    bool json = false;
    const struct cli_option options[] = {
        {"message", 'm', "MSG", "The revision's message", .text = &commit.message},
        {"ours", 0, "PATH", "Settle conflicts at or below PATH for the transaction",
         .list = our_words},
        {"theirs", 0, "PATH", "Settle them for the workspace", .list = their_words},
        {"swap", 0, NULL, "On a Btrfs subvolume, publish the whole tree in one step",
         .flag = &commit.swap},
        {"json", 0, NULL, "Print the revision and the conflicts as JSON", .flag = &json},
        {0},
    };
    const struct cli_command command = {
        "uxfs commit",
        "[TXN] [-m MSG] [--ours PATH] [--theirs PATH] [--swap]",
        "Apply a transaction's changes to the workspace, all or none. A mounted view goes on\n"
        "under the same name. On a conflict the status is 121, and the transaction is kept.",
        options,
        .most = 1,
        .takes_rest = true};
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    AUTO(subject_clear) struct subject subject = {0};
    g_auto(GStrv) ours = NULL, theirs = NULL;
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    if (*arguments.rest)
        return ux_remedy(ux_refuse(CLI_USAGE, "commit takes a whole transaction, not paths"),
                         "put back in the view what should not be committed");
    TRY(subject_find(arguments.operands[0], &subject));
    TRY(subject_resolve(&subject, (char **)our_words->pdata, &ours));
    TRY(subject_resolve(&subject, (char **)their_words->pdata, &theirs));
    TRY(check_one_winner(ours, theirs));
    if (commit.swap)
        TRY(ux_commit_check_swap(ux_workspace_path(subject.workspace)));
    commit.ours = (const char *const *)ours;
    commit.theirs = (const char *const *)theirs;
    TRY(ux_transaction_commit(subject.workspace, subject.transaction->name, &commit, &result));

    if (result.conflicts)
        cli_say_conflicts(&result, ux_workspace_path(subject.workspace), subject.transaction->name);
    else
        cli_say_committed(&result);
    if (json)
        TRY(print_json(&subject, &result));
    return result.conflicts ? UX_STATUS_CONFLICT : 0;
}
