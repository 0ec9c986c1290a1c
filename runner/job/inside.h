/*
 * The methods by which a job learns of its own transaction, and marks a point in it. They run on
 * the worker, and each fills in the call's result. Errors are described.
 */
#pragma once

#include "job/supervise.h"

int job_inside_list_changes(const struct job *job, struct ux_rpc_call *call);
int job_inside_add_savepoint(const struct job *job, struct ux_rpc_call *call);
int job_inside_explain(const struct job *job, struct ux_rpc_call *call);

/* Adds to OBJECT the `refusals` after the first *SEEN, which then counts all. */
int job_inside_add_refusals(const struct job *job, uint64_t *seen, json_t *object);

/* Fails unless the job's policy lets a person allow DESTINATION. */
int job_inside_check_connect(const struct job *job, const char *destination);
