/*
 * What becomes of a transaction's first reads when it outlives a commit, or is updated. Each
 * function adds rows to BATCH. IMAGE is the sealed generation, with its conflicts resolved, and
 * LIVE is the workspace as it is now. Errors are described.
 */
#pragma once

#include "tree/image.h"

/* Lists the files that IMAGE writes, before any conflict in it is resolved. */
GPtrArray *reads_list_written(const struct image *image);

/*
 * After a commit of the set of PATHS. A job that is still running may have a copy of any file that
 * it has read or WRITTEN, so those are remembered, as they are for the work after a savepoint.
 * WRITTEN is NULL otherwise. REWRITTEN gets the paths at which the workspace now has other contents
 * than the job wrote. NEWEST is the sealed generation, of which IMAGE may be an earlier state.
 */
int reads_after_commit(struct image *image, uint32_t newest, struct base *live, GHashTable *paths,
                       GPtrArray *written, GHashTable *rewritten, struct stage_batch *batch);

/* Forgets the reads of the files that have changed, since an update takes those in. */
int reads_after_update(struct image *image, struct base *live, struct stage_batch *batch);

/* A job may still have a copy of a file that has since changed, until it reads that again. */
int reads_after_abort(struct image *image, struct base *live, struct stage_batch *batch);
