/* `commit`, and `approve`, which is a commit that a person vouches for. */
#include <string.h>

#include "ux/audit.h"
#include "uxfs/uxfs.h"

/* A check and an approval each cover all that is staged, so neither can go with paths. */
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

/* Adopts the requirements of the runs. An approval overrules a failed check, and skips it. */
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

/* The options of `commit` and `approve` that struct commit_flags does not have. */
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
               const struct cli_command *command)
{
    const char *approver = flags.commit.approver;
    AUTO(subject_clear) struct subject subject = {0};
    g_auto(GStrv) ours = NULL, theirs = NULL, paths = NULL;

    TRY(check_flags(&flags, *command->rest));
    if (flags.is_dry && (given->mounts->len + given->scratch->len > 0 || given->destination))
        return ux_remedy(ux_refuse(UX_USAGE, "--dry-run changes nothing, and so cannot take %s",
                                   given->destination ? "an answer" : "--mount or --scratch"),
                         "leave out one or the other");
    TRY(subject_find_at(command->operands[0], &subject, &flags.commit.savepoint));
    if (flags.commit.savepoint && (*command->rest || flags.commit.branch))
        return ux_remedy(ux_refuse(UX_USAGE, "a savepoint commits whole, and to the checkout"),
                         "`uxfs fork %s` makes a transaction of it, which takes paths and --branch",
                         command->operands[0]);
    if (approver && !flags.commit.savepoint && !flags.commit.digest && !flags.is_dry &&
        subject_is_asked(&subject, given->destination))
        return subject_answer(&subject, &(struct ux_answer){true, approver, given->destination});
    TRY(widen(&subject, given));
    TRY(choice_of_winners(&subject, NULL, given->ours, given->theirs, &ours, &theirs));
    TRY(choice_for_commit(&subject, command->rest, &paths));
    flags.commit.ours = (const char *const *)ours;
    flags.commit.theirs = (const char *const *)theirs;
    flags.commit.paths = (const char *const *)paths;
    TRY(take_requirements(subject.transaction, given->skips_check, &flags));
    if (flags.is_dry)
        return dry_run_commit(&subject, &flags);
    return committing_run(&subject, &flags);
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
        CLI_ALL_PATHS_OPTION(&flags.all_paths),
        CLI_PAGER_OPTION,
        {0},
    };

    /* The first three options belong to `approve` alone. */
    command.options = approver ? options : options + 3;
    TRY(cli_parse(&command, argc, argv));
    return act(flags, &given, &command);
}

int uxfs_commit(int argc, char **argv)
{
    const struct cli_command command = {
        "uxfs commit", "[TXN[@LABEL]] [OPTIONS] [-- PATH...]",
        "Apply a transaction's changes to the workspace, all or none; or only those at PATH, or\n"
        "those from before the savepoint LABEL.\n"
        "A mounted view or a running job goes on. The transaction is kept if it is refused\n"
        "(status 120), has a conflict (121) or needs approval (122).",
        .optional = 1, .rest_is = CLI_PATHS};

    return run(command, NULL, argc, argv);
}

int uxfs_approve(int argc, char **argv)
{
    g_autofree char *person = ux_audit_person();

    const struct cli_command command = {
        "uxfs approve", "[TXN[@LABEL]] [--digest SHA256] [OPTIONS]",
        "Commit a transaction that is waiting or refused, if its changes are still those that\n"
        "were last shown. Or say yes to what its running job is asking.",
        .optional = 1, .rest_is = CLI_PATHS};

    return run(command, person, argc, argv);
}
