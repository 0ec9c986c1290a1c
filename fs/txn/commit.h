/* Committing a transaction. Errors are described. */
#pragma once

#include "commit/commit.h"
#include "txn/edit.h"
#include "txn/reading.h"
#include "ux/commit.h"

/*
 * Commits a sealed and pinned GENERATION. A transaction that is served goes on, as does one of
 * which only a part commits. EDIT then has `rows`, and the caller calls txn_renew_base(). The
 * caller holds the store's lock.
 */
int txn_commit_generation(struct txn *txn, uint32_t generation,
                          const struct ux_commit_options *options,
                          const struct ux_postcommit_plan *after_commit, struct txn_edit *edit,
                          struct ux_commit_result *result);

/*
 * Commits a transaction that is no longer served, and ends it unless a part stays staged. The
 * caller has claimed the transaction, and does not hold the store's lock.
 */
int txn_commit_and_end(struct txn *txn, const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result);

/*
 * The request to commit IMAGE. A staged undo or restore commits as that kind of revision, whichever
 * command commits it, unless OPTIONS select only a part.
 */
struct commit_request txn_commit_request(const struct txn *txn, struct image *image,
                                         const struct ux_commit_options *options);

/*
 * Resolves, in READING's image, the conflicts that a commit with OPTIONS would resolve, and returns
 * whether none is left. Unless TREE is NULL, it then identifies the result. Takes the store's lock.
 */
int txn_settle(struct reading *reading, const struct ux_commit_options *options,
               struct ux_settled *tree);

/* The host actions that are to follow a commit: those of RECORD, if any, and of AFTER_COMMIT. */
GPtrArray *txn_list_host_actions(const struct record *record,
                                 const struct ux_postcommit_plan *after_commit);

/* Adds the post-commit task of REVISION to the edit in HOOKS, so that a crash cannot lose it. */
void txn_record_postcommit(const struct record *record,
                           const struct ux_postcommit_plan *after_commit,
                           const struct commit_hooks *hooks, uint64_t revision);

/* foresee.c */

/* As ux_changes_foresee(), for the changes in IMAGE. Takes the store's lock. */
int txn_foresee_conflicts(const struct txn *txn, const struct image *image,
                          const struct ux_commit_options *options, struct ux_commit_result *result);

/*
 * Quickly finds what would stop a commit of the pinned GENERATION, and records nothing. It does not
 * look into the directories of builds and packages, and so may miss something.
 */
int txn_foresee_obstacles(struct txn *txn, uint32_t generation, struct ux_commit_result *result);
