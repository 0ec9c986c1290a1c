/* Deciding what becomes of a run's changes, and carrying that out. Errors are described. */
#pragma once

#include "job/supervise.h"

/* What the options and the job's status come to, if no one is asked and nothing was denied. */
enum ux_choice outcome_default_choice(const struct job *job);

int outcome_decide(struct job *job);

/* After a failure of our own, which stays this thread's error. A transaction stays if it may hold
 * work. */
void outcome_salvage(struct job *job);
