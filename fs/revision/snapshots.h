/*
 * A workspace that is a Btrfs subvolume gets a snapshot after each revision, from which its state
 * is read. Only the newest snapshot that has been read is retained. It has the files that no
 * revision has changed, so they need not be packed until they do change.
 */
#pragma once

#include <stdint.h>

#include "store/store.h"

/* Whether revision_take_snapshot() is likely to succeed. */
bool revision_may_have_snapshot(const struct store *store);

/* Takes the snapshot for REVISION, if it can. Returns whether it did. */
bool revision_take_snapshot(struct store *store, uint64_t revision);

/* The real path of the workspace in REVISION's snapshot, or NULL if it has none. */
char *revision_snapshot(const struct store *store, uint64_t revision);

/* Whether the snapshot contains more than the workspace, as one from a store of format 1 may. */
bool revision_snapshot_is_wide(const struct store *store, uint64_t revision);

/* The numbers that name the entries of FOLDER, "revisions" or "snapshots", in order. */
GArray *revision_list_folder(const struct store *store, const char *folder);

/*
 * Renames PATH in the store, if it exists, to a name that the next sweep removes. Returns that
 * name, for g_free(), or NULL.
 */
char *revision_discard(struct store *store, const char *path);
