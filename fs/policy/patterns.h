/*
 * A set of path patterns that are matched together, in a trie of their characters. A match reads
 * the path once, and is at no node twice for one character, so it never backtracks.
 */
#pragma once

#include <glib.h>

struct patterns;

struct patterns *patterns_new(void);
void patterns_free(struct patterns *patterns);

/* Returns the names of a rule's TARGET that come before any wildcard. *GLOB gets the rest. */
char *patterns_split(const char *target, char **glob);

/* The pattern is the canonical LITERAL, then the names of GLOB. TRAITS are the caller's bits. */
void patterns_add(struct patterns *patterns, const char *literal, const char *glob, void *value,
                  unsigned traits);

/* Adds to FOUND the values of those that match. Returns the traits of those that
 * may match below. */
unsigned patterns_match(const struct patterns *patterns, const char *path, GPtrArray *found);
