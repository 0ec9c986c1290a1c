/* What a job will see, worked out and checked before anything is changed. Errors are described. */
#pragma once

#include "sandbox/sandbox.h"
#include "ux/job.h"
#include "ux/server.h"

struct job_plan {
    char *workspace, *directory, *home, *alias, *command;
    char **environment;
    GPtrArray *exposed, *binds;
};

int job_plan_make(const struct ux_job_options *options, struct job_plan *plan);
void job_plan_clear(struct job_plan *plan);

/* Both point into PLAN. */
struct ux_server_options job_plan_server(const struct job_plan *plan,
                                         const struct ux_job_options *options);
struct sandbox_plan job_plan_sandbox(struct job_plan *plan, const struct ux_job_options *options,
                                     struct ux_server *server, const char *store);
