/*
 * A workspace that is a Btrfs subvolume gets a snapshot after each revision, from which its state
 * is read. Only the newest one that has been read is kept. It holds the files that no revision has
 * changed, so they need not be packed until they do change.
 */
#pragma once

#include <stdint.h>

#include "store/store.h"

/* Whether revision_take_snapshot() is likely to take one; and whether it did. */
bool revision_may_have_snapshot(const struct store *store);
bool revision_take_snapshot(struct store *store, uint64_t revision);

/* The real path of the workspace in REVISION's snapshot, or NULL if it has none. */
char *revision_snapshot(const struct store *store, uint64_t revision);

/* Whether it holds more than the workspace, as one from a store of format 1 may. */
bool revision_snapshot_is_wide(const struct store *store, uint64_t revision);

/* The numbers that name the entries of FOLDER, "revisions" or "snapshots", in order. */
GArray *revision_list_folder(const struct store *store, const char *folder);

/* Hands one of those entries, if it is there, to the next sweep. Returns its new name, or NULL. */
char *revision_discard(struct store *store, const char *path);
