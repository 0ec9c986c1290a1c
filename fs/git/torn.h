/*
 * Btrfs writes out what is dirty before it takes a snapshot, so a file that is written in between
 * is empty there. git takes such an object, ref or index for damage.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether WORK_TREE, from AT, has such a file in its .git. The snapshot was begun at SINCE. */
bool git_is_torn(int at, const char *work_tree, int64_t since);
