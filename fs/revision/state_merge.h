/*
 * Merging the sources of knowledge about a state: the state before, the revision's quick scan, its
 * changes, and a later full scan. The functions are called in this order. Errors are left for the
 * caller to describe.
 */
#pragma once

#include "revision/versions.h"

/*
 * Adds to DEPARTED, by inode, the directories of PREVIOUS that the quick scan did not find at their
 * paths. They may have been moved.
 */
int state_merge_find_departed(struct packs *packs, struct tree_entry *previous,
                              const struct versions *versions, GHashTable *departed);

/*
 * The expected state: PREVIOUS, which may be NULL, with the quick scan and then the changes of
 * VERSIONS laid over it.
 */
int state_merge_expect(struct packs *packs, struct tree_entry *previous,
                       const struct versions *versions, GHashTable *departed,
                       struct tree_entry **ret);

/*
 * The state that VERSIONS left. SEEN is a full scan of the workspace, in which an entry with a
 * ctime after UNTIL changed too late to belong to the state. For such an entry EXPECTED is used if
 * the quick scan covered it, and otherwise the entry is unknown. LATER has the files of the later
 * revisions, which have been taken back in SEEN.
 */
int state_merge_scan(struct packs *packs, const struct versions *versions,
                     struct tree_entry *expected, struct tree_entry *seen, int64_t until,
                     GHashTable *later, struct tree_entry **ret);
