/*
 * Taking a stage back to an earlier generation, in some places or in all. A rewind does that, and
 * so does a commit that the transaction outlives: it takes what it has committed back to generation
 * 0, which is empty. Errors are left for the caller to describe.
 */
#pragma once

#include "stage/stage.h"

/* Paths are canonical. Lists end with NULL, and may be NULL. */
struct stage_revert {
    uint32_t from, to; /* generations */
    const char *workspace;

    /*
     * The longest of these paths that contains an entry decides whether it goes back. With no
     * `reverted` paths, all goes back that is not `spared`.
     */
    const char *const *reverted, *const *spared;

    /* May be NULL. If it is false of every node that changes, the rest of the stage is not read. */
    bool (*may_be_spared)(void *context, uint64_t node);
    void *context;

    bool spares_reads; /* the first reads stay as they are */
    bool spares_tops;  /* so do the `reverted` directories themselves, and all saved ancestors */

    /*
     * A file that goes may be open in a view. It then only loses its links, and the view erases it
     * once it is closed.
     */
    bool is_served;

    /* For a `from` that is not the latest: the files that were then only open stay as they are. */
    bool spares_orphans;
};

/* Adds to BATCH the rows that turn the one generation into the other. Writes nothing. */
int stage_plan_revert(struct stage *stage, const struct stage_revert *how,
                      struct stage_batch *batch);
