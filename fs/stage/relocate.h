/* Rewriting a stage for a workspace that has moved. Errors are left for the caller to describe. */
#pragma once

#include "stage/stage.h"

struct relocation {
    uint64_t number; /* of this move, among those of its store */
    const char *from, *to;
    bool is_copy; /* the files at TO are copies of those that the stage saw */
};

/* Where PATH is after the move. For g_free(). */
char *relocate_apply(const struct relocation *relocation, const char *path);

/*
 * Rewrites every generation, all or none. Doing the same one again changes nothing. SNAPSHOT is the
 * path of its frozen base, or NULL.
 */
int stage_relocate(struct stage *stage, const struct relocation *relocation, const char *snapshot);
