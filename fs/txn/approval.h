/*
 * Deciding whether a transaction may commit: its review, a person's approval, and the records of
 * both in the audit log. Unless a function says otherwise, TXN must have its policy and its audit
 * writer set. Errors are described.
 */
#pragma once

#include "txn/reading.h"

/*
 * Opens the policy that judges a commit: the transaction's own, or else one with only the built-in
 * protections. *RET is NULL for a staged undo or restore that has no policy of its own.
 */
int approval_open_policy(const struct store *store, const struct record *record,
                         struct ux_policy **ret);

/* "refused" or "waiting" if the stage's marks say so, and otherwise NULL. */
const char *approval_state(const struct store *store, const struct record *record);

/*
 * Finds the violations and holds in CHANGES, and records them. If WAITS, the transaction is left
 * waiting for approval even if there are none.
 */
int approval_review(struct txn *txn, struct ux_changes *changes, bool waits, struct ux_review *ret);

/* The same, but it records nothing. */
int approval_foresee(const struct txn *txn, struct ux_changes *changes, struct ux_review *ret);

/* Reviews IMAGE and applies any approval in OPTIONS. The commit may go on unless REVIEW objects. */
int approval_check_commit(struct txn *txn, struct image *image,
                          const struct ux_commit_options *options, struct ux_review *review);

/* As approval_check_commit(), but records nothing, and needs no policy or audit writer in TXN. */
int approval_preview(const struct txn *txn, struct image *image,
                     const struct ux_commit_options *options, struct ux_review *review);

/*
 * A commit or an abort that the transaction outlives ends what stood against it. The first function
 * lists the violations and holds beforehand, so that the second leaves any that a job adds
 * meanwhile.
 */
GPtrArray *approval_list_marks(const struct txn *txn);
void approval_clear_marks(struct txn *txn, GPtrArray *listed);

/*
 * Saves the transaction's persistent state (persist/persist.h). COMMITTED is the image that has
 * just been committed, or NULL. A refused transaction that has not committed saves nothing.
 */
int approval_save_persistent(struct txn *txn, const struct image *committed, bool is_held);

/*
 * These three write to the audit log what has already happened, so a failure is only a warning.
 * START is the monotonic time at which the abort or the recovery began.
 */
int approval_conclude_commit(struct ux_audit *audit, int code,
                             const struct ux_commit_result *result); /* returns CODE */
void approval_conclude_abort(struct ux_audit *audit, const char *rejecter, int64_t start);
void approval_note_recovery(const struct store *store, const struct record *record,
                            const char *what, int64_t start);

/* Reviews the CHANGES that were read from READING, as ux_transaction_review() describes. */
int approval_review_reading(const struct reading *reading, struct ux_changes *changes,
                            bool is_shown, struct ux_review *ret);
