/* The variables that a job starts with. */
#pragma once

#include "ux/job.h"

/* Those of ours that hold no credential, and those that OPTIONS add. Describes its errors. */
int environment_build(const struct ux_job_options *options, const char *directory,
                      bool defers_units, char ***ret);

/* Those of BUILT that OPTIONS added, and that so may hold a credential. */
char **environment_secrets(const struct ux_job_options *options, char **built);
