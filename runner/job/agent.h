/*
 * The supervisor's side of an agent's hooks, which run the helper in the job. The job may call
 * them as it likes, or not at all, so nothing that keeps the user safe depends on them.
 */
#pragma once

#include "job/supervise.h"

/* What the agent has been told so far. It starts out zeroed. */
struct agent_told {
    uint64_t refusals;
    json_t *obstacles;
};

void agent_told_clear(struct agent_told *told);

/* On the worker: answers the method `hook`. Errors are described. */
int agent_answer_hook(const struct job *job, struct agent_told *told, struct ux_rpc_call *call);
