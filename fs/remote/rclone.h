/* Running rclone, with none of the user's variables that would change what a command does. */
#pragma once

#include "remote/kind.h"

/*
 * Runs rclone with WORDS, which end with NULL. This sets the `command` and `unset` of CHILD. Errors
 * are described.
 */
int rclone_run(struct child *child, const char *const *words);

#define RCLONE(child, ...) rclone_run(child, (const char *const[]){__VA_ARGS__, NULL})
