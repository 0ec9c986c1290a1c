/* One repository's record in a revision, decoded so that the revision can be taken back. */
#pragma once

#include "git/repository.h"

/*
 * A ref that the revision changed. The strings are interned. A NULL value means that there was no
 * ref.
 */
struct move {
    const char *name, *before, *after;
    gboolean is_pushed;
};

/* A checkout, as the revision found it and as it left it. */
struct checkout_change {
    struct checkout *checkout;
    struct commit *before, *after;
    struct commit *found;       /* HEAD's commit just before this record is taken back */
    struct gitindex *old, *new; /* only the entries that the revision changed */
};

struct reversal {
    struct repository *repo;
    GArray *moves, *checkouts;
    GPtrArray *foundation;
    bool is_undo;      /* make a revert commit where a branch cannot be moved back */
    bool is_strict;    /* a later change that is in the way is a conflict */
    GTree *moved_back; /* the set of refs that this record, or a later one, has put back */
};

/* Decodes RECORD. The caller clears *RET even after an error. Errors are described. */
int git_reversal_open(struct repository *repo, GVariant *record, struct reversal *ret);
void git_reversal_clear(struct reversal *reversal);

/*
 * Adds to the repository's `discardable` the commits that the revision brought, which need no ref
 * once it is taken back. STASHED has the stash entries that the revision added.
 */
void git_reversal_mark_discardable(struct reversal *reversal, GVariant *record, GPtrArray *stashed);

/*
 * For revert.c: the revision moved the branch NAME from BEFORE, which may be NULL, to AFTER. The
 * branch is now at TIP.
 */
struct revert {
    const struct checkout *checkout; /* or NULL */
    const char *name;
    struct commit *before, *after, *tip;
    GPtrArray *own; /* the commits that the revision made, and did not fetch */
};

/*
 * Gives a revert commit on top of the tip, or the tip itself if there is nothing to revert. Gives
 * NULL if files conflict, and then records the conflicts if it REPORTS. -ENODATA, undescribed, if
 * an object is missing.
 */
int revert_make(struct repository *repo, const struct revert *revert, bool reports,
                struct commit **ret);
