/*
 * git's trees. A zero id stands for the empty tree. Each function skips what its trees share, so it
 * takes as long as their difference. One that is missing or malformed is -ENODATA, undescribed.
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

/* What a tree has under a name. All zero if nothing. */
struct item {
    uint32_t mode;
    git_oid id;
};

static inline bool item_equal(const struct item *a, const struct item *b)
{
    return a->mode == b->mode && oid_equal(&a->id, &b->id);
}

/* Remembers the trees that it has read. */
struct gittree_cache;
struct gittree_cache *gittree_cache_new(struct objects *objects);
void gittree_cache_free(struct gittree_cache *trees);
DEFINE_OWNED(gittree_cache, gittree_cache_free)

struct item gittree_find(struct gittree_cache *trees, const git_oid *tree, const char *path);

/* Visits each path that differs, but for directories, in the order of the index. */
typedef int gittree_visit(void *context, const char *path, const struct item *old,
                          const struct item *new);
int gittree_diff(struct gittree_cache *trees, const git_oid *old, const git_oid *new,
                 gittree_visit *visit, void *context);

/*
 * Merges three trees, and leaves to SETTLE each path that both sides changed differently. That is
 * given the base's, ours and theirs, of which some may be directories, and chooses one or makes
 * one.
 */
typedef struct item gittree_settle(void *context, const char *path, const struct item sides[3]);
int gittree_merge(struct gittree_cache *trees, const git_oid sides[3], gittree_settle *settle,
                  void *context, git_oid *ret);

/* EDITS has a struct item by path. One that is put in displaces whatever is in its way. */
int gittree_edit(struct gittree_cache *trees, const git_oid *tree, GTree *edits, git_oid *ret);

/* Whether the repository will have all of TREE, given that it has all of KNOWN. */
bool gittree_ensure(struct gittree_cache *trees, const git_oid *tree, const git_oid *known);
