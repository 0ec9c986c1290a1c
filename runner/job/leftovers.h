/*
 * Judging what a command left running: a process that has to be ended while it is writing in the
 * workspace holds the commit. Errors are described.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "ux/server.h"

struct leftovers;

/* Before the command starts. Borrows the paths that commit, and the job's /proc. */
struct leftovers *leftovers_new(struct ux_server *server, const char *const *committed,
                                int processes);

/* For one that is about to be ended. */
int leftovers_judge(struct leftovers *leftovers, const struct sandbox_leftover *leftover);

/* Says which were ended. */
void leftovers_free(struct leftovers *leftovers);
