/*
 * The trees of a revision, as the catalog has them. A commit records what it found and what it
 * left, with their contents in files of the revision's directory. Until those are packed, and the
 * whole state is worked out, the revision is pending. Revisions are packed in order.
 *
 * The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "revision/tree_entry.h"
#include "store/catalog.h"

struct versions {
    uint64_t number;

    /* When its commit began to change files; 0 if format 1 made the revision. */
    int64_t begun;

    int64_t time;

    /* What the commit found and left. NULL for the state before the oldest revision. */
    struct tree_entry *before, *after;

    /* The whole workspace as the revision left it. NULL until that is worked out. */
    struct tree_entry *state;

    /* While the revision is pending, the tree from quick_scan.h; or NULL. */
    struct tree_entry *quick_scan;

    /* The oldest revision whose directory has files that this revision needs, or 0. */
    uint64_t lender;

    bool reaches; /* it changed something in a mount or an extra directory */
};

/* A revision of the present time, with empty `before` and `after` trees. */
struct versions *versions_new(uint64_t number);
void versions_free(struct versions *versions);
DEFINE_OWNED(versions, versions_free)

/* *RET is NULL if there is no such record. */
int versions_get(struct store *store, uint64_t number, struct versions **ret);
int versions_set(struct catalog_edit *edit, const struct versions *versions);

/* The oldest revision that is retained, and the newest. With none, FIRST is one more than LAST. */
int revision_range(struct store *store, uint64_t *first, uint64_t *last);

/* The newest revision that is packed, or that gc has removed. */
int revision_last_packed(struct store *store, uint64_t *ret);

/*
 * A small record beside each revision, which is cheap to read and can be updated after the commit.
 */
struct account {
    int64_t time;

    /* What removing the revision would free, once the older ones are gone. */
    uint64_t bytes;
};
int revision_account_get(struct store *store, uint64_t revision, struct account *ret);
void revision_account_set(struct catalog_edit *edit, uint64_t revision, struct account account);
int revision_account_total(struct store *store, uint64_t *bytes);

/*
 * Gives each file in `after` the contents that its inode has in `before`, if any. They are the
 * same, since a commit never writes in place.
 */
int versions_share_contents(struct packs *packs, struct versions *versions);

/* Calls VISIT for each entry at or below TOP that is not a directory. It loads directories. */
int versions_each_file(struct packs *packs, struct tree_entry *top,
                       void (*visit)(void *context, struct tree_entry *file), void *context);

/* Adds each such entry to TABLE, which is from tree_entry_table_new(). */
int versions_index_files(struct packs *packs, struct tree_entry *top, GHashTable *table);
