/*
 * The transactions that a model may use: the one that its user named, and those that it has made.
 * All their jobs get the rights that the user gave. Any thread may call these. Errors are
 * described.
 */
#pragma once

#include "api/internal.h"

/* NAME may be NULL. Both are borrowed. */
void owned_begin(const char *name, json_t *rights);

/* Returns the names, oldest first, and forgets them. */
GPtrArray *owned_end(void);

/*
 * Sets the `transaction` of CALL to the main one if it has none, and checks that the model may use
 * it. With NEEDS_JOB, or if the main one is yet to begin, starts its job.
 */
int owned_enter(struct api_call *call, bool needs_job);

/* Counts one more transaction that the model is making, and fails if that is too many. */
int owned_count(void);

/* Runs CALL, a `start` or a `fork` of a new transaction, which the model may then use. */
int owned_add(struct api_call *call);
