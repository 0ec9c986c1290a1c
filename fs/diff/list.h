/* Builds the change list of an image, and reads the versions in it. Errors are described. */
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
    struct baselines *baselines; /* NULL unless diff_list_own() made it */
    struct ux_changes *effect;   /* see diff_effect() */
};

/* Lists what IMAGE would do to its base as that is now. The list borrows IMAGE. */
int diff_list(struct image *image, struct ux_changes **ret);

/* The same, but compared with the baselines, so that the list shows no outside edit. */
int diff_list_own(struct image *image, struct ux_changes **ret);

/*
 * Gives what diff_list() would for the image of CHANGES, which is the list that a commit acts
 * on. *RET belongs to CHANGES, and may be CHANGES itself.
 */
int diff_effect(struct ux_changes *changes, struct ux_changes **ret);

/* Makes a change list from two sets of versions, which the caller adds one by one. */
struct lister {
    struct ux_changes *changes;
    struct base *base;
    GHashTable *old, *new; /* path -> struct version */
};
struct lister diff_lister_begin(struct image *image);

/* Adds a version to the new set or to the old one. It belongs to the list. */
struct version *diff_lister_add(struct lister *lister, bool is_new, const char *path,
                                const struct attr *attr, const char *origin);

/* Notes that the directory that contains PATH is not empty in that set. */
void diff_lister_note_child(struct lister *lister, bool is_new, const char *path);

/* Compares the two sets, and returns the list. The lister must still be cleared. */
struct ux_changes *diff_lister_end(struct lister *lister);
void diff_lister_clear(struct lister *lister);

/* Turns a deletion and an addition into a rename. Call diff_finish_list() afterwards. */
void diff_pair_as_rename(struct change *deleted, struct change *added);

/* Fills in each change's `shown`, drops the deletions that became renames, and sorts the list. */
void diff_finish_list(struct ux_changes *changes);

/* Opens the contents of VERSION. Fails with -ENODATA for a baseline that no longer exists. */
int diff_version_open(const struct ux_changes *changes, const struct version *version,
                      struct content *ret);

/* The same, and reads the contents into memory. */
int diff_version_load(const struct ux_changes *changes, const struct version *version,
                      struct content *ret);

/*
 * The paths of the outermost directories in which IMAGE changes something. The caller frees them.
 */
GPtrArray *diff_places(const struct image *image);
