/*
 * Btrfs flushes dirty data before it takes a snapshot, so a file that is written between the flush
 * and the snapshot is empty in the snapshot. git treats an empty object, ref or index as damage.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether the .git of WORK_TREE, a path from the directory AT, has such an empty file. SINCE is the
 * time at which the snapshot was begun.
 */
bool git_is_torn(int at, const char *work_tree, int64_t since);
