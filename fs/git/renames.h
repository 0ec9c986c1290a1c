/*
 * When a job moves a file or a directory, any outside edit to it moves along in the work tree. This
 * module makes the job's commits and the index do the same, so that they agree with the work tree.
 */
#pragma once

#include "git/repository.h"

struct renames;

/*
 * Finds the files that were committed outside, and that the job has only moved, both in its commits
 * and in its work tree. Adds a resolution to the outcome for each. Borrows JOIN.
 */
struct renames *renames_find(struct repository *repo, const struct join *join);
void renames_free(struct renames *renames);
DEFINE_OWNED(renames, renames_free)

/*
 * Replaces *TREE, a tree of the job's, with one that has the workspace's versions of those files.
 */
int renames_apply(const struct renames *renames, git_oid *tree);

/* Where the job has staged a move, adds EDITS that move the workspace's changed entries along. */
void renames_edit_index(struct repository *repo, const struct checkout *checkout,
                        const struct gitindex *const sides[SIDES], GTree *edits);
