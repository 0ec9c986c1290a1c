/* Btrfs snapshots, as frozen bases. */
#pragma once

#include <stdbool.h>

/* The name of a snapshot in its stage's directory. */
#define SNAPSHOT_NAME "snapshot"

/*
 * Takes a read-only snapshot, in DIRECTORY, of the subvolume that is or holds WORKSPACE. Returns
 * the workspace's path in it, from DIRECTORY. If none can be taken the result is "", and *WHY_NOT
 * is the reason, or "" where WORKSPACE is not on Btrfs at all. Both are freed with g_free().
 */
char *snapshot_take(const char *workspace, int directory, char **why_not);

/*
 * Removes DIRECTORY's snapshot, if it has one, in constant time. Not every user may: on failure it
 * is left writable, to be removed like any tree.
 */
int snapshot_delete(int directory);

bool snapshot_is_on_btrfs(const char *path);

/* Frees its name. One that cannot be deleted at once stays in DIRECTORY, and goes with that. */
int snapshot_set_aside(int directory);
