/*
 * Persistent state is what outlives a run although it is outside the workspace: the paths that a
 * policy says to `keep`, the package caches, and the files of an agent that has a profile. Each is
 * a layer of the base, so a job changes it in its stage like any other file, and it is saved from
 * there.
 *
 * docs/store-format.md says where each kind is saved. Errors are described.
 */
#pragma once

#include "policy/policy.h"
#include "store/record.h"
#include "tree/image.h"

/* The layers that show RECORD's persistent state in its base, as struct base_layer. */
GPtrArray *persist_layers(const struct store *store, const struct record *record);

/*
 * The paths at which a job sees persistent state. The array ends with NULL, and borrows from
 * RECORD.
 */
GPtrArray *persist_paths(const struct record *record);

/*
 * Renames the agents' conversations after the workspace has moved, since an agent finds them by the
 * project's path. A failure is ignored, and the agent then does not find them.
 */
void persist_follow_move(const struct store *store, const char *from, const char *to);

/* Records in RECORD which paths persist under POLICY, and prepares their layers for a run. */
int persist_prepare(const struct store *store, struct record *record,
                    const struct ux_policy *policy);

struct persist_request {
    const struct store *store;
    const struct record *record;
    struct image *scratch;
    const struct image *committed; /* the workspace's changes, if they have just been committed */
    /* the run may yet be rejected, so only the `keep` paths are saved */
    bool is_held;
};

/* Saves the persistent state in the request's scratch, and takes it out of the stage. */
int persist_save(const struct persist_request *request);

/* Removes all persistent state from the image SCRATCH. The stage does not change. */
void persist_leave_out(const struct record *record, struct image *scratch);
