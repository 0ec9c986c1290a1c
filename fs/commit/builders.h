/*
 * Threads that create new files, which is most of the cost of a large commit. They write to nothing
 * but the slots and each node's `built`. Only the thread that prepares the commit may call these
 * functions.
 */
#pragma once

#include "commit/internal.h"

struct builders;

/* The threads inherit the caller's signal mask. */
struct builders *builders_new(void);
void builders_free(struct builders *builders); /* abandons the entries that are still queued */

/*
 * Queues an entry to be built, but not synced, at BUILT in WORKDIR. Takes over what MATERIAL has,
 * whose contents must be in memory. PATH names the entry in an error message.
 */
void builders_add(struct builders *builders, struct material *material, int workdir,
                  const char *built, const char *path);

/* Returns the first failure so far, described, or 0. */
int builders_check(struct builders *builders);

/* Waits for all entries, and returns as builders_check() does. Nothing may be added afterwards. */
int builders_finish(struct builders *builders);
