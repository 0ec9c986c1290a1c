/* Where a work tree keeps its objects, refs and index. Paths are canonical. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * The directory outside WORK_TREE in which git keeps those, if there is evidence that it belongs to
 * that work tree. Otherwise NULL. For a linked work tree it is the one that all of them share.
 */
char *git_directory_outside(const char *work_tree);

/* Whether PATH itself is a git directory. No link in it is followed. */
bool git_directory_is_at(const char *path);

/*
 * A tree of files: the host's, or what a job found or left. Both functions follow links. The
 * calls below believe what they read there, so a job may have chosen their results, and none is a
 * reason to write anywhere.
 */
struct git_reader {
    char *(*resolve)(const void *context, const char *path); /* NULL if nothing is there */
    GBytes *(*read)(const void *context, const char *path);  /* NULL but for a small regular file */
    const void *context;
};

/* A pointer may lead it into a view, so it is not for a thread that holds a view's lock. */
extern const struct git_reader git_host_reader;

/* The directory that has WORK_TREE's HEAD and index, or whatever else its .git leads to; or NULL.
 */
char *git_directory_own(const struct git_reader *reader, const char *work_tree);

/* The repository that WORK_TREE's .git leads to, inside it or not; or NULL. */
char *git_directory_named(const struct git_reader *reader, const char *work_tree);

/* The command that gives git_directory_outside() its evidence. NULL if that would do harm. */
char *git_directory_remedy(const struct git_reader *reader, const char *work_tree);

/*
 * Adds to FOUND, which owns them and gets none twice, the places in which git would keep a commit
 * that is made in WORK_TREE.
 */
void git_directory_collect(const struct git_reader *reader, const char *work_tree,
                           GPtrArray *found);

/* The work tree that the git directory OWN says it has, or NULL. */
char *git_directory_work_tree(const struct git_reader *reader, const char *own);

/* Whether a commit changes something at or below NAME in a git directory. */
bool git_directory_records_in(const char *name);
