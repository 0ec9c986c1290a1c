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
    char **job_environment; /* `environment`, and what only the open transaction can tell */
    GVariant *policy_source;
    const struct ux_policy *policy; /* the server's */
    GPtrArray *exposed, *binds;
    GPtrArray *files;        /* as in struct sandbox_plan */
    GPtrArray *repositories; /* what git needs to read, even in /tmp or /run */
    bool defers_units; /* the job changes the running system, so its systemctl calls are queued */
};

/* Finds the workspace, and reads the policy. PLAN starts out zeroed. */
int job_plan_begin(const struct ux_job_options *options, struct job_plan *plan);

/* Works out the rest, once OPTIONS have what they inherit from an interrupted run. */
int job_plan_make(const struct ux_job_options *options, struct job_plan *plan);
void job_plan_clear(struct job_plan *plan);

/*
 * Completes the plan once the transaction is open, since its policy and its earlier runs count too.
 */
int job_plan_finish(struct job_plan *plan, const struct ux_job_options *options,
                    struct ux_server *server, const char *store);

/* The results of these two point into PLAN. */
struct ux_server_options job_plan_server(const struct job_plan *plan,
                                         const struct ux_job_options *options);
struct sandbox_plan job_plan_sandbox(const struct job_plan *plan,
                                     const struct ux_job_options *options);
