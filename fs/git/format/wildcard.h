/* git's wildcards, which pathspecs and ignore rules share. They match bytes, not characters. */
#pragma once

#include <stdbool.h>

enum wildcard_flags {
    WILDCARD_BY_NAME = 1 << 0, /* only `**`, as a whole name, matches across a slash */
    WILDCARD_ANY_CASE = 1 << 1,
};

/* Whether TEXT has a character that is special in a pattern. */
bool wildcard_is_in(const char *text);

/* Whether PATTERN matches the whole of PATH. FLAGS are of enum wildcard_flags. */
bool wildcard_match(const char *pattern, const char *path, unsigned flags);
