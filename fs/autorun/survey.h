/*
 * The tree that a commit would leave, seen as a program on the host would see it.
 *
 * Such a program starts from some directory, and opens the names that it knows. So a survey starts
 * from each directory that has a change below it, and follows those names to see whether they meet
 * a change. That finds a file however it got there: by a write, by a rename, or by a new link or
 * link target. A "top" is the workspace or an extra directory.
 */
#pragma once

#include "git/hooks.h"
#include "tree/job_tree.h"

struct survey {
    const struct git_reviewer *reviewer;
    const struct image *after;
    struct image *before;
    GHashTable *changed;    /* the set of changed paths, leaving out directories */
    GPtrArray *directories; /* the tops, and every directory that has a change below it */
    GHashTable *guarded;    /* the set of scripts and hook directories already checked */
    /*
     * While a directory that has only now become a repository is checked, that directory; otherwise
     * NULL. git ignored its files before, so they all count as new.
     */
    const char *new_repository;
    char *template; /* the user's init.templateDir, or NULL */
    struct job_tree tree;
    struct git_reader git; /* reads the tree after the commit */
};

void survey_init(struct survey *survey, const struct git_reviewer *reviewer);
void survey_clear(struct survey *survey);

/* The rest of PATH below the workspace or extra directory that it is in, or NULL. */
const char *survey_relative(const struct survey *survey, const char *path);
bool survey_is_top(const struct survey *survey, const char *directory);

/* Whether PATH is in a directory into which package managers unpack. */
bool survey_is_in_package(const struct survey *survey, const char *path);

/* A new array of the names in DIRECTORY, including removed ones. Its path must have no links. */
GPtrArray *survey_list(const struct survey *survey, const char *directory);
