/* Btrfs snapshots, as frozen bases. */
#pragma once

#include <stdbool.h>

/* The name of a snapshot in its stage's directory. */
#define SNAPSHOT_NAME "snapshot"

/*
 * Takes a read-only snapshot, in DIRECTORY, of the subvolume that is or contains WORKSPACE. Returns
 * the workspace's path in the snapshot, relative to DIRECTORY. If no snapshot can be taken, the
 * result is "" and *WHY_NOT is the reason, or "" if WORKSPACE is not on Btrfs at all. The caller
 * frees both strings with g_free().
 */
char *snapshot_take(const char *workspace, int directory, char **why_not);

/*
 * Removes DIRECTORY's snapshot, if it has one, in constant time. Not every user may do that. On
 * failure the snapshot is left writable, to be removed like any tree.
 */
int snapshot_delete(int directory);

bool snapshot_is_on_btrfs(const char *path);

/*
 * Makes way for a new snapshot in DIRECTORY. If the old one cannot be deleted at once it is
 * renamed, and is removed later with DIRECTORY.
 */
int snapshot_set_aside(int directory);
