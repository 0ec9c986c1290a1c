/*
 * Works out the two trees that a revision records: `after`, which has the entries that the commit
 * left, and `before`, which has those that it found. Errors are described.
 *
 * This header is public only because fs/migration works out the same trees for old revisions.
 */
#pragma once

#include "commit/plan.h"
#include "revision/quick_scan.h"
#include "revision/versions.h"

/* The path, relative to the store, at which the entry that STEP displaces ends up. For g_free(). */
char *delta_displaced_path(const struct plan *plan, const struct step *step);

/* How delta_find_before() learns what is in the slots. The caller embeds this struct in its own. */
struct slots {
    /* Gives the entry that STEP displaced from a directory on VOLUME, or NULL if it is gone. */
    int (*load)(struct slots *slots, const struct step *step, uint32_t volume,
                struct tree_entry **ret);
    /*
     * Takes over the ENTRY that STEP put in place, if STEP is of a kind that only format 1 had. May
     * be NULL if the plan has no such step.
     */
    void (*take)(struct slots *slots, const struct step *step, struct tree_entry *entry);
};

/* Sets the `before` of VERSIONS, by undoing the steps of PLAN in a copy of its `after`. */
int delta_find_before(const struct plan *plan, struct slots *slots, struct versions *versions);

/*
 * Returns the directory in the tree TOP that contains the canonical PATH, or NULL if there is none.
 * *NAME is the name that PATH has in that directory. Both are borrowed.
 */
struct tree_entry *delta_find_parent(struct tree_entry *top, const char *workspace,
                                     const char *path, const char **name);
