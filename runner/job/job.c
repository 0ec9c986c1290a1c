/* A run, from its plan to its last audit record. */
#include "ux/job.h"

#include <signal.h>

#include "hostaction/postcommit.h"
#include "job/outcome.h"
#include "job/resume.h"
#include "ux/error.h"
#include "ux/scope.h"

const char *const ux_outcome_names[] = {
    [UX_OUTCOME_FAILED] = "failed",       [UX_OUTCOME_COMMITTED] = "committed",
    [UX_OUTCOME_UNCHANGED] = "unchanged", [UX_OUTCOME_KEPT] = "kept",
    [UX_OUTCOME_DROPPED] = "dropped",     [UX_OUTCOME_CONFLICT] = "conflict",
    [UX_OUTCOME_WAITING] = "waiting",     [UX_OUTCOME_INTERRUPTED] = "interrupted",
    [UX_OUTCOME_REFUSED] = "refused",
};

enum {
    SPACE_WAIT_SECONDS = 120
};

static bool will_be_dropped(const struct job *job)
{
    return !job->killed_by && outcome_default_choice(job) == UX_DROP &&
           !ux_server_is_violated(job->server);
}

/* If another program has filled the disk, writes that the job saw succeed may be only in memory. */
static void wait_for_space(struct job *job, const sigset_t *watched)
{
    if (job->killed_by || will_be_dropped(job))
        return;
    for (int waited = 0; ux_server_save(job->server) == -ENOSPC && waited < SPACE_WAIT_SECONDS;
         waited++) {
        if (waited == 0)
            ux_notify("the disk is full, and the job's last changes are not saved yet; free some "
                      "space within %d seconds",
                      SPACE_WAIT_SECONDS);

        const int number = sigtimedwait(watched, NULL, &(struct timespec){.tv_sec = 1});
        if (number > 0 && number != SIGWINCH && number != SIGTSTP) {
            job->killed_by = number;
            return;
        }
    }
}

static gboolean is_connection(const void *pointer, const void *unused)
{
    const struct ux_net_event *event = pointer;
    return !event->refusal && event->kind == UX_EVENT_CONNECT;
}

/*
 * Keeps only the hints that may explain a failure. Hidden paths count for an agent even on success,
 * since its status says nothing of its hooks and tools. A blanked login counts only if the job
 * connected somewhere.
 */
static void note_missed(struct job *job)
{
    struct ux_job_result *result = job->result;
    const bool has_failed = result->job_status > 0 || result->status == UX_STATUS_NOT_FOUND;

    result->missed = ux_server_take_missed(job->server);
    if (!has_failed && !ux_server_has_agent(job->server))
        g_clear_pointer(&result->missed.hidden, g_strfreev);
    if (!has_failed || !result->network ||
        !g_ptr_array_find_with_equal_func(result->network, NULL, is_connection, NULL))
        g_clear_pointer(&result->missed.blanked, g_strfreev);
}

static int run(struct job *job)
{
    sigset_t watched, before;

    supervise_signals(&watched);
    sigprocmask(SIG_BLOCK, &watched, &before);
    int r = supervise_job(job);
    struct ux_error cause = *ux_error();

    wait_for_space(job, &watched);
    int stopped = ux_server_stop(job->server);

    sigprocmask(SIG_SETMASK, &before, NULL);
    job->result->requests = ux_server_requests(job->server);
    note_missed(job);
    job->result->met_staging_limit = ux_server_met_limit(job->server);
    if (r < 0) {
        *ux_error() = cause;
        return r;
    }
    job->finished = stopped == 0;
    /* Changes that will be dropped need not be saved first, and may be what filled the disk. */
    return will_be_dropped(job) ? 0 : stopped;
}

