/*
 * The tree that a commit would leave, as a program on the host would find its way through it.
 *
 * Such a program starts from some directory, and opens names that it knows. So a survey starts from
 * each directory that has a change below it, and follows those names to see whether they meet a
 * change. That finds a file whatever brought it there: a write, a rename, a link or its target.
 */
#pragma once

#include "git/hooks.h"
#include "tree/job_tree.h"

struct survey {
    const struct git_reviewer *reviewer;
    const struct image *after;
    struct image *before;
    GHashTable *changed;    /* the set of changed paths, but for directories */
    GPtrArray *directories; /* the tops of what commits, and those that have a change below them */
    GHashTable *guarded;    /* the set of scripts and directories of hooks that were judged */
    const char *new_repository; /* a directory whose old files were nobody's settings; or NULL */
    char *template;             /* the user's init.templateDir, or NULL */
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

/* The names in the real DIRECTORY, and those that were removed from it. */
GPtrArray *survey_list(const struct survey *survey, const char *directory);
