/* The directories that a job's own variables mark as temporary, as caches or as toolchains. */
#pragma once

/*
 * Returns the canonical paths of those directories, for g_strfreev(). None of them contains HOME or
 * overlaps the workspace. HOME may be NULL.
 */
char **scratch_find(char **environment, const char *home, const char *workspace);
