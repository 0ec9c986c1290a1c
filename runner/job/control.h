/*
 * The methods that a running job adds to its transaction's control socket: all that a person can do
 * to the job from outside. Errors are described.
 */
#pragma once

#include "job/questions.h"
#include "sandbox/sandbox.h"

/* All is borrowed. The methods are there between the first two calls below. */
struct job_control {
    struct job *job;
    struct sandbox *sandbox;
    struct questions *questions;
    int processes;      /* the job's /proc */
    const char *output; /* the file that a detached job writes to, or NULL */

    GPtrArray *published;
    struct ux_loop_source stop_limit;
    struct ux_loop_source tied;
    int tie; /* the job is stopped when this pipe is closed; or -1 */
};

void job_control_begin(struct job_control *control);
void job_control_end(struct job_control *control);

/* On the worker: lets the job connect to DESTINATION from now on. BY names the person. */
int job_control_allow_connect(const struct job *job, const char *destination, const char *by);
