/*
 * Supervising a job, from the start of its confinement to the end of its last process. Errors are
 * described.
 */
#pragma once

#include <signal.h>

#include "job/plan.h"

struct job {
    const struct ux_job_options *options;
    const struct job_plan *plan;
    struct ux_job_result *result;
    struct ux_server *server;
    struct ux_workspace *workspace;
    struct ux_postcommit *postcommit;
    int64_t dropping; /* when its work began to be dropped, by the monotonic clock; or 0 */
    int killed_by;    /* the signal that uxrun itself got, or 0 */
    bool started;     /* the command was started */
    bool finished;    /* all that the job wrote is staged */
    struct ux_commit commit;
};

/* The signals that must be blocked for supervise_job(). */
void supervise_signals(sigset_t *set);

/* Runs the job, on the server's loop, until all its processes are gone. */
int supervise_job(struct job *job);
