/* One record of a revision, read so that it can be taken back. Private to fs/git. */
#pragma once

#include "git/repository.h"

struct move {
    const char *name, *before, *after;
    gboolean is_pushed;
};

/* A checkout, as a revision found it and left it. */
struct stay {
    struct checkout *checkout;
    struct commit *before, *after;
    struct commit *found;       /* before this record was taken back */
    struct gitindex *old, *new; /* the entries that it changed */
};

struct reverser {
    struct repository *repo;
    GArray *moves, *stays;
    GPtrArray *foundation;
    bool is_undo;      /* it reverts what cannot be moved back */
    bool is_strict;    /* and what is in the way is a conflict */
    GTree *moved_back; /* the set of refs that this record, or a later one, has put back */
};

#define EACH_OF(type, item, array)                                                                 \
    for (type *item = (type *)(void *)(array)->data;                                               \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)

/* RET is the caller's to clear, whatever happens. Errors are described. */
int reverser_open(struct repository *repo, GVariant *record, struct reverser *ret);
void reverser_clear(struct reverser *reverser);

/* The commits that the revision brought need no ref once it is taken back. */
void reverser_disown(struct reverser *reverser, GVariant *record, GPtrArray *stashed);

/* A file that a record holds, or NULL; and its lines. STORED may be NULL. */
GBytes *reverser_bytes(GVariant *stored);
GPtrArray *reverser_lines(GVariant *stored);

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
