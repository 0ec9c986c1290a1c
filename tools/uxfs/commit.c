/* `commit`, and `approve`, which is a commit that a person vouches for. */
#include <string.h>

#include "ux/audit.h"
#include "ux/job.h"
#include "uxfs/uxfs.h"

struct request {
    struct ux_commit_options commit;
    GPtrArray *ours, *theirs;
    const char *check, *destination;
    bool json;
};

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

    cli_json_add_review(object, &result->review);
    return cli_json_print(stdout, object);
}

/* The transaction is not held meanwhile, so the commit is told what was checked. */
static int run_check(const struct subject *subject, const char *command, char *digest)
{
    const char *name = subject->transaction->name;
    OWNED(ux_changes) changes = NULL;

    TRY(ux_transaction_changes(subject->workspace, name, false, &changes));
    TRY(ux_changes_digest(changes, digest));
    int status = TRY(cli_run_check(ux_workspace_path(subject->workspace), name, NULL, command));
    return ux_transaction_note_check(subject->workspace, name, status);
}

static int report(const struct subject *subject, const struct request *request,
                  const struct ux_commit_result *result)
{
    const char *workspace = ux_workspace_path(subject->workspace),
               *name = subject->transaction->name;

    if (ux_review_objects(&result->review))
        cli_say_held(&result->review, workspace, name);
    else if (result->conflicts)
        cli_say_conflicts(result, workspace, name, request->commit.approver ? "approve" : "commit");
    else
        cli_say_committed(result);
    if (request->json)
        TRY(print_json(subject, result));
    if (ux_review_objects(&result->review))
        return result->review.violations ? UX_STATUS_REFUSED : UX_STATUS_WAITING;
    return result->conflicts ? UX_STATUS_CONFLICT : 0;
}

static int carry_out(const struct subject *subject, const struct request *request)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    struct ux_commit_options commit = request->commit;
    g_auto(GStrv) ours = NULL, theirs = NULL;
    char checked[UX_DIGEST_SIZE];

    TRY(subject_resolve(subject, (char **)request->ours->pdata, &ours));
    TRY(subject_resolve(subject, (char **)request->theirs->pdata, &theirs));
    TRY(check_one_winner(ours, theirs));
    if (commit.swap)
        TRY(ux_commit_check_swap(ux_workspace_path(subject->workspace)));
    if (request->check)
        TRY(run_check(subject, request->check, checked));
    commit.ours = (const char *const *)ours;
    commit.theirs = (const char *const *)theirs;
    commit.checked = request->check ? checked : NULL;
    TRY(ux_transaction_commit(subject->workspace, subject->transaction->name, &commit, &result));
    return report(subject, request, &result);
}

static int run(struct cli_command command, const char *approver, int argc, char **argv)
{
    g_autoptr(GPtrArray) ours = cli_list_new(), theirs = cli_list_new();
    struct request request = {.commit.approver = approver, .ours = ours, .theirs = theirs};
    const struct cli_option options[] = {
        {"digest", 0, "SHA256", "Approve only the changes that have this digest",
         .text = &request.commit.digest},
        {"connect", 0, "HOST:PORT", "Let a running job make that connection",
         .text = &request.destination},
        {"message", 'm', "MSG", "The revision's message", .text = &request.commit.message},
        {"check", 0, "CMD", "Run CMD confined on the changes first; it must pass",
         .text = &request.check},
        {"ours", 0, "PATH", "Settle conflicts at or below PATH for the transaction", .list = ours},
        {"theirs", 0, "PATH", "Settle them for the workspace", .list = theirs},
        {"swap", 0, NULL, "On a Btrfs subvolume, publish the whole tree in one step",
         .flag = &request.commit.swap},
        {"json", 0, NULL, "Print the outcome as JSON", .flag = &request.json},
        {0},
    };
    AUTO(subject_clear) struct subject subject = {0};
    struct cli_arguments arguments;

    command.options = approver ? options : options + 2;
    TRY(cli_parse(&command, argc, argv, &arguments));
    if (*arguments.rest)
        return ux_remedy(ux_refuse(CLI_USAGE, "commit takes a whole transaction, not paths"),
                         "put back in the view what should not be committed");
    if (request.commit.digest && strlen(request.commit.digest) != UX_DIGEST_SIZE - 1)
        return ux_remedy(ux_refuse(CLI_USAGE, "--digest takes all 64 digits of one"),
                         "`uxfs status` shows it");
    TRY(subject_find(arguments.operands[0], &subject));
    if (approver && !request.commit.digest && subject_is_asked(&subject, request.destination))
        return subject_answer(&subject, &(struct ux_answer){true, approver, request.destination});
    return carry_out(&subject, &request);
}

int command_commit(int argc, char **argv)
{
    return run(
        (struct cli_command){
            "uxfs commit", "[TXN] [OPTIONS]",
            "Apply a transaction's changes to the workspace, all or none. A mounted view goes on\n"
            "under the same name. The transaction is kept if it is refused (status 120), has a\n"
            "conflict (121) or needs approval (122).",
            .most = 1, .takes_rest = true},
        NULL, argc, argv);
}

int command_approve(int argc, char **argv)
{
    g_autofree char *person = ux_audit_person();

    return run(
        (struct cli_command){
            "uxfs approve", "[TXN] [--digest SHA256] [OPTIONS]",
            "Commit a transaction that is waiting or refused, if its changes are still those that\n"
            "were last shown. Or say yes to what its running job is asking.",
            .most = 1, .takes_rest = true},
        person, argc, argv);
}
