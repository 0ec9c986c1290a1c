/*
 * Reads, compares, merges and edits git's tree objects. A zero id stands for the empty tree. Each
 * function skips the subtrees that its trees share, so its time depends on their difference. A tree
 * that is missing or malformed is -ENODATA, undescribed.
 */
#pragma once

#include "git/objects.h"

enum {
    MODE_TREE = 0040000,
    MODE_FILE = 0100644,
    MODE_PROGRAM = 0100755,
    MODE_LINK = 0120000,
    MODE_SUBMODULE = 0160000,
};

/* An entry of a tree. It is all zero if there is no such entry. */
struct item {
    uint32_t mode;
    git_oid id;
};

static inline bool item_equal(const struct item *a, const struct item *b)
{
    return a->mode == b->mode && oid_equal(&a->id, &b->id);
}

/* Remembers the trees that were read or checked. Borrows OBJECTS. */
struct gittree_cache;
struct gittree_cache *gittree_cache_new(struct objects *objects);
void gittree_cache_free(struct gittree_cache *trees);
DEFINE_OWNED(gittree_cache, gittree_cache_free)

/* What TREE has at PATH. A tree that cannot be read counts as empty. */
struct item gittree_find(struct gittree_cache *trees, const git_oid *tree, const char *path);

/*
 * Visits each path that differs, apart from directories, in the order of the index. If VISIT
 * returns an error, stops and returns that error.
 */
typedef int gittree_visit(void *context, const char *path, const struct item *old,
                          const struct item *new);
int gittree_diff(struct gittree_cache *trees, const git_oid *old, const git_oid *new,
                 gittree_visit *visit, void *context);

/*
 * Merges three trees: the base, ours and theirs. For each path that both sides changed differently,
 * SETTLE gets the three items, some of which may be directories, and returns the item for the
 * result.
 */
typedef struct item gittree_settle(void *context, const char *path, const struct item sides[3]);
int gittree_merge(struct gittree_cache *trees, const git_oid sides[3], gittree_settle *settle,
                  void *context, git_oid *ret);

/*
 * Gives TREE with EDITS, which has a struct item by path. A new item displaces whatever is in its
 * way, and a zero item deletes a file.
 */
int gittree_edit(struct gittree_cache *trees, const git_oid *tree, GTree *edits, git_oid *ret);

/*
 * Whether the repository will have all objects of TREE, given that it has all objects of KNOWN. See
 * git_objects_ensure().
 */
bool gittree_ensure(struct gittree_cache *trees, const git_oid *tree, const git_oid *known);
