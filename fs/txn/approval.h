/* What stands between a stage and its commit: the review, approvals, and the audit log. */
#pragma once

#include "txn/reading.h"

/*
 * The first opens the policy that judges a commit: the transaction's own, or else one with
 * only the built-in protections. A staged undo or restore has none. A transaction that is given to
 * the others has that policy, and its trail.
 */
int approval_open_policy(const struct store *store, const struct record *record,
                         struct ux_policy **ret);
const char *approval_state(const struct store *store, const struct record *record); /* or NULL */
int approval_review(struct txn *txn, struct ux_changes *changes, bool waits, struct ux_review *ret);
/* The commit may go ahead unless REVIEW then objects. */
int approval_check_commit(struct txn *txn, struct image *image,
                          const struct ux_commit_options *options, struct ux_review *review);
/* What that would say. It records nothing, and needs neither the policy nor the trail. */
int approval_preview(const struct txn *txn, struct image *image,
                     const struct ux_commit_options *options, struct ux_review *review);
int approval_save_persistent(struct txn *txn, const struct image *committed, bool is_held);
/* These record what has happened, so if they cannot, they only warn. START is a monotonic time. */
int approval_conclude_commit(struct ux_audit_writer *audit, int code,
                             const struct ux_commit_result *result); /* returns CODE */
void approval_conclude_abort(struct ux_audit_writer *audit, const char *rejecter, int64_t start);
void approval_note_recovery(const struct store *store, const struct record *record,
                            const char *what, int64_t start);

/* Reviews the CHANGES that were read from READING, as ux_transaction_review() describes. */
int approval_review_reading(const struct reading *reading, struct ux_changes *changes,
                            bool is_shown, struct ux_review *ret);
