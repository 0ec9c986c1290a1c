/*
 * Recognizing files by their bytes where their times mislead. A write can leave the size and mtime
 * as they were. It does change the ctime, but so does a move, a new mode or a new link, and so a
 * changed ctime proves nothing where one of those has happened too. And a file that was only
 * moved or touched looks new, though history has its contents. So where an inode still has the same
 * size, its bytes decide.
 */
#pragma once

#include "revision/archive.h"

/*
 * Corrects the ids of the files in STATE, and of those that NEXT found, by comparing them with the
 * state of PREVIOUS. NEXT is the revision that left STATE, or NULL for the workspace as it is.
 * Errors are described.
 */
int recognize_files(struct archive *archive, const struct versions *previous,
                    const struct versions *next, struct tree_entry *state);
