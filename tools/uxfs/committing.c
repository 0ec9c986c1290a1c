/* Running a commit and reporting its outcome, for every command that commits. */
#include <signal.h>

#include "ux/job.h"
#include "ux/privilege.h"
#include "uxfs/uxfs.h"

static const char *name_outcome(const struct ux_commit_result *result,
                                const struct ux_verified *verified)
{
    if (result->review.violations || verified->status != 0)
        return ux_outcome_names[UX_OUTCOME_REFUSED];
    if (ux_commit_was_stopped(result))
        return ux_outcome_names[ux_review_objects(&result->review) ? UX_OUTCOME_WAITING
                                                                   : UX_OUTCOME_CONFLICT];
    return ux_outcome_names[result->revision ? UX_OUTCOME_COMMITTED : UX_OUTCOME_UNCHANGED];
}

static int print_json(const struct subject *subject, const char *outcome,
                      const struct ux_commit_result *result, const struct ux_verified *verified)
{
    g_autoptr(json_t) object = json_pack("{s:s, s:s?}", "outcome", outcome, "transaction",
                                         subject->transaction ? subject->transaction->name : NULL);

    ux_json_add_commit(object, result);
    cli_json_add_verified(object, verified);
    return cli_json_print(stdout, object);
}

int committing_report_refusal(int code)
{
    if (!ux_is_refusal(code))
        return code;
    cli_report_failure();
    cli_say("nothing was committed");
    return UX_STATUS_REFUSED;
}

int committing_status(const struct ux_commit_result *result)
{
    if (result->review.violations)
        return UX_STATUS_REFUSED;
    if (ux_review_objects(&result->review))
        return UX_STATUS_WAITING;
    return result->conflicts ? UX_STATUS_CONFLICT : result->pending ? UX_STATUS_PENDING : 0;
}

int committing_conclude(const struct subject *subject, const struct commit_flags *flags,
                        struct ux_postcommit *postcommit, const struct ux_commit_result *result)
{
    struct ux_verified verified = {0};

    signal(SIGPIPE, SIG_IGN); /* a closed pipe must not prevent the undo of a bad revision */
    if (!ux_commit_was_stopped(result)) {
        cli_say_committed(result, ux_workspace_path(subject->workspace));
        if (result->pending)
            cli_say_pending(subject->workspace);
        TRY(ux_postcommit_run(postcommit, result->revision, &verified));
        cli_say_verified(&flags->verification, &verified, result->revision,
                         ux_workspace_path(subject->workspace));
    }
    if (cli_json)
        TRY(print_json(subject, name_outcome(result, &verified), result, &verified));
    return verified.status != 0 ? UX_STATUS_REFUSED : committing_status(result);
}

int committing_keep(const struct subject *subject, const struct ux_commit_result *result)
{
    const char *name = subject->transaction->name;

    cli_say("that is staged as transaction %s; `uxfs commit %s` applies it", name, name);
    if (cli_json)
        return print_json(subject, ux_outcome_names[UX_OUTCOME_KEPT], result,
                          &(struct ux_verified){0});
    printf("%s\n", name);
    return 0;
}

int committing_run(const struct subject *subject, const struct commit_flags *flags)
{
    const char *workspace = ux_workspace_path(subject->workspace),
               *name = subject->transaction->name;
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_postcommit) postcommit = ux_postcommit_new(subject->workspace, &flags->verification);
    g_autofree char *uxrun = cli_sibling("uxrun");
    struct ux_commit commit = {subject->workspace, name, &flags->commit, postcommit,
                               .check = {flags->check, .uxrun = uxrun}};

    /* A stored check gets the network access and the variables of the run that asked for it. */
    if (flags->is_check_stored) {
        commit.check.requirements = &subject->transaction->requirements;
        commit.check.variables = subject->transaction->variables;
        commit.check.allowed = subject->transaction->allowed;
    }
    if (flags->commit.swap)
        TRY(ux_commit_check_swap(workspace));

    const int r = ux_commit_run(&commit, &result);
    if (r < 0)
        return commit.is_authorized ? r : committing_report_refusal(r);
    if (ux_review_objects(&result.review))
        cli_say_held(&result.review, &flags->commit, workspace, name);
    else if (result.conflicts)
        cli_say_conflicts(&result, &flags->commit, workspace, name);
    return committing_conclude(subject, flags, postcommit, &result);
}
