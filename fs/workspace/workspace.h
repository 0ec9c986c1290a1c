/* A workspace, and what is done with its transactions. Private to fs/daemon. Errors are described.
 */
#pragma once

#include "control/reach.h"
#include "sys/mounts.h"
#include "txn/approval.h"
#include "txn/commit.h"
#include "txn/mounts.h"
#include "txn/reading.h"
#include "txn/trash.h"
#include "ux/path.h"
#include "ux/scope.h"
#include "ux/workspace.h"

struct ux_workspace {
    struct store *store;
    char *view_name, *view_path; /* of the view that it was found by, or NULL */
};

/* ux_workspace_find(), which may VERIFY the whole catalog before it recovers anything. */
int workspace_find(const char *directory, bool verify, struct ux_workspace **ret);

/* Refuses a canonical PATH that is in a view. */
int workspace_check_usable(const char *path);

/* errands.c: those of RECORD, but for installs that were never made, or are undone. */
GPtrArray *workspace_standing_host_actions(struct store *store, const struct record *record);

/* packing.c. The first needs the packing lock, and the second the store's. */
int packing_run(struct store *store);
void packing_start(struct store *store); /* in the background, if there is anything to do */
bool packing_is_volatile(void *volatiles, const char *path);

/* gc.c: after a commit. The caller holds the store's lock. */
void gc_run_by_itself(struct store *store);

/* After a commit or an abort: takes the lock, and trims history and the trash. If the entry
 * *DROPPED of the trash does not survive that, it becomes 0. */
void gc_tidy(struct store *store, bool has_committed, uint64_t *dropped);

/* trash.c: an entry's changes, or its scratch if it has nothing else. It takes the lock itself. */
int workspace_read_trash(struct store *store, uint64_t id, struct reading **ret);

/* listing.c. The caller holds the store's lock. */
const char *workspace_transaction_state(struct store *store, const struct record *record);
struct ux_transaction *workspace_describe_transaction(struct store *store,
                                                      const struct record *record);

/* gc.c: commits and ends a transaction that this process has claimed, and then tidies up. */
int workspace_commit(struct txn *txn, const struct ux_commit_options *options,
                     const struct ux_postcommit_plan *after_commit,
                     struct ux_commit_result *result);
