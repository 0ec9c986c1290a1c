/*
 * What git tracks and ignores, by the repositories and the rules that are on disk now. No program
 * that a repository names is run. Paths are canonical, and need not exist.
 */
#pragma once

#include <stdbool.h>

#include "ux/scope.h"

/* The repositories that were opened so far. */
struct git_trees;

struct git_trees *git_trees_new(void);
void git_trees_free(struct git_trees *trees);
DEFINE_OWNED(git_trees, git_trees_free)

/* Whether an index has PATH, or anything below it. False if no repository can be read there. */
bool git_tracks(struct git_trees *trees, const char *path);

/* Whether the rules ignore PATH; or whatever is put in DIRECTORY. False if that cannot be told. */
bool git_ignores(struct git_trees *trees, const char *path);
bool git_ignores_entries(struct git_trees *trees, const char *directory);
