/* `commit`, and `approve`, which is a commit that a person vouches for. */
#include <signal.h>
#include <string.h>

#include "ux/audit.h"
#include "ux/job.h"
#include "ux/privilege.h"
#include "uxfs/uxfs.h"

static int print_json(const struct subject *subject, const struct ux_commit_result *result,
                      const struct ux_verified *verified)
{
    g_autoptr(json_t) object = json_pack("{s:s?}", "transaction",
                                         subject->transaction ? subject->transaction->name : NULL);

    ux_json_add_commit(object, result);
    cli_json_add_verified(object, verified);
    return cli_json_print(stdout, object);
}

int commit_report_refusal(int code)
{
    if (!ux_is_refusal(code))
        return code;
    cli_report();
    cli_say("nothing was committed");
    return UX_STATUS_REFUSED;
}

int commit_status(const struct ux_commit_result *result)
{
    if (result->review.violations)
        return UX_STATUS_REFUSED;
    if (ux_review_objects(&result->review))
        return UX_STATUS_WAITING;
    return result->conflicts ? UX_STATUS_CONFLICT : result->pending ? UX_STATUS_PENDING : 0;
}

int commit_conclude(const struct subject *subject, const struct commit_flags *flags,
                    struct ux_postcommit *postcommit, const struct ux_commit_result *result)
{
    struct ux_verified verified = {0};

    signal(SIGPIPE, SIG_IGN); /* a reader that is gone must not keep a bad revision standing */
    if (!ux_commit_was_stopped(result)) {
        cli_say_committed(result, ux_workspace_path(subject->workspace));
        if (result->pending)
            cli_say_pending(subject->workspace);
        TRY(ux_postcommit_run(postcommit, result->revision, &verified));
        cli_say_verified(&flags->verification, &verified, result->revision,
                         ux_workspace_path(subject->workspace));
    }
    if (flags->json)
        TRY(print_json(subject, result, &verified));
    return verified.status != 0 ? UX_STATUS_REFUSED : commit_status(result);
}

int commit_carry_out(const struct subject *subject, const struct commit_flags *flags)
{
    const char *workspace = ux_workspace_path(subject->workspace),
               *name = subject->transaction->name;
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_postcommit) postcommit = ux_postcommit_new(subject->workspace, &flags->verification);
    g_autofree char *uxrun = cli_sibling("uxrun");
    struct ux_commit commit = {subject->workspace, name, &flags->commit, postcommit,
                               .check = {flags->check, .uxrun = uxrun}};

    if (flags->is_check_stored) { /* it has the network and the variables of the run that gave it */
        commit.check.requirements = &subject->transaction->requirements;
        commit.check.variables = subject->transaction->variables;
        commit.check.allowed = subject->transaction->allowed;
    }
    if (flags->commit.swap)
        TRY(ux_commit_check_swap(workspace));

    const int r = ux_commit_run(&commit, &result);
    if (r < 0)
        return commit.is_authorized ? r : commit_report_refusal(r);
    if (ux_review_objects(&result.review))
        cli_say_held(&result.review, workspace, name);
    else if (result.conflicts)
        cli_say_conflicts(&result, &flags->commit, workspace, name);
    return commit_conclude(subject, flags, postcommit, &result);
}

/* A check and an approval are of all that is staged. */
static int check_flags(const struct commit_flags *flags, bool is_partial)
{
    if (is_partial && (flags->check || flags->commit.approver))
        return ux_remedy(
            ux_refuse(UX_USAGE, "%s takes a whole transaction, not paths",
                      flags->check ? "--check" : "approve"),
            "leave out the paths; `uxfs commit -- PATH` commits a part that needs neither");
    if (is_partial && flags->commit.branch)
        return ux_remedy(ux_refuse(UX_USAGE, "--branch takes a whole transaction, not paths"),
                         "leave out the paths");
    TRY(cli_check_branch(&flags->commit));
    if (flags->commit.digest && strlen(flags->commit.digest) != UX_DIGEST_SIZE - 1)
        return ux_remedy(ux_refuse(UX_USAGE, "--digest takes all 64 digits of one"),
                         "`uxfs status` shows it");
    return 0;
}

/* An approval overrules a check that has failed, and so does not run it again. */
static int take_requirements(const struct ux_transaction *transaction, bool skips_check,
                             struct commit_flags *flags)
{
    skips_check |= flags->commit.approver && transaction->has_failed_check;
    if (*flags->commit.paths && *transaction->requirements.check && !skips_check) {
        g_autofree char *check = ux_transaction_mask(transaction, transaction->requirements.check);

        return ux_remedy(ux_refuse(UX_USAGE,
                                   "%s still has its --check, which takes a whole transaction: %s",
                                   transaction->name, check),
                         "leave out the paths, or add --no-check to commit them unchecked");
    }
    flags->is_check_stored =
        ux_transaction_take_requirements(transaction, skips_check ? NULL : &flags->check,
                                         &flags->verification.command, &flags->commit.message);
    return 0;
}

