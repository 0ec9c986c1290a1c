/* What index.c, index_parse.c and index_encode.c share. */
#pragma once

#include "git/index.h"

enum {
    ASSUME_UNCHANGED = 0x8000,
    STAGE_SHIFT = 12,
    SKIP_WORKTREE = 0x4000, /* this flag and the next are among the extended flags */
    INTENT_TO_ADD = 0x2000,
};

struct gitindex {
    GArray *entries;
    GStringChunk *paths;
    GArray *cached_ids;
    GHashTable *sparse; /* the set of directories that the file had as entries, as `dir/` */
    GBytes *resolved;   /* the body of the extension that records resolved conflicts, or NULL */
    unsigned version;
    const char *shared;
};

struct gitindex *index_new(void);

/* Copies the path of ENTRY. */
void index_append(struct gitindex *index, struct index_entry entry);

static inline struct index_entry *entry_at(const struct gitindex *index, unsigned at)
{
    return (struct index_entry *)(void *)index->entries->data + at;
}
