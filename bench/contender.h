/* A shell that works on a disk's workspace: directly, or through one of the layers compared. */
#pragma once

#include <stdio.h>

#include "rig.h"

enum layer {
    LAYER_NATIVE,
    LAYER_OVERLAYFS,
    LAYER_FUSE_OVERLAYFS,
    LAYER_JOB,
    LAYER_RULES, /* a job under a policy of 10,000 */
    LAYER_MOUNT,
};

extern const char *const layer_names[];

struct contender {
    const struct disk *disk;
    enum layer layer;
    GPid shell;
    FILE *commands, *statuses;
};

struct contender contender_open(const struct disk *disk, enum layer layer);

/* Returns the milliseconds that SCRIPT took, in a shell of its own. */
double contender_run(struct contender *contender, const char *script);

/* Returns the milliseconds until all changes were durable, and for uxfs in the workspace. */
double contender_close(struct contender *contender);
