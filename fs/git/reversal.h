/* One record of a revision, read so that it can be taken back. Private to fs/git. */
#pragma once

#include "git/repository.h"

struct move {
    const char *name, *before, *after;
    gboolean is_pushed;
};

/* A checkout, as a revision found it and left it. */
struct checkout_change {
    struct checkout *checkout;
    struct commit *before, *after;
    struct commit *found;       /* before this record was taken back */
    struct gitindex *old, *new; /* the entries that it changed */
};

struct reversal {
    struct repository *repo;
    GArray *moves, *checkouts;
    GPtrArray *foundation;
    bool is_undo;      /* it reverts what cannot be moved back */
    bool is_strict;    /* and what is in the way is a conflict */
    GTree *moved_back; /* the set of refs that this record, or a later one, has put back */
};

#define EACH_OF(type, item, array)                                                                 \
    for (type *item = (type *)(void *)(array)->data;                                               \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)

/* RET is the caller's to clear, whatever happens. Errors are described. */
int git_reversal_open(struct repository *repo, GVariant *record, struct reversal *ret);
void git_reversal_clear(struct reversal *reversal);

/* The commits that the revision brought need no ref once it is taken back. */
void git_reversal_mark_discardable(struct reversal *reversal, GVariant *record, GPtrArray *stashed);

/* revert.c. The revision moved the branch NAME from BEFORE, which may be NULL, to AFTER. */
struct revert {
    const struct checkout *checkout; /* or NULL */
    const char *name;
    struct commit *before, *after, *tip;
    GPtrArray *own; /* the commits that it made itself */
};

/*
 * Gives a commit on the tip; the tip itself if there is nothing to change; or NULL if files clash,
 * which is a conflict if it REPORTS. -ENODATA, undescribed, if an object is missing.
 */
int revert_make(struct repository *repo, const struct revert *revert, bool reports,
                struct commit **ret);
