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

/* libgit2's handles for the nearest work tree that holds PATH. Borrowed, and NULL if unreadable. */
struct git_opened {
    struct git_repository *repository;
    struct git_index *index;
    const char *relative; /* the part of PATH below the work tree's top */
};
struct git_opened git_open_around(struct git_trees *trees, const char *path);

/* Whether an index has PATH, or anything below it. False if no repository can be read there. */
bool git_tracks(struct git_trees *trees, const char *path);

/* Whether the rules ignore PATH; or whatever is put in DIRECTORY. False if that cannot be told. */
bool git_ignores(struct git_trees *trees, const char *path);
bool git_ignores_entries(struct git_trees *trees, const char *directory);
bool git_ignores_directory(struct git_trees *trees, const char *path); /* were it one */

/* As git_tracks(), but by each repository that PATH is in, and not only by the nearest. */
enum git_tracking {
    GIT_UNTRACKED,
    GIT_TRACKING_UNKNOWN, /* an index cannot be read */
    GIT_TRACKED,
};
enum git_tracking git_find_tracking(struct git_trees *trees, const char *path);

/* The nearest work tree that holds PATH, if its .git is a file that leads elsewhere. Or NULL. */
const char *git_linked_tree(struct git_trees *trees, const char *path);

/* The paths of an index that is not on disk. NULL if it cannot be read. */
struct git_listing;
struct git_listing *git_listing_parse(GBytes *index);
void git_listing_free(struct git_listing *listing);

/* Whether it has RELATIVE, or anything below that. */
bool git_listing_has(const struct git_listing *listing, const char *relative);
