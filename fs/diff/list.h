/* Building the change list. */
#pragma once

#include "tree/tree.h"
#include "ux/change.h"

struct change {
    struct ux_change shown; /* first, so that a pointer to either is one to both */
    struct version *old, *new;
};

struct ux_changes {
    struct image *image;
    GPtrArray *versions, *list;
    GPtrArray *spared; /* see ux_changes_spared() */
    /* Called last by ux_changes_free(), for whoever lent the image. */
    GDestroyNotify release;
    void *lender;
    struct baselines *baselines; /* NULL unless changes_list_own() made it */
    struct ux_changes *effect;   /* see changes_effect() */
};

/* What IMAGE would do to its base as that is now. Borrows IMAGE. */
int changes_list(struct image *image, struct ux_changes **ret);

/* The same, from the versions that the transaction began with, so that it has no outside edit. */
int changes_list_own(struct image *image, struct ux_changes **ret);

/* What changes_list() gives for the image of CHANGES, which is what a commit judges. Borrowed. */
int changes_effect(struct ux_changes *changes, struct ux_changes **ret);

/* To make a list, each version is added to the old set or the new. */
struct lister {
    struct ux_changes *changes;
    struct base *base;
    GHashTable *old, *new; /* path -> struct version */
};
struct lister lister_begin(struct image *image);
struct version *lister_add(struct lister *lister, bool is_new, const char *path,
                           const struct attr *attr, const char *origin);
void lister_note_child(struct lister *lister, bool is_new,
                       const char *path); /* for its directory */
struct ux_changes *lister_end(struct lister *lister);
void lister_clear(struct lister *lister);

/* Turns a deletion and an addition into a rename. Call changes_tidy() afterwards. */
void diff_pair_as_rename(struct change *deleted, struct change *added);
void diff_finish_list(struct ux_changes *changes);

int diff_version_open(const struct ux_changes *changes, const struct version *version,
                      struct content *ret);

/* Also loads it. Both fail with -ENODATA for a baseline that cannot be had. */
int diff_version_load(const struct ux_changes *changes, const struct version *version,
                      struct content *ret);

/* The outermost directories that IMAGE changes something in. */
GPtrArray *changes_places(const struct image *image);
