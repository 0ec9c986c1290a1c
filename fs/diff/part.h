/* Committing some paths of an image, and leaving the rest staged. Errors are described. */
#pragma once

#include "tree/image.h"

/*
 * Cuts IMAGE down to what is at or below PATHS, where any file of an SQLite database stands for all
 * of them, and any of git's records for its whole directory. Unless that is all of it, *REST is the
 * batch that turns a copy of its stage into what is left once that part has been committed;
 * otherwise NULL.
 */
int part_select(struct image *image, const char *const *paths, struct stage_batch **rest);
