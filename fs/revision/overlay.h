/*
 * Finding paths in trees, and combining and comparing trees. Errors are left for the caller to
 * describe, except by overlay_compare().
 */
#pragma once

#include "revision/tree_entry.h"

/* The name in a tree's top under which the canonical PATH is. *REST gets the path below that. */
const char *overlay_split(const char *workspace, const char *path, const char **rest);

/* The path of NAME in the directory at DIRECTORY, which is NULL for a tree's top. */
char *overlay_join(const char *workspace, const char *directory, const char *name);

/*
 * The entry that the tree TOP has at PATH, borrowed, or NULL. In that case *IS_KNOWN, unless it is
 * NULL, says whether the tree knows that nothing was there.
 */
int overlay_find(struct packs *packs, struct tree_entry *top, const char *workspace,
                 const char *path, struct tree_entry **ret, bool *is_known);

/* A new reference to BELOW with ABOVE laid over it. Either may be NULL. */
int overlay_trees(struct packs *packs, struct tree_entry *below, struct tree_entry *above,
                  struct tree_entry **ret);

/* A new tree with only what TOP has at and below PATHS, which ends with NULL. */
int overlay_select(struct packs *packs, struct tree_entry *top, const char *workspace,
                   const char *const *paths, struct tree_entry **ret);

/*
 * overlay_compare() visits each pair of entries that differ, a directory before what is in it.
 * Either of a pair may be NULL, and a directory is entered even if the other side is no directory.
 * A name that a partial directory lacks is skipped. A visit returns OVERLAY_SKIP to stay out of its
 * pair. To compare two whole trees, PATH is NULL, and their tops are not visited.
 */
enum {
    OVERLAY_SKIP = 1
};
typedef int overlay_visitor(void *context, const char *path, struct tree_entry *old,
                            struct tree_entry *new);
struct overlay_walk {
    struct packs *packs;
    const char *workspace;
    overlay_visitor *visit;
    void *context;
};
int overlay_compare(const struct overlay_walk *walk, const char *path, struct tree_entry *old,
                    struct tree_entry *new);
