/* The filesystem as a job sees it: the changes that commit, together with those in the scratch. */
#pragma once

#include "git/format/directory.h"
#include "tree/tree.h"

struct job_tree {
    const struct image *workspace, *scratch;
};

/* What the job has at the canonical PATH. No link is followed. */
struct version job_tree_find(const struct job_tree *tree, const char *path);

/*
 * The contents of FILE, from job_tree_find(), or a link's target. The caller checks its size first.
 * Returns NULL on any error.
 */
GBytes *job_tree_read(const struct job_tree *tree, const struct version *file);

/*
 * Resolves the absolute PATH, and returns the canonical path of its file, or NULL if there is none.
 * *MISSING must start as NULL. It is set to the first path on the way that exists only in the
 * scratch, if any. The caller frees both.
 */
char *job_tree_follow(const struct job_tree *tree, const char *path, char **missing);

/* A reader of git's pointer files that borrows TREE. It never enters a view. */
struct git_reader job_tree_git_reader(const struct job_tree *tree);
