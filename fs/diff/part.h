/*
 * Splits an image for a partial commit: the part commits, and the rest stays staged. Errors are
 * described.
 */
#pragma once

#include "tree/image.h"

/* It starts out zeroed. */
struct part {
    GPtrArray *paths; /* all that commits, ending with NULL */

    /*
     * The rows that the rest of the stage needs, once those paths are taken out of it. NULL if the
     * part is everything.
     */
    struct stage_batch *rest;
};

void part_clear(struct part *part);

/*
 * Cuts IMAGE down to what is at or below PATHS. Naming any file of an SQLite database selects all
 * its files, and naming any of git's own files selects its whole git directory.
 */
int part_select(struct image *image, const char *const *paths, struct part *ret);

/*
 * The same for the IMAGE of a savepoint, and PATHS that have been committed since. They need have
 * no change there, and `rest` is never NULL.
 */
int part_select_past(struct image *image, const char *const *paths, struct part *ret);
