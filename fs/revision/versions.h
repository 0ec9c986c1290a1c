/*
 * The trees of a revision, as the catalog has them. A commit records what it found and what it
 * left, with their contents in files of the revision's directory. Until those are packed, and the
 * whole state is worked out, the revision is pending. Revisions are packed in order.
 *
 * The caller holds the store's lock. Errors are described.
 */
#pragma once

#include "revision/entry.h"
#include "store/catalog.h"

struct versions {
    uint64_t number;
    int64_t begun; /* when its commit began to change files; 0 if format 1 made it */
    int64_t time;
    struct tree_entry *before, *after; /* NULL for the state before the oldest revision */
    struct tree_entry *state;          /* the workspace as it was left; NULL while it is pending */
    struct tree_entry *quick_scan;     /* while it is pending, see glance.h; or NULL */
    uint64_t lender; /* the oldest revision whose directory has files that it needs, or 0 */
    bool reaches;    /* into a mount, or an extra directory */
};

/* With nothing before or after. */
struct versions *versions_new(uint64_t number);
void versions_free(struct versions *versions);
DEFINE_OWNED(versions, versions_free)

/* *RET is NULL if there is no such record. */
int versions_get(struct store *store, uint64_t number, struct versions **ret);
int versions_set(struct catalog_edit *edit, const struct versions *versions);

/* The oldest revision that is kept, and the newest. With none, FIRST is one more than LAST. */
int revision_range(struct store *store, uint64_t *first, uint64_t *last);

/* The newest revision that is not pending, or is no longer kept. */
int revision_last_packed(struct store *store, uint64_t *ret);

/* What is known of a revision without reading all of it, and changes after its commit. */
struct account {
    int64_t time;
    uint64_t bytes; /* that removing it would free, once the older ones are gone */
};
int revision_account_get(struct store *store, uint64_t revision, struct account *ret);
void revision_account_set(struct catalog_edit *edit, uint64_t revision, struct account account);
int revision_account_total(struct store *store, uint64_t *bytes);

/* A commit never writes in place, so a file that is in both trees has the same contents in both. */
int versions_share_contents(struct packs *packs, struct versions *versions);

/* Calls VISIT for each entry at or below TOP that is no directory, loading them on the way. */
int versions_each_file(struct packs *packs, struct tree_entry *top,
                       void (*visit)(void *context, struct tree_entry *file), void *context);

/* Adds each of those to TABLE, which is from tree_entry_table_new(). */
int versions_index_files(struct packs *packs, struct tree_entry *top, GHashTable *table);