/* For a run that was dropped, `recovery_seconds` is the time that dropping its work took. */
static void record_outcome(const struct job *job)
{
    const struct ux_job_result *result = job->result;
    PRESERVE_ERROR();
    json_t *fields = json_pack(
        "{s:i, s:o*, s:o*, s:s*}", "status", result->status, "job_status",
        result->job_status < 0 ? NULL : json_integer(result->job_status), "revision",
        result->commit.revision ? json_integer((json_int_t)result->commit.revision) : NULL,
        "digest", *result->commit.review.digest ? result->commit.review.digest : NULL);

    if (job->options->is_trial)
        json_object_set_new(fields, "trial", json_true());
    if (job->dropping && !job->options->is_trial)
        json_object_set_new(
            fields, "recovery_seconds",
            json_real((double)(g_get_monotonic_time() - job->dropping) / G_USEC_PER_SEC));

    const char *outcome = ux_outcome_names[result->outcome];
    const int r = ux_audit_conclude(ux_server_audit(job->server), outcome, fields);
    if (result->outcome != UX_OUTCOME_FAILED)
        ux_warn_if(r);
}

/* If polkit will refuse a restart, the user should learn that before the job has done its work. */
static int authorize_early(struct job *job)
{
    postcommit_set_transaction(job->postcommit, job->result->transaction,
                               ux_server_agent(job->server));
    return ux_postcommit_prepare(job->postcommit, NULL, false);
}

static int complete_commit(struct job *job, struct ux_job_options *options)
{
    OWNED(ux_changes) changes = NULL;

    if (!options->complete_commit || job->killed_by)
        return 0;
    TRY(ux_server_changes(job->server, &changes));
    return options->complete_commit(options, job->result, changes);
}

/* A check has the job's rights and limits, but not its published ports. */
static struct ux_check check_of(const struct ux_job_options *options)
{
    return (struct ux_check){options->check.command, options->check.requirements,
                             options->check.uxrun,   options->variables,
                             options->net.allowed,   options->root,
                             options->net.ssh_agent, options->limits};
}

static void run_in(struct ux_workspace *workspace, struct job_plan *plan,
                   struct ux_job_options *options, struct ux_job_result *result)
{
    const struct ux_server_options serving = job_plan_server(plan, options);
    OWNED(ux_postcommit) postcommit = ux_postcommit_new(workspace, &options->verification);
    OWNED(ux_server) server = NULL;

    if (ux_server_open(workspace, &serving, &server) < 0)
        return;
    result->transaction = g_strdup(ux_server_name(server));
    result->kept = true;

    struct job job = {options, plan, result, server, workspace, postcommit};

    job.commit = (struct ux_commit){workspace, result->transaction, NULL, postcommit, server};
    job.commit.check = check_of(options);
    if (job_plan_finish(plan, options, server, ux_workspace_store(workspace)) < 0 ||
        authorize_early(&job) < 0 || run(&job) < 0 || complete_commit(&job, options) < 0 ||
        outcome_decide(&job) < 0)
        outcome_salvage(&job);
    record_outcome(&job);
}

/* Options that are refused must leave no new store behind. */
static int prepare(struct ux_job_options *options, struct job_plan *plan,
                   struct resumption *resumption, struct ux_workspace **workspace)
{
    g_autofree char *store = NULL;

    TRY(job_plan_begin(options, plan));
    if (ux_workspace_locate(plan->workspace, &store) == 0) {
        TRY(ux_workspace_open(plan->workspace, workspace));
        TRY(resume_recall(*workspace, options, resumption));
    }
    TRY(job_plan_make(options, plan));
    return *workspace ? 0 : ux_workspace_open(plan->workspace, workspace);
}

void ux_job_run(const struct ux_job_options *given, struct ux_job_result *result)
{
    AUTO(resume_clear) struct resumption resumption = {0};
    AUTO(job_plan_clear) struct job_plan plan = {0};
    OWNED(ux_workspace) workspace = NULL;
    struct ux_job_options options = *given;

    *result = (struct ux_job_result){.status = UX_STATUS_FAILED, .job_status = -1};
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    if (prepare(&options, &plan, &resumption, &workspace) < 0)
        return;
    result->workspace = g_strdup(plan.workspace);
    result->verify = g_strdup(options.verification.command);
    ux_postcommit_catch_up(workspace);
    run_in(workspace, &plan, &options, result);
    ux_postcommit_catch_up(workspace);
}

void ux_job_result_clear(struct ux_job_result *result)
{
    g_free(result->workspace);
    g_free(result->transaction);
    ux_commit_result_clear(&result->commit);
    g_clear_pointer(&result->network, g_ptr_array_unref);
    g_free(result->typed);
    ux_missed_clear(&result->missed);
    g_free(result->verify);
}
