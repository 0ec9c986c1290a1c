/* Deciding what becomes of a run's changes, and carrying that out. Errors are described. */
#pragma once

#include "job/supervise.h"

/* What the options and the job's status come to, if no one is asked and nothing was denied. */
enum ux_choice outcome_default_choice(const struct job *job);

/* Commits, keeps or drops the run, and sets the outcome and the status in its result. */
int outcome_decide(struct job *job);

/*
 * Cleans up after a failure of Uncaged's own, and leaves that as this thread's error. The
 * transaction is kept if it may contain work.
 */
void outcome_salvage(struct job *job);
