/* Putting a state together from what is known of it. Errors are left for the caller to describe. */
#pragma once

#include "revision/versions.h"

/* Adds to DEPARTED, by inode, the directories of PREVIOUS that the glance missed at their paths. */
int merge_find_departed(struct packs *packs, struct tree_entry *previous,
                        const struct versions *versions, GHashTable *departed);

/* Then the state PREVIOUS, which may be NULL, with the glance and the changes of VERSIONS over it.
 */
int merge_expect(struct packs *packs, struct tree_entry *previous, const struct versions *versions,
                 GHashTable *departed, struct tree_entry **ret);

/*
 * The state that VERSIONS left. SEEN is a scan of the workspace, in which what has a ctime after
 * UNTIL was changed too late to belong to it. There EXPECTED stands if the glance vouches for it,
 * and otherwise the entry is unknown. LATER has the files of the revisions that SEEN was taken back
 * through.
 */
int merge_state(struct packs *packs, const struct versions *versions, struct tree_entry *expected,
                struct tree_entry *seen, int64_t until, GHashTable *later, struct tree_entry **ret);
