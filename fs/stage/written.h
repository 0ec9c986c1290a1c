/* Finds the rows that a range of generations wrote. Errors are left for the caller to describe. */
#pragma once

#include "stage/stage.h"

/* A hash that identifies the row of NAME in the directory ID or, with no NAME, of the node ID. */
gsize stage_row_tag(uint64_t id, const char *name);

/*
 * Adds to the set TAGS the tag of each row with a version newer than SINCE and no newer than UNTIL.
 */
int stage_find_written(struct stage *stage, uint32_t since, uint32_t until, GHashTable *tags);
