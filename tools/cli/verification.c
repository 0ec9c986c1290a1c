/* Reporting the restarts and the verification that follow a commit. */
#include <inttypes.h>

#include "cli/cli.h"

static void say_step(void *unused, enum ux_verify_step step, const struct ux_host_action *action)
{
    static const char *const texts[] = {
        [UX_VALIDATING] = "verifying",
        [UX_ROLLING_BACK] = "that failed; rolling back",
        [UX_REVALIDATING] = "verifying again, on the old files",
    };

    if (action)
        cli_say("asking systemd to %s %s%s", action->verb, action->target,
                step == UX_RESTARTING_AGAIN ? ", on the old files" : "");
    else
        cli_say("%s", texts[step]);
}

struct ux_verification cli_verification(GPtrArray *units)
{
    return (struct ux_verification){.output = STDERR_FILENO, .units = units, .progress = say_step};
}

void cli_say_verified(const struct ux_verification *verification,
                      const struct ux_verified *verified, uint64_t revision, const char *workspace)
{
    if (verified->status == 0) {
        if (verification->command)
            cli_say("the verification passed");
        return;
    }

    g_autofree char *uxfs = cli_uxfs_for(workspace);
    g_autofree char *what =
        *verified->unit
            ? g_strdup_printf("%s failed: %s", verified->unit, verified->why)
            : g_strdup_printf("the verification exited with status %d", verified->status);
    if (!verified->undone_by) {
        cli_say("%s; there was nothing to undo", what);
        return;
    }
    cli_say("%s, so r%" PRIu64 " is undone by r%" PRIu64 "; on the old files it %s", what, revision,
            verified->undone_by,
            verified->status_after ? "fails too"
            : *verified->unit      ? "is as before"
                                   : "passes");
    if (verified->replaced)
        cli_say("that replaced %" PRIu64 " later edit%s, which r%" PRIu64 " keeps",
                verified->replaced, cli_plural(verified->replaced), verified->undone_by);
    cli_say("hint: `%s undo r%" PRIu64 "` brings the changes back", uxfs, verified->undone_by);
}

void cli_json_add_verified(json_t *object, const struct ux_verified *verified)
{
    json_t *failure =
        verified->status == 0
            ? json_null()
            : json_pack("{s:i, s:o, s:o}", "status", verified->status, "undone_by",
                        ux_json_id(verified->undone_by), "status_after",
                        verified->undone_by ? json_integer(verified->status_after) : json_null());

    ux_json_set_bytes(failure, "unit", *verified->unit ? verified->unit : NULL);
    ux_json_set_bytes(failure, "error", *verified->unit ? verified->why : NULL);
    json_object_set_new(object, "failed_verification", failure);
}

char *cli_host_action(const struct ux_host_action *action)
{
    return ux_host_action_is_install(action)
               ? g_strconcat("installed for it: ", action->target, NULL)
               : g_strconcat("after the commit: ", action->verb, " ", action->target, NULL);
}
