/* `commit --dry-run`, which says what a commit would do. */
#include <string.h>

#include "uxfs/uxfs.h"

/* The commit would run the check again, so an earlier failure of the check no longer counts. */
static void forget_failed_check(struct ux_review *review)
{
    for (unsigned i = review->violations ? review->violations->len : 0; i-- > 0;)
        if (strcmp(((struct ux_reason *)review->violations->pdata[i])->action, "check") == 0)
            g_ptr_array_remove_index(review->violations, i);
    if (review->violations && review->violations->len == 0)
        g_clear_pointer(&review->violations, g_ptr_array_unref);
    if (!ux_review_objects(review))
        *review->digest = '\0';
}

static void say_success(const char *name, const struct commit_flags *flags,
                        const struct ux_commit_result *result, unsigned count)
{
    cli_say("committing %s would make %u change%s", name, count, cli_plural(count));
    if (result->merged)
        cli_say("it would merge %u file%s", result->merged, cli_plural(result->merged));
    if (result->given_up)
        cli_say("it would keep the workspace's version of %u path%s", result->given_up,
                cli_plural(result->given_up));
    if (result->has_rest)
        cli_say("the rest would stay staged");
    if (flags->check)
        cli_say("the check would have to pass first, and was not run");
}

static void say_outcome(const struct subject *subject, const struct commit_flags *flags,
                        const struct ux_commit_result *result, unsigned count)
{
    const char *workspace = ux_workspace_path(subject->workspace),
               *name = subject->transaction->name;

    cli_say_reasons(&result->review, workspace);
    if (result->review.violations)
        cli_say("committing %s would be refused", name);
    else if (ux_review_objects(&result->review))
        cli_say("committing %s would wait for approval", name);
    else if (result->conflicts)
        cli_say("committing %s would stop at %u conflict%s", name, result->conflicts->len,
                cli_plural(result->conflicts->len));
    else
        say_success(name, flags, result, count);
    if (result->conflicts)
        cli_hint_conflicts(result, &flags->commit, workspace, name);
}

static int print_json(const char *name, const struct cli_listing *listing)
{
    const struct ux_commit_result *result = listing->options.outlook;
    g_autoptr(json_t) object =
        json_pack("{s:s, s:n, s:o, s:o}", "transaction", name, "target", "changes",
                  cli_json_listing(listing), "conflicts", ux_json_conflicts(result));

    ux_json_add_notes(object, result);
    ux_json_add_review(object, &result->review);
    return cli_json_print(stdout, object);
}

int dry_run_commit(const struct subject *subject, const struct commit_flags *flags)
{
    const char *workspace = ux_workspace_path(subject->workspace),
               *name = subject->transaction->name;
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_changes) changes = NULL;

    if (flags->commit.swap)
        TRY(ux_commit_check_swap(workspace));
    TRY(ux_transaction_preview(subject->workspace, name, &flags->commit, &result, &changes));
    if (flags->check)
        forget_failed_check(&result.review);

    const struct cli_listing listing = {
        workspace, {ux_changes_list(changes), changes, .outlook = &result}, flags->all_paths};
    if (cli_json) {
        TRY(print_json(name, &listing));
    } else {
        cli_pager_begin();
        cli_print_outlook(stdout, listing);
    }
    say_outcome(subject, flags, &result, ux_changes_list(changes)->len);
    return committing_status(&result);
}
