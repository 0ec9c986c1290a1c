/*
 * The commit, and recovery from one that stopped. docs/commit.md states the protocol and numbers
 * its invariants, which comments here cite as I1 to I7. The caller holds the store's lock. Errors
 * are described.
 */
#pragma once

#include "change/image.h"
#include "git/work.h"
#include "store/record.h"
#include "ux/change.h"
#include "ux/commit.h"

struct commit_request {
    struct store *store;
    const struct record *transaction;
    struct image *image; /* a sealed generation. Settling conflicts alters it */
    const struct ux_commit_options *options;
    struct catalog_edit *edit; /* what becomes of the transaction: written at the commit point */
    /* Called when all is prepared, before anything is applied. If it fails, so does the commit. */
    int (*announce)(void *context, struct ux_changes *changes, uint64_t revision);
    void *context;
    bool has_rest; /* the transaction goes on, and keeps its errands */
    /* Called on each try that has no conflict left, before it prepares. It may add to EDIT, or fail
     * the commit. May be NULL. */
    int (*settled)(void *context, struct ux_changes *changes,
                   const struct ux_commit_result *result);
    void *settled_context;
    char **const *commands; /* where SETTLED leaves those of the runs that made it. May be NULL */
    /* For the revision to record. commit_run() finds these itself. */
    const char *const *volatiles;
    GArray *renewals; /* of struct renewal */
    const struct git_outcome *git;
};

/* Unless this returns 0 and no conflicts, the workspace and the catalog are as they were. */
int commit_run(const struct commit_request *request, struct ux_commit_result *result);

/* Settles in the image what the options settle. RESULT gets the conflicts that are left. */
int commit_find_conflicts(const struct commit_request *request, struct ux_commit_result *result);

/* All of step 2: the same, and it gives the image's files the times that they would commit with. */
int commit_settle(const struct commit_request *request, struct ux_commit_result *result);

/* Rolls back a commit that did not reach its commit point, and tidies up after one that did.
 * Returns whether it rolled back. */
int commit_recover(struct store *store);
