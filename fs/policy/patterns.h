/*
 * A set of path patterns that are matched together, in a trie of their characters. A match reads
 * the path once and never backtracks. Several threads may match at once, while none adds a pattern.
 */
#pragma once

#include <glib.h>

struct patterns;

struct patterns *patterns_new(void);
void patterns_free(struct patterns *patterns);

/*
 * Splits a rule's TARGET. Returns the names before the first one with a wildcard, and sets *GLOB to
 * the rest. If the last name has no star, *GLOB covers all below it too. Both are for g_free().
 */
char *patterns_split(const char *target, char **glob);

/*
 * Adds the pattern that is the canonical path LITERAL followed by GLOB. VALUE and the bits in
 * TRAITS are what patterns_match() reports for it.
 */
void patterns_add(struct patterns *patterns, const char *literal, const char *glob, void *value,
                  unsigned traits);

/*
 * Adds to FOUND the value of each pattern that matches PATH. Returns the traits of all patterns
 * that may match at or below PATH.
 */
unsigned patterns_match(const struct patterns *patterns, const char *path, GPtrArray *found);
