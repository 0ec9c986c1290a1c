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

/*
 * Reads the heading, setting or comment that is next at *AT, and returns false at an error. A
 * heading sets SECTION, to what the keys below it start with. SETTING is empty unless one was read.
 */
bool git_settings_next(const char **at, GString *section, GString *setting);

/* A value, and the offsets in its file of the bytes that spell it. */
struct git_value {
    char *text; /* for g_free(); NULL if there is no value */
    size_t start, end;
};

/* The last value of KEY, which is in lower case, in FILE, which may be NULL. */
struct git_value git_settings_find(GBytes *file, const char *key);

/*
 * A regular expression for the start of each setting that is known not to make git run a program,
 * or write outside the repository. Compile it with G_REGEX_RAW, _DOTALL and _DOLLAR_ENDONLY.
 */
extern const char git_settings_harmless[];

/* A new array of the paths of the system's and the user's config files, existing or not. */
GPtrArray *git_settings_user_files(void);

/* A copy of the path VALUE, with any `~` or `~USER` at its start expanded. */
char *git_settings_expand_path(const char *value);
