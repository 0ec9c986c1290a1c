/* Git directories that receive a job's git commits, but that the transaction does not commit. */
#pragma once

#include "diff/list.h"
#include "tree/job_tree.h"

/* Finds such directories. The array owns their paths, and ends with NULL. */
GPtrArray *review_repositories_find_outside(const struct job_tree *tree,
                                            const struct ux_changes *changes);

/* The reason for a hold on such a DIRECTORY, which also says how to commit it. For g_free(). */
char *review_repositories_explain(struct base *base, const char *directory);
