/* Finds the violations and holds that stand against a change list. Errors are described. */
#pragma once

#include "diff/list.h"
#include "policy/policy.h"
#include "ux/review.h"

/*
 * The places, besides the built-in ones, where a job's writes are dropped without a hold. The lists
 * end with NULL.
 */
struct outside_rules {
    const char *home;
    const char *const *scratch;
    const char *const *given_up;   /* dropped at the user's word; a link to one may dangle */
    const char *const *persistent; /* persistent state, which is saved for later jobs */
};

/*
 * Collects the reasons against CHANGES: the marks on STAGE, the rulings of POLICY (which may be
 * NULL), work that was written outside, and values whose fingerprints are in SECRETS. *RET must be
 * zeroed or an earlier review, which is replaced. It has a digest if there is any reason.
 */
int review_changes(struct ux_changes *changes, const char *stage, const struct ux_policy *policy,
                   const struct outside_rules *outside, char *const *secrets,
                   struct ux_review *ret);

/* outside.c: finds the work that committing CHANGES would drop. */
struct outside_reviewer {
    struct ux_changes *changes;
    const struct outside_rules *rules;
    void (*hold)(void *context, const char *action, const char *path, const char *reason);
    void *context;
};
int review_outside(const struct outside_reviewer *reviewer);

/* digest.c: sets REVIEW's digest to a SHA-256 of CHANGES and of the reasons in REVIEW. */
int review_digest(struct ux_changes *changes, struct ux_review *review);
