/*
 * Taking single files out of a stage that is not being served, so that the base shows at their
 * paths again. This adds a generation, and earlier generations stay as they are. Errors are
 * described.
 */
#pragma once

#include "txn/txn.h"

/* Takes out the lock files that a killed git has left, which would stop the next git. */
int unstage_git_locks(struct txn *txn);

/*
 * Takes out the largest files, enough to make up half of BYTES, and adds their paths to PATHS. Does
 * nothing if large files make up less than that, or if no other change would be left.
 */
int unstage_largest(struct txn *txn, uint64_t bytes, GPtrArray *paths);
