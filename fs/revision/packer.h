/*
 * Packing pending revisions, and removing what history no longer needs. One process at a time does
 * this, under the packing lock. It takes the store's lock only for moments, so its caller must not
 * hold that. It may be killed at any point: a pack is durable before a record names it, and a file
 * is removed only once no record does. Errors are described.
 */
#pragma once

#include "revision/saver.h"

/* Returns a descriptor that holds the packing lock. */
int packer_lock(struct store *store);

/* Returns one that holds the place of the next packer. -EBUSY, undescribed, if that is taken. */
int packer_queue(struct store *store);

/* Whether a packer would have something to do. The caller holds the store's lock. */
int packer_is_due(struct store *store);

/*
 * Packs all that is pending. Of RULES, only `is_volatile` and `context` count. RELAX is called once
 * nothing is urgent, which is when the workspace has been scanned.
 */
int packer_run(struct store *store, const struct saver *rules, void (*relax)(void));

/* collect.c: sets each revision's account to what removing it would free. */
int packer_measure(struct store *store);

/*
 * Removes the objects that gc has left behind, from the packs of which they are PERCENT or more,
 * and joins small packs. With 0, it looks for such objects even if no gc has run.
 */
int packer_collect(struct store *store, unsigned percent);

/* sweep.c: removes the files and snapshots that no revision needs, unless history is being read. */
int packer_sweep(struct store *store);
int packer_has_sweepings(struct store *store); /* the caller holds the store's lock */
