/*
 * Bringing a store of format 1 up to date. All that knows that format is in this folder. The caller
 * holds the store's lock. Errors are described.
 */
#pragma once

#include "commit/delta.h"
#include "stage/relocate.h"

/* Does nothing for a store that is up to date. If it is cut short, the next call finishes it. */
int migration_run(struct store *store);

/*
 * A store whose workspace is gone can be migrated only once it has been given to another directory.
 * The first of these comes before that move, and the second is a part of it.
 */
int migration_prepare_move(struct store *store);
int migration_move_revisions(struct store *store, const struct relocation *relocation,
                             struct catalog_edit *edit);

/* A step that moved a directory back from the slot of an earlier revision, which its old path
 * names.
 */
enum {
    STEP_RECALL = STEP_EXCHANGE + 1
};

/* transactions.c: adds to EDIT every transaction in its new form. */
int migration_convert_transactions(struct store *store, struct catalog_edit *edit);

/* revisions.c: adds to EDIT every revision in its new form, as a pending one. */
int migration_convert_revisions(struct store *store, struct catalog_edit *edit);

/* manifest.c: an entry as a revision left it. */
struct left {
    uint64_t size;
    int64_t mtime;
    uint32_t mode, uid, gid, xattrs;
    struct fingerprint content; /* or zero */
};

/* The struct left for each path from the top of the revision's plan. */
GTree *manifest_decode(GVariant *record);

/* Whether ENTRY, at PATH, is still what was LEFT. A regular file can be read at PLACE, if given. */
bool manifest_matches(const struct left *left, const struct tree_entry *entry,
                      const struct tree_entry *place, const struct store *store, const char *path);
