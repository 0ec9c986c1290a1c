/*
 * Splits an image for a partial commit: the part commits, and the rest stays staged. Errors are
 * described.
 */
#pragma once

#include "tree/image.h"

/*
 * Cuts IMAGE down to what is at or below PATHS. Naming any file of an SQLite database selects all
 * its files, and naming any of git's own files selects its whole git directory.
 *
 * *REST is the batch that turns a copy of the image's stage into the rest, as it should be once the
 * part has been committed. It is NULL if the part is everything.
 */
int part_select(struct image *image, const char *const *paths, struct stage_batch **rest);
