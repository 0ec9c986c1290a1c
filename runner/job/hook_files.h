/* Giving Claude Code and Codex their hooks, without changing any file of the user's. */
#pragma once

#include "job/plan.h"

/* Adds to PLAN the hooks of each such agent whose profile the transaction has. A failure only
 * warns. */
void hook_files_add(struct job_plan *plan, struct ux_server *server);
