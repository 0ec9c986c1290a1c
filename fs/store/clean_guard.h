/*
 * Keeping a directory from the git repository whose work tree it is in.
 *
 * `git clean -fdx` deletes what is ignored, but spares another repository, so the directory is
 * marked as one. git would list that repository, and `git add` would fail on it. But git never
 * lists what is named .git, so a sheltered directory PATH has its contents in PATH/.git, whose own
 * .git is the mark. To git, PATH is then an empty directory that cannot be cleaned away.
 *
 * Errors are left for the caller to describe.
 */
#pragma once

#include <stdbool.h>

/* Marks PATH as a repository, unless it is one. */
int clean_guard_mark(const char *path);

/* Where the contents of PATH are, or NULL if there is no PATH. Finishes a clean_guard_move(). */
char *clean_guard_find(const char *path);

/* The other way: the directory whose contents are at PATH. */
char *clean_guard_outside(const char *path);

/* Makes PATH, sheltered, with MAKE. */
int clean_guard_make(const char *path, int (*make)(const char *path));

/* Shelters a directory that no one is using. */
int clean_guard_move(const char *path);

/* Whether a directory above PATH is the top of a work tree. */
bool clean_guard_is_needed(const char *path);
