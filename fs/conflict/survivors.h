/*
 * Finds the files that are still in the workspace, under another name, after a commit has displaced
 * one of their names. The store must not contain a hard link to such a file, or a later
 * edit in the workspace would change history (I7). So the revision only notes where the file is.
 */
#pragma once

#include "tree/image.h"

struct survivors;

/* Borrows IMAGE and LIVE. */
struct survivors *survivors_new(const struct image *image, struct base *live);
void survivors_free(struct survivors *survivors);
DEFINE_OWNED(survivors, survivors_free)

/* Whether the new tree still has the inode that the base has at ORIGIN, whose metadata is ATTR. */
bool survivors_is_placed(const struct survivors *survivors, const char *origin,
                         const struct attr *attr);

/*
 * Returns a path at which the new tree has that inode, relative to the image's top, for g_free().
 * Returns NULL if there is none, or if the inode is a directory.
 */
char *survivors_find(const struct survivors *survivors, const char *origin,
                     const struct attr *attr);
