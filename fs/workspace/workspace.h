/* An open workspace, for the folders of fs/. ux/workspace.h has the rest. Errors are described. */
#pragma once

#include "txn/reading.h"
#include "ux/workspace.h"

struct ux_workspace {
    struct store *store;
    /* The transaction and mount point of the view through which it was found, or NULL. */
    char *view_name, *view_path;
};

/* As ux_workspace_find(). With VERIFY, checks the whole catalog before it recovers anything. */
int workspace_find(const char *directory, bool verify, struct ux_workspace **ret);

/* Fails if the canonical PATH is in a view, and so cannot be a workspace. */
int workspace_check_usable(const char *path);

/* Loads the changes in an entry of the trash, or its scratch if it has nothing else. Takes the
 * lock. */
int workspace_read_trash(struct store *store, uint64_t id, struct reading **ret);

/* txn_commit_and_end(), followed by gc_tidy() unless the commit was stopped. */
int workspace_commit(struct txn *txn, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit,
                     struct ux_commit_result *result);
