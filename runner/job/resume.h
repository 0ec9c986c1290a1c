/* What a run takes over from one that was interrupted, and what it says of others. */
#pragma once

#include "ux/job.h"

/* What a run's options point into. Starts out zeroed. */
struct resumption {
    char **allowed, **variables;
    GPtrArray *transactions;
};

/* OPTIONS gain the terms of their transaction; and if that was interrupted, its network rules and
 * variables. They then point into RESUMPTION. Errors are described. */
int resume_recall(struct ux_workspace *workspace, struct ux_job_options *options,
                  struct resumption *resumption);
void resume_clear(struct resumption *resumption);
