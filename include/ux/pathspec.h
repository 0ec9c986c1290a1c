/*
 * The paths that a user names, as git's pathspecs (gitglossary(7)). Errors are described.
 *
 * A word matches the path that it spells, and all below that. If it has a wildcard, it also matches
 * whole paths as a pattern. A pattern sees a .git directory as one entry, unless it spells the way
 * in. With no word, or with only exclusions, every path is matched that is not excluded.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>

#include "ux/scope.h"

struct ux_pathspec;

/* What words are relative to. */
struct ux_pathspec_origin {
    const char *top; /* for `:/` */
    /* Gives the canonical path for one from the current directory, or refuses it. */
    int (*resolve)(const void *context, const char *given, char **ret);
    const void *context;
};

/* WORDS ends with NULL. */
int ux_pathspec_parse(char *const *words, const struct ux_pathspec_origin *origin,
                      struct ux_pathspec **ret);
void ux_pathspec_free(struct ux_pathspec *spec);
DEFINE_OWNED(ux_pathspec, ux_pathspec_free)

bool ux_pathspec_is_empty(const struct ux_pathspec *spec);
bool ux_pathspec_has_exclusions(const struct ux_pathspec *spec);

/* The words that are no exclusions, as canonical paths with their wildcards. For g_strfreev(). */
char **ux_pathspec_spell(const struct ux_pathspec *spec);

/* If each word is only a path, those paths, for g_strfreev(). Otherwise NULL. */
char **ux_pathspec_plain_paths(const struct ux_pathspec *spec);

/*
 * Whether the canonical PATH is matched. It notes which words have matched. The time that it takes
 * grows with the number of patterns, but not with that of plain paths.
 */
bool ux_pathspec_match(struct ux_pathspec *spec, const char *path, bool is_directory);

/* Whether DIRECTORY is matched, with whatever may come to be in it. */
bool ux_pathspec_covers(const struct ux_pathspec *spec, const char *directory);

/* Whether a word that is no exclusion spells DIRECTORY, or something in it. */
bool ux_pathspec_enters(const struct ux_pathspec *spec, const char *directory);

/* The words that are no exclusions, and have matched nothing so far. Free the array. */
GPtrArray *ux_pathspec_unmatched(const struct ux_pathspec *spec);
bool ux_pathspec_has_unmatched(const struct ux_pathspec *spec);
