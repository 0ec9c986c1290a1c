/*
 * Judging what a command left running: a process that has to be ended while it is writing in the
 * workspace holds the commit. Errors are described.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "ux/server.h"

struct leftovers;

/* Call this before the command starts. Borrows the COMMITTED directories, and the job's /proc. */
struct leftovers *job_leftovers_new(struct ux_server *server, const char *const *committed,
                                    int processes);

/* On the loop's thread: has the worker judge a process that is about to be ended. If a hold cannot
 * be recorded, job_leftovers_check() says so. */
void job_leftovers_submit(struct leftovers *leftovers, const struct sandbox_leftover *leftover);

/* Once the worker has judged them all: returns the first failure to record a hold. */
int job_leftovers_check(const struct leftovers *leftovers);

/* Tells the user which programs were ended. */
void job_leftovers_free(struct leftovers *leftovers);
