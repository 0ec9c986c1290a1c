/* Running a job, and deciding what becomes of its changes. */
#include "ux/job.h"

#include <signal.h>

#include "job/supervise.h"
#include "ux/error.h"
#include "ux/scope.h"

static enum ux_choice unasked_choice(const struct job *job)
{
    if (job->options->choice != UX_BY_STATUS)
        return job->options->choice;
    return job->result->job_status == 0 ? UX_COMMIT : UX_DROP;
}

static int run(struct job *job)
{
    sigset_t watched, before;

    supervise_signals(&watched);
    sigprocmask(SIG_BLOCK, &watched, &before);
    int r = supervise(job);
    struct ux_error cause = *ux_error();
    int stopped = ux_server_stop(job->server);

    sigprocmask(SIG_SETMASK, &before, NULL);
    job->result->requests = ux_server_requests(job->server);
    job->result->met_staging_limit = ux_server_met_limit(job->server);
    if (r < 0) {
        *ux_error() = cause;
        return r;
    }
    job->finished = stopped == 0;
    /* What is to be dropped need not be saved first, and may be what filled the disk. */
    if (stopped < 0 && !job->killed_by && unasked_choice(job) == UX_DROP)
        return 0;
    return stopped;
}

static int choose(struct job *job)
{
    const struct ux_job_options *options = job->options;
    enum ux_choice choice = unasked_choice(job);
    OWNED(ux_changes) changes = NULL;

    if (choice != UX_REVIEW &&
        !(choice == UX_DROP && options->choice == UX_BY_STATUS && job->finished && options->ask))
        return choice;
    TRY(ux_server_changes(job->server, &changes));
    if (ux_changes_list(changes)->len == 0)
        return job->result->job_status == 0 ? UX_COMMIT : UX_DROP;
    return options->ask(job->result, changes);
}

static int conclude(struct job *job, enum ux_outcome outcome, int status)
{
    job->result->outcome = outcome;
    job->result->status = status;
    return 0;
}

static int keep(struct job *job, enum ux_outcome outcome, int status)
{
    g_clear_pointer(&job->result->scratch, g_ptr_array_unref);
    TRY(ux_server_keep(job->server, outcome == UX_OUTCOME_INTERRUPTED));
    return conclude(job, outcome, status);
}

static int commit(struct job *job)
{
    struct ux_job_result *result = job->result;

    TRY(ux_server_commit(job->server, &job->options->commit, &result->commit));
    if (result->commit.conflicts)
        return keep(job, UX_OUTCOME_CONFLICT, UX_STATUS_CONFLICT);
    result->kept = false;
    return conclude(job, result->commit.revision ? UX_OUTCOME_COMMITTED : UX_OUTCOME_UNCHANGED, 0);
}

static int drop(struct job *job)
{
    TRY(ux_server_drop_run(job->server));
    job->result->kept = ux_server_is_resumed(job->server);
    return 0;
}

static int status_of(const struct ux_job_result *result)
{
    return result->timed_out ? UX_STATUS_TIMED_OUT : result->job_status;
}

static int settle(struct job *job)
{
    struct ux_job_result *result = job->result;

    if (job->killed_by)
        return keep(job, UX_OUTCOME_INTERRUPTED, UX_STATUS_SIGNAL + job->killed_by);
    int choice = TRY(choose(job));

    if (choice == UX_KEEP)
        return keep(job, UX_OUTCOME_KEPT, status_of(result));
    if (choice == UX_REVIEW)
        return keep(job, UX_OUTCOME_WAITING, UX_STATUS_WAITING);
    /* Only for the summary: scratch that cannot be listed must not hold up the rest. */
    if (choice == UX_COMMIT || !ux_server_is_resumed(job->server))
        ux_server_scratch_places(job->server, &result->scratch);
    if (choice == UX_COMMIT)
        return commit(job);
    TRY(drop(job));
    return conclude(job, UX_OUTCOME_DROPPED, status_of(result));
}

/* After a failure of our own, a transaction stays if it may hold work. */
static void salvage(struct job *job)
{
    struct ux_error cause = *ux_error();

    g_clear_pointer(&job->result->scratch, g_ptr_array_unref);
    if (job->started)
        ux_server_keep(job->server, !job->finished);
    else
        drop(job);
    *ux_error() = cause;
}

void ux_job_run(const struct ux_job_options *options, struct ux_job_result *result)
{
    AUTO(job_plan_clear) struct job_plan plan = {0};
    OWNED(ux_workspace) workspace = NULL;
    OWNED(ux_server) server = NULL;

    *result = (struct ux_job_result){.status = UX_STATUS_FAILED, .job_status = -1};
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    if (job_plan_make(options, &plan) < 0 || ux_workspace_open(plan.workspace, &workspace) < 0)
        return;
    result->workspace = g_strdup(plan.workspace);

    struct ux_server_options serving = job_plan_server(&plan, options);
    if (ux_server_open(workspace, &serving, &server) < 0)
        return;
    result->transaction = g_strdup(ux_server_name(server));
    result->kept = true;

    job_plan_binds(&plan, options, server, ux_workspace_store(workspace));
    struct job job = {.options = options, .plan = &plan, .result = result, .server = server};
    if (run(&job) < 0 || settle(&job) < 0)
        salvage(&job);
}

void ux_job_result_clear(struct ux_job_result *result)
{
    g_free(result->workspace);
    g_free(result->transaction);
    ux_commit_result_clear(&result->commit);
    g_clear_pointer(&result->scratch, g_ptr_array_unref);
    g_clear_pointer(&result->network, g_ptr_array_unref);
    g_free(result->typed);
}
