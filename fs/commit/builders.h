/*
 * Threads that make new files, since that is most of what a large commit costs. They touch nothing
 * but the slots and each node's `built`. All calls come from the thread that prepares the commit.
 */
#pragma once

#include "commit/internal.h"

struct builders;

/* The threads inherit the caller's signal mask. */
struct builders *builders_new(void);
void builders_free(struct builders *builders); /* abandons what is not made yet */

/*
 * Has an entry made, but not synced, at BUILT below SIDE. Takes what MATERIAL has, whose contents
 * must be in memory. PATH names the entry if that fails.
 */
void builders_add(struct builders *builders, struct material *material, int workdir,
                  const char *built, const char *path);

/* Both return the first failure, described. The second waits for all entries, and is the last. */
int builders_check(struct builders *builders);
int builders_finish(struct builders *builders);
