/* Finds the directories that have a work tree's objects, refs and index. Paths are canonical. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * The git directory of WORK_TREE, if it is outside WORK_TREE and there is evidence that it belongs
 * to that work tree. Otherwise NULL. For a linked work tree it is the directory that all work trees
 * share.
 */
char *git_directory_outside(const char *work_tree);

/* Whether PATH itself is a git directory. No link in it is followed. */
bool git_directory_is_at(const char *path);

/*
 * Reads a tree of files: the host's, or one that a job found or left. Both callbacks follow links.
 * The functions that take a reader believe what they read, so a job may have chosen their results.
 * Never write to a path only because one of them returned it.
 */
struct git_reader {
    char *(*resolve)(const void *context, const char *path); /* NULL if nothing is there */
    GBytes *(*read)(const void *context, const char *path);  /* NULL unless a small regular file */
    const void *context;
};

/*
 * Reads the host's files. A .git file may lead into a view, so a thread that holds a view's lock
 * must not use this reader.
 */
extern const struct git_reader git_host_reader;

/*
 * The directory that has WORK_TREE's HEAD and index, or NULL. This is whatever its .git leads to,
 * and need not be a git directory.
 */
char *git_directory_own(const struct git_reader *reader, const char *work_tree);

/* The git directory that has WORK_TREE's objects and refs, inside WORK_TREE or not; or NULL. */
char *git_directory_named(const struct git_reader *reader, const char *work_tree);

/*
 * A command with which the user can give git_directory_outside() its evidence. NULL if none is
 * needed, or if the repository belongs to another work tree, which the command would take it from.
 */
char *git_directory_remedy(const struct git_reader *reader, const char *work_tree);

/*
 * Adds to FOUND, which owns its strings, each place to which git would write a commit that is made
 * in WORK_TREE. A place is left out if FOUND already has it, or a directory above it.
 */
void git_directory_collect(const struct git_reader *reader, const char *work_tree,
                           GPtrArray *found);

/* The work tree that the files of the git directory OWN name, or NULL. */
char *git_directory_work_tree(const struct git_reader *reader, const char *own);

/* Whether `git commit` changes something at or below the entry NAME of a git directory. */
bool git_commit_writes_to(const char *name);
