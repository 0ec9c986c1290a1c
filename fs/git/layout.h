/* What the files in a git directory are for (gitrepository-layout(5)). Paths are canonical. */
#pragma once

#include <stdbool.h>

#define GIT_LOCK_SUFFIX ".lock"

/* For these two, PATH may be relative to the top of the workspace. */
bool git_is_index(const char *path);
bool git_is_index_lock(const char *path);

/* Whether PATH is in a directory that is named .git. */
bool git_is_in_repository(const char *path);

/* Whether PATH is an object or an index. git reads a meaning of its own into their times. */
bool git_keeps_time(const char *path);

/* Whether NAME is one that git gives to a lock, or to a file that it has not finished writing. */
bool git_is_transient_name(const char *name);

/*
 * Whether PATH is such a lock or file, in a git directory. EXISTS says whether the tree has an
 * entry at a path.
 */
bool git_is_transient(const char *path, bool (*exists)(void *context, const char *path),
                      void *context);
