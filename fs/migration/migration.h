/*
 * Upgrading a store of format 1. Only this folder knows that format. The caller holds the store's
 * lock. Errors are described.
 */
#pragma once

#include "commit/delta.h"
#include "stage/relocate.h"

/* Does nothing for a store that is up to date. If it is interrupted, the next call finishes it. */
int migration_run(struct store *store);

/*
 * A store whose workspace is gone can be migrated only once it has been moved to another directory.
 * This converts its transactions beforehand, so that the move can read them.
 */
int migration_prepare_move(struct store *store);

/* As a part of that move, adds to EDIT the format 1 revisions with their paths relocated. */
int migration_move_revisions(struct store *store, const struct relocation *relocation,
                             struct catalog_edit *edit);

/*
 * A step that only format 1 has. It moved a directory back from the slot of an earlier revision,
 * which the step's old path names.
 */
enum {
    STEP_RECALL = STEP_EXCHANGE + 1
};

/* transactions.c: adds to EDIT every transaction in its new form. */
int migration_convert_transactions(struct store *store, struct catalog_edit *edit);

/* revisions.c: adds to EDIT every revision in its new form, as a pending one. */
int migration_convert_revisions(struct store *store, struct catalog_edit *edit);

/* manifest.c: an entry as a format 1 revision left it. Stored. */
struct manifest_entry {
    uint64_t size;
    int64_t mtime;
    uint32_t mode, uid, gid, xattrs;
    struct fingerprint content; /* or zero */
};

/* A tree of struct manifest_entry, by path from the top of the revision's plan. */
GTree *manifest_decode(GVariant *record);

/*
 * Whether ENTRY, at PATH, is still what the revision LEFT. A file is read at PLACE, if that is
 * given.
 */
bool manifest_matches(const struct manifest_entry *left, const struct tree_entry *entry,
                      const struct tree_entry *place, const struct store *store, const char *path);
