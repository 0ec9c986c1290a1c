/* The variables that a job starts with. Lists end with NULL, and are for g_strfreev(). */
#pragma once

#include "ux/job.h"

/*
 * Those of ours that can be no secret, and the ones that OPTIONS add. One that was set for this
 * command and is left out is named to ux_notify(). Describes its errors.
 */
int environment_build(const struct ux_job_options *options, const char *directory,
                      bool defers_units, char ***ret);

/* Those of ours that reach the job by themselves, and that OPTIONS do not name. */
char **environment_settings(const struct ux_job_options *options);

/* The names in a list of NAME or NAME=VALUE, which may be NULL. */
char **environment_names(char *const *variables);

/* Those of BUILT that OPTIONS added, but for those that are plainly no secret. */
char **environment_secrets(const struct ux_job_options *options, char **built);
