/*
 * The entries of an index (gitformat-index(5)), of any version, split or sparse. libgit2 reads
 * neither of the last two. A malformed one is UX_DAMAGED, undescribed.
 */
#pragma once

#include "git/gittree.h"

struct gitindex;

enum {
    INDEX_LARGEST = 256 << 20,
    INDEX_STAT_SIZE = 40
};

struct index_entry {
    const char *path;
    struct item item;
    uint8_t stage;
    uint16_t flags;                /* assume-unchanged, skip-worktree and intent-to-add */
    uint8_t stat[INDEX_STAT_SIZE]; /* as it is stored. Zeros make git read the file */
};

/* What an index has for a path: no entry, one, or those of an unresolved merge. */
struct index_slot {
    const struct index_entry *entries;
    unsigned count;
};

struct index_sources {
    struct gittree_cache *trees; /* for the directories of a sparse index */
    GBytes *(*read_shared)(void *context, const char *name);
    void *context;
};

/* BYTES may be NULL, for an index that does not exist. */
int index_parse(GBytes *bytes, const struct index_sources *sources, struct gitindex **ret);
void index_free(struct gitindex *index);
DEFINE_OWNED(gitindex, index_free)

/* The name of the file that had the rest of it, if it was split; otherwise NULL. */
const char *index_shared_name(const struct gitindex *index);

struct index_slot index_find(const struct gitindex *index, const char *path);

/* The paths of the entries that a file at PATH would displace: at a directory above it, or below.
 */
GPtrArray *index_in_the_way(const struct gitindex *index, const char *path);

/* The paths whose slots differ, in order. They belong to the two. */
GPtrArray *index_diff(const struct gitindex *old, const struct gitindex *new);

/* EDITS has a struct index_slot by path. */
GTree *index_edits_new(void);
void index_edit(GTree *edits, const char *path, struct index_slot slot); /* copies both */
struct gitindex *index_apply(const struct gitindex *index, GTree *edits);

/* A plain index. If PATHS is given, it has only those, which are in order. */
GBytes *index_encode(const struct gitindex *index, GPtrArray *paths);

/* Whether `git add` passes over the file: it is marked skip-worktree or assume-unchanged. */
bool index_slot_is_skipped(struct index_slot slot);

/* When the file that the entry was made from last changed, in nanoseconds. 0 if there was none. */
int64_t index_entry_ctime(const struct index_entry *entry);

/* These take no notice of what is cached of the file's times. */
bool index_slot_equal(struct index_slot a, struct index_slot b);
bool index_slot_is(struct index_slot slot, const struct item *item);
