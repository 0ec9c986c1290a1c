/* Trees that are made from other trees. Errors are left for the caller to describe. */
#pragma once

#include "revision/entry.h"

/* The name in a tree's top under which the canonical PATH is, and the rest of it. */
const char *overlay_split(const char *workspace, const char *path, const char **rest);

/* The path of NAME in the directory at DIRECTORY, which is NULL for a tree's top. */
char *overlay_join(const char *workspace, const char *directory, const char *name);

/*
 * What the tree TOP has at PATH, borrowed. *RET is NULL if it has nothing, and *IS_KNOWN, unless
 * that is NULL, then says whether the tree knows that nothing was there.
 */
int overlay_find(struct packs *packs, struct tree_entry *top, const char *workspace,
                 const char *path, struct tree_entry **ret, bool *is_known);

/* BELOW, with all that ABOVE says laid over it. Either may be NULL. */
int overlay_trees(struct packs *packs, struct tree_entry *below, struct tree_entry *above,
                  struct tree_entry **ret);

/* What TOP says at and below PATHS, which ends with NULL, in directories that lead there. */
int overlay_select(struct packs *packs, struct tree_entry *top, const char *workspace,
                   const char *const *paths, struct tree_entry **ret);

/*
 * Visits the pairs that differ, a directory before what is in it. Either of a pair may be NULL, and
 * a directory that has no directory beside it is entered all the same. A name that a partial
 * directory lacks is passed over. A visit returns OVERLAY_SKIP to stay out of its pair. For two
 * tops, PATH is NULL, and they are not visited.
 */
enum {
    OVERLAY_SKIP = 1
};
struct overlay_walk {
    struct packs *packs;
    const char *workspace;
    int (*visit)(void *context, const char *path, struct tree_entry *old, struct tree_entry *new);
    void *context;
};
int overlay_compare(const struct overlay_walk *walk, const char *path, struct tree_entry *old,
                    struct tree_entry *new);
