/* Why a transaction may not commit unless a person approves it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The action of a hold on something outside the workspace, which a commit would drop. */
#define UX_ACTION_DROP "drop"

/* One violation or hold. */
struct ux_reason {
    char *action; /* a rule's action, UX_ACTION_DROP, `link`, `secret` or `check` */
    char *target, *reason;
};

enum {
    UX_DIGEST_SIZE = 65 /* a SHA-256 in hex, with its NUL */
};

/* Starts out zeroed. The arrays are of struct ux_reason, and NULL if they would be empty. */
struct ux_review {
    GPtrArray *violations, *holds;
    char digest[UX_DIGEST_SIZE]; /* of the changes and the reasons; empty if it was not needed */
    bool is_unseen;              /* an approval was given, but for a different digest */
};

/* Whether the review stops the commit. */
static inline bool ux_review_objects(const struct ux_review *review)
{
    return review->violations || review->holds || review->is_unseen;
}

void ux_review_clear(struct ux_review *review);
