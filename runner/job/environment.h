/* The variables that a job starts with. */
#pragma once

/* Those of ours that hold no credential, and EXTRA: each NAME or NAME=VALUE. Describes its errors.
 */
int environment_build(char *const *extra, const char *directory, char ***ret);
