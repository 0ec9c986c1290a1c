/* Which rows some generations wrote. Errors are left for the caller to describe. */
#pragma once

#include "stage/stage.h"

/* A number that stands for the row of a name, or with no NAME for that of the node ID. */
gsize stage_row_tag(uint64_t id, const char *name);

/* Adds to the set TAGS each such row that has a version newer than SINCE, and no newer than UNTIL.
 */
int stage_find_written(struct stage *stage, uint32_t since, uint32_t until, GHashTable *tags);
