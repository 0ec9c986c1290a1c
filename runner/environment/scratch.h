/* The directories that a job's own variables mark as temporary, as caches or as toolchains. */
#pragma once

/* Their canonical paths, for g_strfreev(). None holds HOME or the workspace. HOME may be NULL. */
char **scratch_find(char **environment, const char *home, const char *workspace);
