/* The errands that an earlier command left undone, or that this one has just made an orphan of. */
#include <inttypes.h>
#include <signal.h>

#include "privilege/followup.h"
#include "privilege/verify.h"
#include "ux/error.h"

static void say_step(void *unused, enum ux_verify_step step, const struct ux_errand *errand)
{
    if (errand)
        g_message("left from a commit that was cut short: %s %s", errand->verb, errand->target);
    else if (step != UX_ROLLING_BACK)
        g_message("left from a commit that was cut short: its verification%s",
                  step == UX_REVALIDATING ? ", on the old files" : "");
}

/* The command that takes REVISION back, from wherever the user is. For g_free(). */
static char *describe_undo(const struct ux_followup *followup, uint64_t revision)
{
    const char *workspace = ux_workspace_path(followup->workspace);
    g_autofree char *here = g_get_current_dir(), *quoted = g_shell_quote(workspace);

    return strcmp(here, workspace) == 0
               ? g_strdup_printf("uxfs undo r%" PRIu64, revision)
               : g_strdup_printf("uxfs -C %s undo r%" PRIu64, quoted, revision);
}

static void say_outcome(const struct ux_followup *followup, const struct ux_verified *verified)
{
    const struct ux_duty *duty = followup->duty;
    g_autofree char *undo = describe_undo(followup, verified->undone_by ?: duty->revision);

    if (*verified->unit)
        g_message("%s failed: %s", verified->unit, verified->why);
    else if (verified->status != 0)
        g_message("the verification exited with status %d", verified->status);
    else if (duty->verify)
        g_message("the verification passed");
    if (verified->undone_by)
        g_message("so r%" PRIu64 " is undone by r%" PRIu64 "; on the old files it %s",
                  duty->revision, verified->undone_by,
                  verified->status_after ? "fails too"
                  : *verified->unit      ? "runs"
                                         : "passes");
    if (followup->doubt)
        g_message("r%" PRIu64 " stays, because %s", duty->revision, followup->doubt);
    if (followup->doubt || verified->undone_by)
        g_message("hint: `%s` %s", undo,
                  followup->doubt ? "takes it back" : "brings the changes back");
}

/* One that polkit cannot be asked about now is left for a later command. */
static int resume(struct ux_followup *followup)
{
    const struct ux_duty *duty = followup->duty;
    struct ux_verified verified = {0};

    if (!*(duty->transaction ?: "")) /* only an undo or a restore has none */
        TRY(followup_adopt_agent(followup, duty->errands));

    const int r = followup_authorize(followup, duty->errands);

    if (r == UX_NOT_ALLOWED) {
        g_message("a restart that was to follow r%" PRIu64 " is given up: %s", duty->revision,
                  ux_error()->message);
        followup->skips_restarts = true;
    } else {
        TRY(r);
    }
    TRY(ux_followup_run(followup, duty->revision, &verified));
    say_outcome(followup, &verified);
    return 0;
}

static int resume_all(struct ux_workspace *workspace)
{
    g_autoptr(GPtrArray) duties = NULL;

    TRY(ux_duty_find_abandoned(workspace, &duties));
    while (duties->len > 0 && !verify_pending_end()) {
        struct ux_duty *duty = g_ptr_array_steal_index(duties, 0);
        g_autofree char *command = g_strdup(duty->verify);
        const struct ux_verification verification = {command, STDERR_FILENO, .progress = say_step};
        OWNED(ux_followup) followup = ux_followup_new(workspace, &verification);

        followup->duty = duty;
        followup->is_late = true;
        followup->variables = g_strdup(duty->variables);
        followup_name(followup, duty->transaction, duty->agent);
        if (resume(followup) < 0)
            g_message("a %s is still to follow r%" PRIu64 ": %s",
                      command ? "verification" : "restart", duty->revision, ux_error()->message);
    }
    return 0;
}

static int undo_install(struct ux_workspace *workspace, struct broker *broker,
                        const struct ux_orphan *orphan)
{
    OWNED(ux_trail) trail = ux_trail_open(workspace, orphan->transaction, orphan->agent);
    const struct ux_errand errand = {"install", orphan->package, orphan->ticket};
    uint64_t revision = 0;

    TRY(errand_record(trail, &errand, "undoing", 0, 0));
    const int r = broker_undo_install(broker, orphan->ticket, &revision);
    if (errand_conclude(trail, &errand, "undone", r, revision) == UX_UNREACHABLE)
        return r;
    if (r < 0)
        g_message("%s stays installed: %s; %s", orphan->package, ux_error()->message,
                  *ux_error()->remedy ? ux_error()->remedy : "an administrator can remove it");
    else if (revision)
        g_message("the install of %s is undone", orphan->package);
    return ux_orphan_forget(workspace, orphan);
}

/* An older install cannot be undone before a newer one. */
static int undo_all(struct ux_workspace *workspace)
{
    AUTO(broker_close) struct broker broker = {0};
    g_autoptr(GPtrArray) orphans = NULL;

    TRY(ux_orphans_find(workspace, &orphans));
    EACH (const struct ux_orphan, orphan, orphans) {
        const int r = undo_install(workspace, &broker, orphan);
        if (r < 0)
            return ux_refuse(r, "the install of %s is still to be undone: %s", orphan->package,
                             ux_error()->message);
    }
    return 0;
}

void ux_followup_catch_up(struct ux_workspace *workspace)
{
    const struct ux_error cause = *ux_error();
    sigset_t before;

    pthread_sigmask(SIG_BLOCK, NULL, &before);
    if (resume_all(workspace) < 0 || undo_all(workspace) < 0)
        g_message("%s", ux_error()->message);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *ux_error() = cause;
}
