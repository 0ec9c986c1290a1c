/*
 * Taking single files out of a stage that no view has, so that the base shows there again. This
 * adds a generation, and those before it stay as they are. Errors are described.
 */
#pragma once

#include "txn/txn.h"

/* Those that a killed git has left, which would stop the next one. */
int unstage_git_locks(struct txn *txn);

/*
 * The largest files, if they make up half of BYTES and are not all that the stage has. Otherwise
 * nothing. Adds their paths to PATHS.
 */
int unstage_largest(struct txn *txn, uint64_t bytes, GPtrArray *paths);
