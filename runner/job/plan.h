/* What a job will see, worked out and checked before anything is changed. Errors are described. */
#pragma once

#include "net/net.h"
#include "sandbox/sandbox.h"
#include "ux/job.h"
#include "ux/server.h"

struct job_plan {
    char *workspace, *directory, *home, *alias, *command, *hosts;
    GPtrArray *committed; /* the workspace, then what commits with it */
    struct net *net;
    char **environment, **secrets, **scratch, **variable_names, **settings, **setting_names;
    GVariant *policy_source;
    const struct ux_policy *policy; /* the server's */
    GPtrArray *exposed, *binds;
    GPtrArray *repositories; /* what git reads to work in those that commit, even in /tmp or /run */
    bool defers_units; /* it changes the running system, so what it asks of systemctl is queued */
};

/* The first finds the workspace. OPTIONS may gain network rules and variables before the second. */
int job_plan_begin(const struct ux_job_options *options, struct job_plan *plan);
int job_plan_make(const struct ux_job_options *options, struct job_plan *plan);
void job_plan_clear(struct job_plan *plan);

/* Once the transaction is open, since its policy and its earlier runs have a say. */
int job_plan_finish(struct job_plan *plan, const struct ux_job_options *options,
                    struct ux_server *server, const char *store);

/* Both point into PLAN. */
struct ux_server_options job_plan_server(const struct job_plan *plan,
                                         const struct ux_job_options *options);
struct sandbox_plan job_plan_sandbox(const struct job_plan *plan,
                                     const struct ux_job_options *options);
