/*
 * Packing pending revisions, and removing what history no longer needs. One process at a time does
 * this, under the packing lock. These functions take the store's lock only briefly, so the caller
 * must not hold it. The process may be killed at any point: a pack is durable before a record names
 * it, and a file is removed only once no record does. Errors are described.
 */
#pragma once

#include "revision/saver.h"

/* Waits for the packing lock, and returns a descriptor that holds it. */
int packer_lock(struct store *store);

/*
 * Returns a descriptor that holds the lock for being the next packer, so that at most one waits.
 * -EBUSY, which is not described, if another process has it.
 */
int packer_queue(struct store *store);

/* Whether a packer would have something to do. The caller holds the store's lock. */
int packer_is_due(struct store *store);

/*
 * Packs all pending revisions. Of RULES, only `is_volatile` and `context` are used. LOWER_PRIORITY
 * is called once the workspace has been scanned, since nothing after that is urgent.
 */
int packer_run(struct store *store, const struct saver *rules, void (*lower_priority)(void));

/* collect.c: sets each revision's account to what removing it would free. */
int packer_measure(struct store *store);

/*
 * Rewrites each pack in which at least PERCENT is garbage that gc has left, and joins small packs.
 * With 0, it looks for garbage even if no gc has run.
 */
int packer_collect(struct store *store, unsigned percent);

/* sweep.c: removes the files and snapshots that no revision needs, unless history is being read. */
int packer_sweep(struct store *store);

/* Whether packer_sweep() would remove anything. The caller holds the store's lock. */
int packer_can_sweep(struct store *store);
