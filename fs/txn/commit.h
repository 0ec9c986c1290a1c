/* Committing a transaction. Errors are described. */
#pragma once

#include "commit/commit.h"
#include "txn/reading.h"
#include "ux/commit.h"

/*
 * The first commits a sealed generation, and writes EDIT with it. What is left of it goes
 * to *NEXT, which is made if need be. Its caller holds the store's lock.
 */
int txn_commit_generation(struct txn *txn, uint32_t generation,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit, struct catalog_edit *edit,
                          struct txn **next, struct ux_commit_result *result);

/* The same for a transaction that is no longer served, and so ends with its commit. */
int txn_commit_and_end(struct txn *txn, const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result);

/* A staged undo or restore has that intent for whichever command checks it, or commits all of it.
 */
struct commit_request txn_commit_request(const struct txn *txn, struct image *image,
                                         const struct ux_commit_options *options);

/* Settles in the image of READING the conflicts that a commit with OPTIONS would, and returns
 * whether none is left. TREE, unless NULL, then identifies the result. */
int txn_settle(struct reading *reading, const struct ux_commit_options *options,
               struct ux_settled *tree);

/* The host actions that are to follow a commit: those of RECORD, unless it is NULL, and ORDER's. */
GPtrArray *txn_list_host_actions(const struct record *record,
                                 const struct ux_postcommit_plan *after_commit);

/* Adds to the edit of HOOKS what is to be done after REVISION, so that a crash cannot lose it. */
void txn_record_postcommit(const struct record *record,
                           const struct ux_postcommit_plan *after_commit,
                           const struct commit_hooks *hooks, uint64_t revision);
