/*
 * Logins in settings files: finding them by a file's own syntax, blanking them, and putting them
 * back. docs/logins.md has the rules. Any bytes are valid input, and any thread may call these
 * functions.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum login_syntax {
    LOGIN_NONE, /* nothing is blanked */
    LOGIN_GIT,
    LOGIN_INI, /* npm's, pip's, AWS's, Go's and Yarn 1's */
    LOGIN_PROPERTIES,
    LOGIN_YAML,
    LOGIN_TOML,
    LOGIN_JSON,
    LOGIN_SCRIPT, /* a shell's, Vim's, Lua, and ssh's settings */
    LOGIN_URLS,   /* any text, of which only the URLs count */
};

/* The syntax of the file at PATH, going by the last names of the path or by its extension. */
enum login_syntax logins_syntax_of(const char *path);

/*
 * Returns TEXT without its logins. The size stays the same, since spaces are added where the syntax
 * ignores them. If there is no login, the result is another reference to TEXT itself.
 */
GBytes *logins_blank(enum login_syntax syntax, GBytes *text);

/*
 * EDITED is an edited copy of what logins_blank() made of ORIGINAL. Returns EDITED with the logins
 * put back into the settings that it still has. A login goes back only to the same host, and only
 * where logins_blank() would find it again. If none goes back, the result is another reference to
 * EDITED itself.
 */
GBytes *logins_restore(enum login_syntax syntax, GBytes *edited, GBytes *original);

/*
 * The files that git's settings at PATH include, at any depth and whatever the condition. The new
 * array owns its paths, which are absolute and need not exist. HOME is what ~ stands for.
 */
GPtrArray *logins_git_includes(const char *path, const char *home);

/*
 * The files and directories that git's settings at PATH, or those they include, tell git to read,
 * such as core.excludesFile. The result is as for logins_git_includes().
 */
GPtrArray *logins_git_named_files(const char *path, const char *home);

/* The cafile of npm's settings at PATH. The result is as for logins_git_includes(). */
GPtrArray *logins_npm_named_files(const char *path, const char *home);

/* Whether TEXT has a word that suggests a secret, such as TOKEN. It errs towards true. */
bool logins_names_secret(const char *text);

/* Whether TEXT begins as the tokens of a well-known service do. */
bool logins_has_token_prefix(const char *text);

/* Whether TEXT has such a prefix, and is also long enough to be a token. */
bool logins_has_token_shape(const char *text);

/* Whether TEXT has a token's shape, or many characters that form neither words nor names. */
bool logins_looks_like_token(const char *text);

/* Whether WORD is a short number, or a word such as `release`, `RelWithDebInfo` or `ppc64le`. */
bool logins_is_word(const char *word);

/* Whether TEXT is 0, 1, true, false, yes, no, on or off, in any case. */
bool logins_is_boolean(const char *text);

/*
 * Whether TEXT matches one of the fnmatch() PATTERNS, which end with NULL. A pattern that starts
 * with a star must have no other wildcard, and none may start with `?`.
 */
bool logins_matches_any(const char *const *patterns, const char *text);
