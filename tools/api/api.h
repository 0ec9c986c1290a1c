/* Driving jobs by JSON-RPC. docs/api.md is the manual. Errors are described. */
#pragma once

#include "cli/cli.h"
#include "ux/job.h"

/* These two answer on the standard streams, for the workspace here, until the client has gone. */
int api_serve(void);

/* NAME is the model's transaction, or NULL for a new one. RIGHTS are parameters of `start`. */
int api_mcp(const char *name, json_t *rights);

/* `uxfs exec --json`: runs the command, prints the result of the method `exec`, and returns its
 * status. */
int api_print_exec(int connection, const struct ux_exec_options *options);
