/* Judging a change list, and what is done with a stage beside committing it.
 * Errors are described. */
#pragma once

#include "diff/list.h"
#include "policy/policy.h"
#include "ux/review.h"

/* Where a job's writes may be dropped without a question, besides the places that are built in. The
 * lists end with NULL. */
struct outside_rules {
    const char *home;
    const char *const *scratch;
    const char *const *given_up; /* by the user, so that even a link there may dangle */
    const char *const *kept;     /* for later jobs */
};

/*
 * The reasons against CHANGES: those marked beside the STAGE, those of POLICY, which may be NULL,
 * what was written outside, and the values that SECRETS has the fingerprints of. The digest is
 * there if there are any.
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

/* digest.c: a SHA-256 of the changes, and of the reasons in REVIEW, which gets it. */
int review_digest(struct ux_changes *changes, struct ux_review *review);
