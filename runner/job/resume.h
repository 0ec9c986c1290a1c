/* What a run inherits from the earlier runs of its transaction. */
#pragma once

#include "ux/job.h"

/* What a run's options point into. Starts out zeroed. */
struct resumption {
    char **allowed, **variables;
    GPtrArray *transactions;
};

/*
 * Gives OPTIONS the commit requirements of their transaction; and if that was interrupted, its
 * network rules and variables too. OPTIONS then point into RESUMPTION. Also tells the user of other
 * interrupted transactions. Errors are described.
 */
int resume_recall(struct ux_workspace *workspace, struct ux_job_options *options,
                  struct resumption *resumption);
void resume_clear(struct resumption *resumption);
