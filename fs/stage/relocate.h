/* Rewriting a stage for a workspace that has moved. Errors are left for the caller to describe. */
#pragma once

#include "stage/stage.h"

struct relocation {
    uint64_t number; /* the serial number of this move in its store */
    const char *from, *to;
    bool is_copy; /* the files at TO are copies of those that the stage saw */
};

/* Returns where PATH is after the move, to be freed with g_free(). */
char *relocate_apply(const struct relocation *relocation, const char *path);

/*
 * Rewrites the paths in every generation, atomically. Repeating a relocation changes nothing.
 * SNAPSHOT is the path of the stage's frozen base, or NULL.
 */
int stage_relocate(struct stage *stage, const struct relocation *relocation, const char *snapshot);
