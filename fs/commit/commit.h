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

/* What the caller of a commit records together with it. */
struct commit_hooks {
    struct catalog_edit *edit;     /* is written at the commit point, with the revision */
    struct ux_audit_writer *audit; /* is told of every change before any is applied */
    GPtrArray *host_actions;       /* that are to follow the commit, for the revision to list */
    char **commands; /* of the runs that made the changes, or NULL. SETTLED may set them */
    /* Is called on each try that has no conflict left, before anything is prepared. It may add to
     * EDIT, or fail the commit. May be NULL. */
    int (*settled)(void *context, struct ux_changes *changes,
                   const struct ux_commit_result *result);
    /* Is called just before EDIT is written. REVISION is 0 if nothing changes. */
    void (*finish)(void *context, uint64_t revision);
    void *context;
};

/* Unless this returns 0 and no conflicts, the workspace and the catalog are as they were. */
int commit_run(const struct commit_request *request, const struct commit_hooks *hooks,
               struct ux_commit_result *result);

/* Settles in the image what the options settle. RESULT gets the conflicts that are left. */
int commit_find_conflicts(const struct commit_request *request, struct ux_commit_result *result);

/* All of step 2: the same, and it gives the image's files the times that they would commit with. */
int commit_settle(const struct commit_request *request, struct ux_commit_result *result);

/* Rolls back a commit that did not reach its commit point, and tidies up after one that did.
 * Returns whether it rolled back. */
int commit_recover(struct store *store);

/* Durably writes to the audit log that REVISION is about to make CHANGES. */
int commit_announce(struct ux_audit_writer *audit, struct ux_changes *changes, uint64_t revision);

/* What a commit has found out, for its revision's record. The last four may be NULL. */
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
