/* Trying a revision on the host, and taking it back if that fails. */
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "audit/trail.h"
#include "commit/plan.h"
#include "daemon/workspace.h"
#include "ux/history.h"
#include "ux/job.h"

/* The commit has left the signals that end a process blocked. */
static void unblock_signals(void *unused)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A Ctrl-C was for the command, and must not stop the rollback too. */
static void forget_signals(void)
{
    sigset_t pending;

    sigpending(&pending);
    while (sigtimedwait(&pending, NULL, &(struct timespec){0}) > 0)
        continue;
}

static int run(struct ux_workspace *workspace, uint64_t revision,
               const struct ux_verification *verification, enum ux_verify_step step)
{
    const char *const command[] = {"/bin/sh", "-c", verification->command, NULL};
    OWNED(ux_trail) trail = trail_new(workspace->store, NULL);
    int status = UX_STATUS_CANNOT_RUN;
    GPid child;

    if (verification->progress)
        verification->progress(verification->context, step);
    if (g_spawn_async_with_fds(workspace->store->workspace, (char **)command, NULL,
                               G_SPAWN_DO_NOT_REAP_CHILD, unblock_signals, NULL, &child, -1,
                               verification->output, verification->output, NULL) &&
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child)
        status = WIFEXITED(status) ? WEXITSTATUS(status) : UX_STATUS_SIGNAL + WTERMSIG(status);
    forget_signals();
    trail_add_command(trail, "verify", verification->command,
                      json_pack("{s:o*, s:i}", "revision",
                                revision ? json_integer((json_int_t)revision) : NULL, "status",
                                status));
    if (trail_flush(trail, true) < 0)
        g_message("%s", ux_error()->message);
    return status;
}

/* The workspace must not stay broken, so a later edit gives way. The undo keeps it. */
static int roll_back(struct ux_workspace *workspace, uint64_t revision, struct ux_verified *result)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result undone = {0};
    struct ux_reversal reversal = {.is_undo = true, .revision = revision};
    const struct ux_commit_options options = {.message = "verification failed"};

    TRY(ux_history_reverse(workspace, &reversal, &options, &undone));
    if (undone.conflicts) {
        result->replaced = undone.conflicts->len;
        reversal.is_forced = true;
        ux_commit_result_clear(&undone);
        TRY(ux_history_reverse(workspace, &reversal, &options, &undone));
    }
    result->undone_by = undone.revision;
    return undone.conflicts ? ux_refuse(-EAGAIN, "its files keep changing") : 0;
}

int ux_history_verify(struct ux_workspace *workspace, uint64_t revision,
                      const struct ux_verification *verification, struct ux_verified *result)
{
    signals_hold();
    result->status = run(workspace, revision, verification, UX_VALIDATING);
    if (result->status == 0 || revision == 0)
        return 0;
    if (verification->progress)
        verification->progress(verification->context, UX_ROLLING_BACK);

    int r = roll_back(workspace, revision, result);
    if (r < 0)
        return ux_remedy(ux_refuse(r, "r%" PRIu64 " failed its verification, and still stands: %s",
                                   revision, ux_error()->message),
                         "mend that, then run `uxfs undo r%" PRIu64 "`", revision);
    result->status_after = run(workspace, result->undone_by, verification, UX_REVALIDATING);
    return 0;
}
