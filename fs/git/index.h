/*
 * Reads and writes the entries of an index (gitformat-index(5)) of any version. That includes split
 * and sparse indexes. A malformed index is UX_DAMAGED, undescribed.
 */
#pragma once

#include "git/format/index_file.h"
#include "git/gittree.h"

struct gitindex;

struct index_entry {
    const char *path;
    struct item item;
    uint8_t stage;
    uint16_t flags;                /* assume-unchanged, skip-worktree and intent-to-add */
    uint8_t stat[INDEX_STAT_SIZE]; /* in git's format. Zeros make git read the file again */
};

/* What an index has for a path: no entry, one entry, or the stages of an unresolved merge. */
struct index_slot {
    const struct index_entry *entries;
    unsigned count;
};

struct index_sources {
    struct gittree_cache *trees; /* to expand the directories of a sparse index */
    GBytes *(*read_shared)(void *context, const char *name);
    void *context;
};

/* BYTES may be NULL, for an index that does not exist. */
int index_parse(GBytes *bytes, const struct index_sources *sources, struct gitindex **ret);
void index_free(struct gitindex *index);
DEFINE_OWNED(gitindex, index_free)

/* The name of the shared index file if INDEX was split, and otherwise NULL. */
const char *index_shared_name(const struct gitindex *index);

/*
 * The git_oid of each object that INDEX's file names apart from its files: cached trees, sparse
 * directories, and the sides of resolved conflicts. Borrowed.
 */
GArray *index_cached_ids(const struct gitindex *index);

/* Drops the record of resolved conflicts, which index_encode() would write. */
void index_forget_resolved(struct gitindex *index);

/* The entries for PATH, which belong to INDEX. */
struct index_slot index_find(const struct gitindex *index, const char *path);

/*
 * The paths of the entries that a file at PATH would displace: those below PATH, and those at a
 * directory above it. Free the array. The paths belong to INDEX.
 */
GPtrArray *index_in_the_way(const struct gitindex *index, const char *path);

/* The paths whose slots differ, sorted. Free the array. The paths belong to OLD and NEW. */
GPtrArray *index_diff(const struct gitindex *old, const struct gitindex *new);

/* An empty set of edits, keyed by path. */
GTree *index_edits_new(void);

/* Notes that PATH is to have the entries of SLOT, or none if SLOT is empty. Copies both. */
void index_edit(GTree *edits, const char *path, struct index_slot slot);

/* A new index: INDEX with EDITS applied. */
struct gitindex *index_apply(const struct gitindex *index, GTree *edits);

/*
 * An index file with no caches. It has the version, the resolved conflicts and the sparse
 * directories of the file that INDEX came from. Writes those directories' trees to TREES.
 */
GBytes *index_encode(const struct gitindex *index, struct gittree_cache *trees);

/* An index file that has only the entries for PATHS, which must be sorted. */
GBytes *index_encode_paths(const struct gitindex *index, GPtrArray *paths);

/* Whether `git add` passes over the file: it is marked skip-worktree or assume-unchanged. */
bool index_slot_is_skipped(struct index_slot slot);

/* The ctime of the file that ENTRY was made from, in nanoseconds. 0 if it was made from no file. */
int64_t index_entry_ctime(const struct index_entry *entry);

/* Whether two slots have the same items, stages and flags. Cached stat data is ignored. */
bool index_slot_equal(struct index_slot a, struct index_slot b);

/*
 * Whether SLOT has exactly ITEM, at stage 0. An empty slot matches a missing item or a directory.
 */
bool index_slot_is(struct index_slot slot, const struct item *item);
