/* Running the command of --check. Errors are described. */
#pragma once

#include "ux/job.h"

/* Returns the command's exit status. */
int check_run(const struct ux_commit *commit);
