/* A whole commit of a transaction that is not being served, with the clean-up that follows it. */
#include "txn/commit.h"

#include "workspace/gc.h"
#include "workspace/workspace.h"

int workspace_commit(struct txn *txn, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit, struct ux_commit_result *result)
{
    TRY(txn_commit_and_end(txn, options, after_commit, result));
    if (!ux_commit_was_stopped(result))
        gc_tidy(txn->store, result->revision, &result->dropped);
    return 0;
}
