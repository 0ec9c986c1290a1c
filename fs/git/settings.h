/*
 * Reads git's settings (git-config(1)). A setting is a string with a key, a newline and a value, as
 * `git config --list --null` prints it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Adds the settings in TEXT, which has no byte-order mark, to SETTINGS, which owns them. Includes
 * are not followed. Returns false at an error, and past 50,000 settings.
 */
bool git_settings_parse(const char *text, GPtrArray *settings);

/* Whether SETTING is known not to make git run a program, or write outside the repository. */
bool git_settings_is_harmless(const char *setting);

/*
 * The paths of the system's and the user's config files, whether or not they exist. For
 * g_strfreev().
 */
char **git_settings_user_files(void);

/* A copy of the path VALUE, with any `~` or `~USER` at its start expanded. */
char *git_settings_expand_path(const char *value);
