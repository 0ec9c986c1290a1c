/*
 * The paths that a user names, as git's pathspecs (gitglossary(7)). Errors are described.
 *
 * Each word matches the path that it names, and everything below that path. A word with a wildcard
 * is also a pattern, which matches whole paths. A pattern treats a .git directory as a single
 * entry, unless the pattern itself contains ".git/". With no words, or only exclusions, every path
 * matches that is not excluded.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>

#include "ux/scope.h"

struct ux_pathspec;

/* What words are relative to. */
struct ux_pathspec_origin {
    const char *top; /* for `:/` */
    /* Gives the canonical form of a path from the current directory, or refuses that path. */
    int (*resolve)(const void *context, const char *given, char **ret);
    const void *context;
};

/* WORDS ends with NULL. Neither WORDS nor ORIGIN is needed after the call. */
int ux_pathspec_parse(char *const *words, const struct ux_pathspec_origin *origin,
                      struct ux_pathspec **ret);
void ux_pathspec_free(struct ux_pathspec *spec);
DEFINE_OWNED(ux_pathspec, ux_pathspec_free)

bool ux_pathspec_is_empty(const struct ux_pathspec *spec);
bool ux_pathspec_has_exclusions(const struct ux_pathspec *spec);

/* Each word that is not an exclusion, as a canonical path with its wildcards. For g_strfreev(). */
char **ux_pathspec_spell(const struct ux_pathspec *spec);

/* If no word is a pattern or an exclusion, the words' paths, for g_strfreev(). Otherwise NULL. */
char **ux_pathspec_plain_paths(const struct ux_pathspec *spec);

/*
 * Whether the canonical PATH matches. Notes which words have matched, for ux_pathspec_unmatched().
 * The time that this takes grows with the number of patterns, but not with the number of plain
 * paths.
 */
bool ux_pathspec_match(struct ux_pathspec *spec, const char *path, bool is_directory);

/* Whether DIRECTORY matches, and so does every path that could be in it. */
bool ux_pathspec_covers(const struct ux_pathspec *spec, const char *directory);

/* Whether a word that is not an exclusion names DIRECTORY, or a path in it. */
bool ux_pathspec_enters(const struct ux_pathspec *spec, const char *directory);

/* The words, other than exclusions, that have matched nothing so far. Free only the array. */
GPtrArray *ux_pathspec_unmatched(const struct ux_pathspec *spec);
bool ux_pathspec_has_unmatched(const struct ux_pathspec *spec);
