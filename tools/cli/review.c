/* Messages about the violations and holds that stop a commit. */
#include <string.h>

#include "cli/cli.h"
#include "ux/path.h"

enum {
    REASONS_SHOWN = 20
};

static void say_reasons(GPtrArray *reasons, const char *heading, const char *workspace)
{
    if (!reasons)
        return;
    for (unsigned i = 0; i < MIN(reasons->len, REASONS_SHOWN); i++) {
        const struct ux_reason *each = reasons->pdata[i];
        const char *inside = workspace[1] ? ux_path_below(each->target, workspace) : NULL;
        cli_say("%s: %s%s%s: %s", heading, each->action, *each->target ? " " : "",
                inside && *inside ? inside : each->target, each->reason);
    }
    if (reasons->len > REASONS_SHOWN)
        cli_say("and %u more, which `uxfs status --json` lists", reasons->len - REASONS_SHOWN);
}

void cli_say_reasons(const struct ux_review *review, const char *workspace)
{
    say_reasons(review->violations, "violation", workspace);
    say_reasons(review->holds, "needs approval", workspace);
    if (*review->digest)
        cli_say("digest: %s", review->digest);
}

bool cli_has_outside_holds(const struct ux_review *review)
{
    EACH (const struct ux_reason, each, review->holds)
        if (strcmp(each->action, UX_ACTION_DROP) == 0)
            return true;
    return false;
}

void cli_say_held(const struct ux_review *review, const struct ux_commit_options *options,
                  const char *workspace, const char *name)
{
    g_autofree char *uxfs = cli_uxfs_for(workspace), *state = cli_name_committed(options, name);

    cli_say_reasons(review, workspace);
    if (review->is_unseen)
        cli_say("these are not the changes that were shown, so they are not approved");
    cli_say("nothing was committed; transaction %s is %s", name,
            review->violations ? "refused" : "waiting for approval");
    if (options->savepoint)
        cli_say("hint: see `%s diff now..%s`, then `%s approve %s --digest %s`", uxfs, state, uxfs,
                state, review->digest);
    else
        cli_say("hint: see `%s diff %s`, then `%s approve %s` or `%s reject %s`", uxfs, name, uxfs,
                name, uxfs, name);
    if (cli_has_outside_holds(review))
        cli_say("hint: approving drops what is outside, which `%s diff %s --scratch` shows; `%s "
                "commit %s --mount DIR` commits what is in DIR too",
                uxfs, name, uxfs, name);
}
