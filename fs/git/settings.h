/* A file of git's settings, as git itself reads it. Errors are described. */
#pragma once

#include <glib.h>

/* The first setting in NEW that names a command and is not in OLD, or NULL. */
int settings_find_command(GBytes *old, GBytes *new, char **ret);
int settings_find_value(GBytes *file, const char *key, char **ret);
