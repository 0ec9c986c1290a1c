/* Limits on memory and tasks, through a transient scope of systemd's. Errors are described. */
#pragma once

#include "ux/job.h"

/* Moves PID into a new scope, and returns once the kernel is seen to enforce LIMITS on it. */
int scope_enter(pid_t pid, const struct ux_job_limits *limits);
