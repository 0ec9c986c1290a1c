/* The Timeline Browser. */
#pragma once

#include "ux/workspace.h"

/*
 * Runs the browser until the user quits. VERIFY is the command that it first offers to verify with,
 * and UNITS are the units to restart, separated by spaces. Either may be NULL. Errors are
 * described.
 */
int timeline_run(struct ux_workspace *workspace, const char *verify, const char *units);
