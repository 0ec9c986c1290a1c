/*
 * Persistent state: what outlives a run, though it is outside the workspace. That is what a policy
 * says to `keep`, the package caches, and the files of an agent that has a profile. Each is a layer
 * of the base, so a job changes it in its stage like anything else, and it is saved from there.
 *
 * docs/store-format.md says where each is. Errors are described.
 */
#pragma once

#include "policy/policy.h"
#include "store/record.h"
#include "tree/image.h"

/* places.c. The first is of struct base_layer. The second ends with NULL, and borrows the paths. */
GPtrArray *persist_layers(const struct store *store, const struct record *record);
GPtrArray *persist_paths(const struct record *record);

/* An agent finds a project's conversations by its path. If this fails, they are only not found. */
void persist_follow_move(const struct store *store, const char *from, const char *to);

/* prepare.c: puts in RECORD what persists under POLICY, and makes it ready for a run. */
int persist_prepare(const struct store *store, struct record *record,
                    const struct ux_policy *policy);

/* save.c */
struct persist_request {
    const struct store *store;
    const struct record *record;
    struct image *scratch;
    const struct image *committed; /* the workspace's changes, if they have just been committed */
    bool is_held;                  /* it may yet be rejected, so only what `keep` names is saved */
};

/* Takes what it has saved out of the stage. */
int persist_save(const struct persist_request *request);

/* Takes all that persists out of the SCRATCH, in memory. */
void persist_leave_out(const struct record *record, struct image *scratch);
