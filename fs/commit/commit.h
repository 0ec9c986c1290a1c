/*
 * The commit, and recovery from one that stopped. docs/commit.md states the protocol and numbers
 * its invariants, which comments here cite as I1 to I7. The caller holds the store's lock. Errors
 * are described.
 */
#pragma once

#include "audit/writer.h"
#include "conflict/validation.h"
#include "git/work.h"
#include "publish/publish.h"
#include "revision/record.h"
#include "store/record.h"
#include "tree/image.h"
#include "ux/change.h"
#include "ux/commit.h"

/* What the caller wants recorded together with a commit, and the calls that let it add to that. */
struct commit_hooks {
    struct catalog_edit *edit; /* is written at the commit point, with the revision */
    struct ux_audit *audit;    /* is told of every change before any is applied */
    GPtrArray *host_actions;   /* those that are to follow the commit, for the revision to list */
    char **commands; /* of the runs that made the changes, or NULL; `settled` may set them */
    char **prompts;  /* of an agent's turns that made them, or NULL */
    /*
     * Is called on each attempt that has no conflict left, before anything is prepared. It may add
     * to `edit`, or fail the commit. May be NULL.
     */
    int (*settled)(void *context, struct ux_changes *changes,
                   const struct ux_commit_result *result);
    /* Is called just before `edit` is written, and may fail the commit. REVISION is 0 if nothing
     * changes. */
    int (*finish)(void *context, uint64_t revision);
    void *context;
};

/*
 * Commits the request's image: steps 2 to 6. If this fails, or RESULT has conflicts, the workspace
 * and the catalog are as they were. RESULT must start out zeroed.
 */
int commit_run(const struct commit_request *request, const struct commit_hooks *hooks,
               struct ux_commit_result *result);

/*
 * A dry run of the search for conflicts. It edits the image to resolve those that the options or
 * the rules cover, and lists the others in RESULT.
 */
int commit_find_conflicts(const struct commit_request *request, struct ux_commit_result *result);

/*
 * A dry run of all of step 2. It does what commit_find_conflicts() does and then, if no conflict is
 * left, gives the image's files the mtimes that they would commit with.
 */
int commit_settle(const struct commit_request *request, struct ux_commit_result *result);

/* Rolls back a commit that did not reach its commit point, and tidies up after one that did.
 * Returns whether it rolled back. */
int commit_recover(struct store *store);

/* Durably writes to the audit log that REVISION is about to make CHANGES. */
int commit_audit_changes(struct ux_audit *audit, struct ux_changes *changes, uint64_t revision);

/*
 * What a commit has found out, for its revision's record. Only the first two fields are required.
 */
struct commit_facts {
    struct versions *versions;
    struct ux_changes *changes;
    const char *const *volatiles;
    struct publication *publication;
    GArray *renewals; /* of struct renewal */
    const struct git_outcome *git;
};

/* Adds the record of a new revision to the edit of HOOKS. */
int commit_add_revision(const struct commit_request *request, const struct commit_hooks *hooks,
                        const struct commit_facts *facts);
