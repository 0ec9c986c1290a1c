/* Telling the user how a run ended. */
#include "ux/text.h"
#include "uxrun/uxrun.h"

static void say_pending(const char *directory)
{
    OWNED(ux_workspace) workspace = NULL;

    if (ux_workspace_open(directory, &workspace) < 0 || cli_say_pending(workspace) < 0)
        cli_report();
}

static void say_kept(const struct ux_job_result *result, const char *why)
{
    g_autofree char *uxfs = cli_uxfs_for(result->workspace);

    cli_say("%stransaction %s is kept; see `%s status %s`, then commit or abort it", why,
            result->transaction, uxfs, result->transaction);
}

static void say_stopped(const struct ux_job_result *result, const struct ux_job_options *options)
{
    const struct ux_review *review = &result->commit.review;

    if (result->verified.status != 0) {
        cli_say_verified(&options->verification, &result->verified, result->commit.revision,
                         result->workspace);
    } else if (!ux_review_objects(review)) {
        say_kept(result, "there is no terminal to ask on, so ");
    } else if (result->kept) {
        cli_say_held(review, &options->commit, result->workspace, result->transaction);
    } else {
        cli_say_reasons(review, result->workspace);
        cli_say("the run is refused, and what it did is dropped");
    }
}

char *report_ending(const struct ux_job_result *result)
{
    return result->timed_out ? g_strdup("timed out")
                             : g_strdup_printf("exited with status %d", result->job_status);
}

static void say_missed(char **paths, const char *verb, const char *how)
{
    for (; paths && *paths; paths++) {
        g_autoptr(GString) option = g_string_new("--read");

        ux_text_add_word(option, *paths);
        cli_say("the job %s %s%s; `%s` shows it", verb, *paths, how, option->str);
    }
}

void report_summary(const struct ux_job_result *result, const struct ux_job_options *options)
{
    const struct ux_review *review = &result->commit.review;
    g_autofree char *ending = report_ending(result);

    if (result->met_staging_limit)
        cli_say("some of the job's writes failed: it reached --max-staged");
    switch (result->outcome) {
    case UX_OUTCOME_FAILED:
        cli_report();
        if (result->kept)
            say_kept(result, "");
        break;
    case UX_OUTCOME_COMMITTED:
    case UX_OUTCOME_UNCHANGED:
        cli_say_committed(&result->commit, result->workspace);
        if (result->commit.pending)
            say_pending(result->workspace);
        cli_say_verified(&options->verification, &result->verified, result->commit.revision,
                         result->workspace);
        break;
    case UX_OUTCOME_DROPPED:
        if (!options->is_trial)
            cli_say("the job %s; what it did is dropped", ending);
        if (result->kept)
            say_kept(result, "with its earlier work, ");
        break;
    case UX_OUTCOME_CONFLICT:
        cli_say_conflicts(&result->commit, &options->commit, result->workspace,
                          result->transaction);
        break;
    case UX_OUTCOME_KEPT:
        cli_say_reasons(review, result->workspace);
        say_kept(result, result->is_stopped  ? "the job was stopped; "
                         : result->timed_out ? "the job timed out; "
                                             : "");
        break;
    case UX_OUTCOME_WAITING:
    case UX_OUTCOME_REFUSED:
        say_stopped(result, options);
        break;
    case UX_OUTCOME_INTERRUPTED:
        say_kept(result, "interrupted; ");
        break;
    }
    cli_say_dropped("what it did", result->dropped, result->workspace);
    say_missed(result->missed.hidden, "looked for", ", which is hidden from it");
    say_missed(result->missed.blanked, "read", " without its login");
}
