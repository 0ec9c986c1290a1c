/* The variables that a job starts with. Lists end with NULL, and are for g_strfreev(). */
#pragma once

#include "ux/job.h"

/*
 * Builds the environment of a job that starts in DIRECTORY: this process's harmless variables, and
 * those that OPTIONS add. If a variable was set for this command and is withheld, ux_notify() says
 * so. With DEFERS_UNITS, systemctl is told that it is offline. Errors are described.
 */
int environment_build(const struct ux_job_options *options, const char *directory,
                      bool defers_units, char ***ret);

/* This process's variables that reach the job by default, leaving out those that OPTIONS name. */
char **environment_settings(const struct ux_job_options *options);

/* The names in a list of NAME or NAME=VALUE, which may be NULL. */
char **environment_names(char *const *variables);

/* The variables in BUILT that OPTIONS added, leaving out those that are plainly no secret. */
char **environment_secrets(const struct ux_job_options *options, char **built);
