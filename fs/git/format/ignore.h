/*
 * What git tracks and ignores, by the repositories and the rules that are on disk now. No program
 * that a repository names is run. Paths are canonical, and need not exist.
 */
#pragma once

#include <stdbool.h>

#include "ux/scope.h"

/* A cache of the work trees that were opened so far. It does not notice later changes to them. */
struct git_trees;

struct git_trees *git_trees_new(void);
void git_trees_free(struct git_trees *trees);
DEFINE_OWNED(git_trees, git_trees_free)

/*
 * libgit2's handles for the nearest work tree that contains PATH. They belong to TREES, and each is
 * NULL if it cannot be read.
 */
struct git_opened {
    struct git_repository *repository;
    struct git_index *index;
    const char *relative; /* the part of PATH below the work tree's top */
};
struct git_opened git_open_around(struct git_trees *trees, const char *path);

/*
 * Whether the nearest work tree's index has PATH, or anything below it. False if it cannot be read.
 */
bool git_tracks(struct git_trees *trees, const char *path);

/* Whether the rules ignore PATH. These three functions return false if they cannot tell. */
bool git_ignores(struct git_trees *trees, const char *path);

/* Whether the rules ignore whatever is put in DIRECTORY. */
bool git_ignores_entries(struct git_trees *trees, const char *directory);

/* Whether the rules would ignore PATH if it were a directory. */
bool git_ignores_directory(struct git_trees *trees, const char *path);

/* As git_tracks(), but asks every repository that PATH is in, and not only the nearest. */
enum git_tracking {
    GIT_UNTRACKED,
    GIT_TRACKING_UNKNOWN, /* an index cannot be read */
    GIT_TRACKED,
};
enum git_tracking git_find_tracking(struct git_trees *trees, const char *path);

/*
 * The top of the nearest work tree that contains PATH, if its .git is a file. Otherwise NULL.
 * Borrowed.
 */
const char *git_linked_tree(struct git_trees *trees, const char *path);

/* The paths in an index that is in memory. git_listing_parse() gives NULL if it is unreadable. */
struct git_listing;
struct git_listing *git_listing_parse(GBytes *index);
void git_listing_free(struct git_listing *listing);

/* Whether the index has RELATIVE, or anything below it. */
bool git_listing_has(const struct git_listing *listing, const char *relative);
