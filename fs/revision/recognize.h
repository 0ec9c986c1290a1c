/*
 * A file's times can mislead both ways. A write can keep its size and mtime, while a move or a new
 * mode or link accounts for the ctime. And a file that was only moved or touched looks new, though
 * history has its contents. So where an inode has kept its size, the bytes decide.
 */
#pragma once

#include "revision/archive.h"

/*
 * Corrects the ids of the files in STATE, and of those that NEXT found, by the state of PREVIOUS.
 * NEXT is the revision that left STATE, or NULL for the workspace as it is. Errors are described.
 */
int recognize_files(struct archive *archive, const struct versions *previous,
                    const struct versions *next, struct tree_entry *state);
