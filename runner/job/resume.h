/* What a run takes over from one that was interrupted, and what it says of others. */
#pragma once

#include "ux/job.h"

/* The lists that a run's options are given in place of their own. Starts out zeroed. */
struct resumption {
    char **allowed, **variables;
};

/* OPTIONS gain the network rules and the variables of their transaction, if that was interrupted.
 * They then point into RESUMPTION. Errors are described. */
int resume_recall(struct ux_workspace *workspace, struct ux_job_options *options,
                  struct resumption *resumption);
void resumption_clear(struct resumption *resumption);
