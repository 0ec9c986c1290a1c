#include "job/outcome.h"

#include "ux/error.h"
#include "ux/scope.h"

enum ux_choice outcome_default_choice(const struct job *job)
{
    if (job->result->is_stopped)
        return UX_KEEP;
    if (job->options->choice != UX_BY_STATUS)
        return job->options->choice;
    return job->result->job_status == 0 ? UX_COMMIT : UX_DROP;
}

/*
 * Asks the user, and shows the conflicts that a commit would meet. If those cannot be worked out,
 * the commit itself says why later.
 */
static enum ux_choice consult(struct job *job, struct ux_changes *changes, bool is_approval)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result preview = {0};
    struct ux_job_result so_far = *job->result;

    if (!is_approval)
        ux_transaction_review(job->workspace, changes, false, &preview.review);
    ux_changes_foresee(changes, &job->options->commit, &preview);
    so_far.commit = preview;
    if (!is_approval)
        return job->options->ask(&so_far, changes);
    so_far.commit.review = job->result->commit.review;
    return job->options->approve(&so_far, changes);
}

static int choose(struct job *job)
{
    const struct ux_job_options *options = job->options;
    enum ux_choice choice = outcome_default_choice(job);
    OWNED(ux_changes) changes = NULL;

    if (choice != UX_REVIEW && !(choice == UX_DROP && options->choice == UX_BY_STATUS &&
                                 job->finished && options->approve))
        return choice;
    TRY(ux_server_changes(job->server, &changes));
    /* The list omits timestamps and host actions, which must not get past a review unseen. */
    if (ux_changes_list(changes)->len == 0 &&
        !(choice == UX_REVIEW && ux_server_has_work(job->server)))
        return job->result->job_status == 0 ? UX_COMMIT : UX_DROP;
    return options->ask ? consult(job, changes, false) : UX_REVIEW;
}

static int conclude(struct job *job, enum ux_outcome outcome, int status)
{
    job->result->outcome = outcome;
    job->result->status = status;
    return 0;
}

/*
 * An interrupted agent's conversation stays in the transaction, with the edits that it speaks of.
 * A failure only warns, since losing a login must not cost the job's work too.
 */
static void save_persistent(struct job *job)
{
    const bool is_held = job->options->choice == UX_REVIEW ||
                         ux_review_objects(&job->result->commit.review) ||
                         (job->killed_by && ux_server_has_agent(job->server));

    if (job->finished)
        ux_warn_if(ux_server_save_persistent(job->server, is_held));
}

static int keep(struct job *job, enum ux_outcome outcome, int status)
{
    save_persistent(job);
    TRY(ux_server_keep(job->server, outcome == UX_OUTCOME_INTERRUPTED));
    return conclude(job, outcome, status);
}

/* The cause to record in the trash. It is NULL only for --discard, which destroys the changes. */
static const char *cause_of(const struct job *job, enum ux_outcome outcome)
{
    if (job->options->choice == UX_DROP)
        return NULL;
    return outcome == UX_OUTCOME_REFUSED ? "reject"
           : job->result->timed_out      ? "timeout"
                                         : "failure";
}

static int drop(struct job *job, enum ux_outcome outcome, int status)
{
    job->dropping = g_get_monotonic_time();
    save_persistent(job);
    TRY(ux_server_drop_run(job->server, cause_of(job, outcome), &job->result->dropped));
    job->result->kept = ux_server_is_resumed(job->server);
    return conclude(job, outcome, status);
}

static int handle_objection(struct job *job);

static int commit(struct job *job, const char *approver)
{
    struct ux_job_result *result = job->result;
    struct ux_commit_options options = job->options->commit;
    g_autofree char *shown = g_strdup(result->commit.review.digest);

    options.approver = approver;
    options.digest = shown;
    job->commit.options = &options;
    job->commit.is_authorized = false; /* an approval may have taken a long time */
    TRY(ux_commit_run(&job->commit, &result->commit));
    if (ux_review_objects(&result->commit.review))
        return handle_objection(job);
    if (result->commit.conflicts)
        return keep(job, UX_OUTCOME_CONFLICT, UX_STATUS_CONFLICT);
    result->kept = false;
    TRY(ux_postcommit_run(job->postcommit, result->commit.revision, &result->verified));
    if (result->verified.status != 0)
        return conclude(job, UX_OUTCOME_REFUSED, UX_STATUS_REFUSED);
    return conclude(job, result->commit.revision ? UX_OUTCOME_COMMITTED : UX_OUTCOME_UNCHANGED,
                    result->commit.pending ? UX_STATUS_PENDING : 0);
}

/* The review objects to the commit. If there is someone to ask, they may overrule it. */
static int handle_objection(struct job *job)
{
    const struct ux_job_options *options = job->options;
    const struct ux_review *review = &job->result->commit.review;
    const bool refused = review->violations;
    g_autofree char *person = ux_audit_person();
    enum ux_choice choice = job->result->is_stopped ? UX_KEEP : options->choice;
    OWNED(ux_changes) changes = NULL;

    if (choice != UX_KEEP && choice != UX_DROP && options->approve) {
        TRY(ux_server_changes(job->server, &changes));
        choice = consult(job, changes, true);
        if (choice == UX_DROP)
            ux_audit_note_answer(ux_server_audit(job->server), false, person, review->digest, NULL);
        g_clear_pointer(&changes, ux_changes_free);
    }
    if (choice == UX_COMMIT)
        return commit(job, person);
    if (choice == UX_DROP)
        return drop(job, UX_OUTCOME_REFUSED, UX_STATUS_REFUSED);
    return refused ? keep(job, UX_OUTCOME_REFUSED, UX_STATUS_REFUSED)
                   : keep(job, UX_OUTCOME_WAITING, UX_STATUS_WAITING);
}

static int status_of(const struct ux_job_result *result)
{
    if (result->is_stopped)
        return UX_STATUS_SIGNAL + SIGTERM;
    return result->timed_out ? UX_STATUS_TIMED_OUT : result->job_status;
}

int outcome_decide(struct job *job)
{
    struct ux_job_result *result = job->result;

    if (job->killed_by)
        return keep(job, UX_OUTCOME_INTERRUPTED, UX_STATUS_SIGNAL + job->killed_by);
    if (ux_server_is_violated(job->server)) {
        TRY(ux_server_review(job->server, false, &result->commit.review));
        return handle_objection(job);
    }

    int choice = TRY(choose(job));
    if (choice == UX_COMMIT)
        return commit(job, NULL);
    if (choice == UX_DROP)
        return drop(job, UX_OUTCOME_DROPPED, status_of(result));
    /* A failure is ignored: changes that cannot be listed can still be kept. */
    ux_server_review(job->server, choice == UX_REVIEW, &result->commit.review);
    return choice == UX_KEEP ? keep(job, UX_OUTCOME_KEPT, status_of(result))
                             : keep(job, UX_OUTCOME_WAITING, UX_STATUS_WAITING);
}

void outcome_salvage(struct job *job)
{
    PRESERVE_ERROR();

    if (!job->result->kept)
        return; /* it was committed */
    if (job->started)
        ux_server_keep(job->server, !job->finished);
    else
        drop(job, UX_OUTCOME_FAILED, job->result->status);
    job->result->kept &= !job->options->is_trial;
}
