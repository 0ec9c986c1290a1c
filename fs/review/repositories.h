/* The git directories that keep what a job commits to git, but do not commit themselves. */
#pragma once

#include "diff/list.h"
#include "tree/job_tree.h"

/* The array owns them, and ends with NULL. */
GPtrArray *review_repositories_find_outside(const struct job_tree *tree,
                                            const struct ux_changes *changes);

/* What such a DIRECTORY is, and how to commit it, as the reason for a hold. */
char *review_repositories_explain(struct base *base, const char *directory);
