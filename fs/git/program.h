/* Runs git. It is always the system's git, since the user's PATH may lead into the workspace. */
#pragma once

#include <glib.h>

enum git_environment {
    GIT_ENVIRONMENT_EMPTY, /* git runs in no repository, so no job's setting affects it */
    GIT_ENVIRONMENT_USERS, /* git gets the user's environment, and so the user's settings */
};

/*
 * Runs COMMAND, which begins with "git", and returns its exit status. OUTPUT may be NULL. A null
 * byte follows the output's data. Errors are described.
 */
int git_program_run(const char *const *command, enum git_environment kind, GBytes **output);
