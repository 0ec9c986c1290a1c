/* The variables that a job starts with. Lists end with NULL, and are for g_strfreev(). */
#pragma once

#include "ux/job.h"

/*
 * Those of ours that can be no secret, and the ones that OPTIONS add. One that was set for this
 * command and is left out is named to g_message(). Describes its errors.
 */
int environment_build(const struct ux_job_options *options, const char *directory,
                      bool defers_units, char ***ret);

/* The names of those that OPTIONS add, as --env gave them. */
char **environment_given_names(const struct ux_job_options *options);

/* Those of BUILT that OPTIONS added, and that so may hold a credential. */
char **environment_secrets(const struct ux_job_options *options, char **built);
