/*
 * Protecting a directory from `git clean` when it is inside a git work tree.
 *
 * `git clean -fdx` deletes ignored files but spares nested repositories, so the directory is marked
 * as a repository. git would list that repository, and `git add` would fail on it. But git never
 * lists an entry named .git, so a guarded directory PATH has its contents in PATH/.git, and the
 * mark is PATH/.git/.git. To git, PATH is then an empty directory that it cannot clean away.
 *
 * Errors are left for the caller to describe.
 */
#pragma once

#include <stdbool.h>

/* Marks PATH as a repository, unless it is one. */
int clean_guard_mark(const char *path);

/*
 * The directory that has PATH's contents: PATH/.git if PATH is guarded, otherwise PATH, or NULL if
 * PATH does not exist. Finishes a clean_guard_move() that was interrupted.
 */
char *clean_guard_find(const char *path);

/* The inverse of clean_guard_find(): the directory whose contents are at PATH. */
char *clean_guard_outside(const char *path);

/* Makes PATH as a guarded directory. MAKE creates the outer directory. */
int clean_guard_make(const char *path, int (*make)(const char *path));

/* Guards an existing directory by moving its contents. No process may be using the directory. */
int clean_guard_move(const char *path);

/* Whether a directory above PATH is the top of a work tree. */
bool clean_guard_is_needed(const char *path);
