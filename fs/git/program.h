/* The git program: the system's, since the user's PATH may lead into the workspace. */
#pragma once

#include <glib.h>

enum git_settings {
    GIT_SETTINGS_NONE,  /* it runs in no repository, so with no setting of a job's */
    GIT_SETTINGS_USERS, /* it gets the user's environment */
};

/*
 * Runs COMMAND, which begins with "git", and returns its status. INPUT and OUTPUT may be NULL. A
 * null byte follows the output. Errors are described.
 */
int git_program_run(const char *const *command, enum git_settings settings, GBytes *input,
                    GBytes **output);
