/* The git program: the system's, since the user's PATH may lead into the workspace. */
#pragma once

#include <glib.h>

enum git_environment {
    GIT_ENVIRONMENT_EMPTY, /* it runs in no repository, so with no setting of a job's */
    GIT_ENVIRONMENT_USERS, /* it gets the user's environment */
};

/*
 * Runs COMMAND, which begins with "git", and returns its status. INPUT and OUTPUT may be NULL. A
 * null byte follows the output. Errors are described.
 */
int git_program_run(const char *const *command, enum git_environment kind, GBytes **output);