/* What `commit` is given besides its flags. */
struct given {
    GPtrArray *ours, *theirs, *mounts, *scratch;
    const char *destination;
    bool skips_check;
};

static int widen(const struct subject *subject, const struct given *given)
{
    g_auto(GStrv) extras = NULL, given_up = cli_resolve_paths((char **)given->scratch->pdata);

    if (given->mounts->len + given->scratch->len == 0)
        return 0;
    TRY(cli_resolve_extras((char **)given->mounts->pdata, &extras));
    return ux_transaction_widen(subject->workspace, subject->transaction->name,
                                &(struct ux_outside){extras, given_up});
}

static int act(struct commit_flags flags, const struct given *given,
               const struct cli_arguments *arguments)
{
    const char *approver = flags.commit.approver;
    AUTO(subject_clear) struct subject subject = {0};
    g_auto(GStrv) ours = NULL, theirs = NULL, paths = NULL;

    TRY(check_flags(&flags, *arguments->rest));
    if (flags.is_dry && (given->mounts->len + given->scratch->len > 0 || given->destination))
        return ux_remedy(ux_refuse(UX_USAGE, "--dry-run changes nothing, and so cannot take %s",
                                   given->destination ? "an answer" : "--mount or --scratch"),
                         "leave out one or the other");
    TRY(subject_find(arguments->operands[0], &subject));
    if (approver && !flags.commit.digest && !flags.is_dry &&
        subject_is_asked(&subject, given->destination))
        return subject_answer(&subject, &(struct ux_answer){true, approver, given->destination});
    TRY(widen(&subject, given));
    TRY(choice_of_winners(&subject, NULL, given->ours, given->theirs, &ours, &theirs));
    TRY(choice_for_commit(&subject, arguments->rest, &paths));
    flags.commit.ours = (const char *const *)ours;
    flags.commit.theirs = (const char *const *)theirs;
    flags.commit.paths = (const char *const *)paths;
    TRY(take_requirements(subject.transaction, given->skips_check, &flags));
    if (flags.is_dry)
        return preview_commit(&subject, &flags);
    return commit_carry_out(&subject, &flags);
}

static int run(struct cli_command command, const char *approver, int argc, char **argv)
{
    g_autoptr(GPtrArray) ours = cli_list_new(), theirs = cli_list_new(), units = cli_list_new(),
                         mounts = cli_list_new(), scratch = cli_list_new();
    struct commit_flags flags = {.commit.approver = approver,
                                 .verification = cli_verification(units)};
    struct given given = {ours, theirs, mounts, scratch};
    const struct cli_option options[] = {
        {"digest", 0, "SHA256", "Approve only the changes that have this digest",
         .text = &flags.commit.digest},
        {"connect", 0, "HOST:PORT", "Let a running job make that connection",
         .text = &given.destination},
        {"request", 0, "NAME", "Let it install that package, or restart that unit",
         .text = &given.destination},
        {"dry-run", 'n', NULL, "Say what would happen, and change nothing", .flag = &flags.is_dry},
        CLI_COMMIT_OPTIONS(&flags.commit, &flags.check, &flags.verification),
        CLI_BRANCH_OPTION(&flags.commit),
        {"no-check", 0, NULL, "Skip the check that its runs asked for", .flag = &given.skips_check},
        {"no-restart", 0, NULL, "Drop the restarts that its jobs asked for",
         .flag = &flags.verification.skips_queue},
        {"ours", 0, "PATH", "Settle conflicts at or below PATH for the transaction", .list = ours},
        {"theirs", 0, "PATH", "Settle them for the workspace", .list = theirs},
        {"mount", 0, "DIR", "Commit what its jobs wrote in DIR too; repeatable", .list = mounts},
        {"scratch", 0, "PATH", "Drop what they wrote there without a question", .list = scratch},
        {"json", 0, NULL, "Print the outcome as JSON", .flag = &flags.json},
        CLI_ALL_PATHS_OPTION(&flags.all_paths),
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_arguments arguments;

    command.options = approver ? options : options + 3;
    TRY(cli_parse(&command, argc, argv, &arguments));
    return act(flags, &given, &arguments);
}

int command_commit(int argc, char **argv)
{
    return run(
        (struct cli_command){
            "uxfs commit", "[TXN] [OPTIONS] [-- PATH...]",
            "Apply a transaction's changes to the workspace, all or none; or only those at PATH.\n"
            "A mounted view goes on under the same name. The transaction is kept if it is refused\n"
            "(status 120), has a conflict (121) or needs approval (122).",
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
