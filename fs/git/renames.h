/*
 * A file or a directory that the job moved takes along what was done to it outside. The job's
 * commits and the index must do the same, or they would disagree with the work tree. Private to
 * fs/git.
 */
#pragma once

#include "git/repository.h"

struct renames;

/* Finds the files that were committed outside, and that both the job's commits and its work tree
 * have only moved. The commit of the work tree gets its verdict on each. */
struct renames *renames_find(struct repository *repo, const struct join *join);
void renames_free(struct renames *renames);
DEFINE_OWNED(renames, renames_free)

/* Gives a TREE of the job's the workspace's versions of those files, wherever it has them. */
int renames_apply(const struct renames *renames, git_oid *tree);

/* Adds to EDITS what moves the workspace's entries along, where the job's index has the move. */
void renames_edit_index(struct repository *repo, const struct checkout *checkout,
                        const struct gitindex *const sides[SIDES], GTree *edits);
