/* Paths as a job would follow them, through what commits and through the scratch alike. */
#pragma once

#include "git/format/directory.h"
#include "tree/tree.h"

struct job_tree {
    const struct image *workspace, *scratch;
};

/* What the job has at the canonical PATH. No link is followed. */
struct version job_tree_find(const struct job_tree *tree, const char *path);

/* The contents of a small FILE that was found so, or a link's target. NULL on any error. */
GBytes *job_tree_read(const struct job_tree *tree, const struct version *file);

/*
 * The canonical path of the file that the absolute PATH leads to, or NULL if there is none.
 * *MISSING, which starts as NULL, becomes the first entry on the way that the host lacks.
 */
char *job_tree_follow(const struct job_tree *tree, const char *path, char **missing);

/* Borrows TREE. It never enters a view. */
struct git_reader job_tree_git_reader(const struct job_tree *tree);
