/*
 * Derived files: those that git ignores, and that are in a CACHEDIR.TAG directory or have a
 * well-known build name. They can be made again, so it does not matter whose version stays. This
 * goes by the workspace as it is on disk, and never by what a transaction has staged. Paths are
 * canonical.
 */
#pragma once

#include <stdbool.h>

#include "ux/scope.h"

struct derived;

/* Directories at and above WORKSPACE have no say, whatever their names. */
struct derived *derived_new(const char *workspace);
void derived_free(struct derived *derived);
DEFINE_OWNED(derived, derived_free)

/* PATH was written by the job that is being judged. If it is a tag or has git's rules, they do not
 * count. */
void derived_distrust(struct derived *derived, const char *path);

bool derived_covers(struct derived *derived, const char *path, bool is_directory);

/*
 * The outermost derived directory that PATH is, or is in, whose files make sense only together.
 * NULL if there is none, or PATH is in a cache whose entries are each checked when they are used.
 */
char *derived_find_tree(struct derived *derived, const char *path, bool is_directory);
bool derived_is_cache(const char *directory);
bool derived_has_precious_name(const char *path);
bool derived_is_build_directory(const char *directory); /* by its name alone */

/* Whether TREE holds installed packages, which no build brings up to date with the sources. */
bool derived_is_installed(const char *tree);

/* The halves of that test, for guesses that can lose no data. */
bool derived_has_name(struct derived *derived, const char *path);
bool derived_is_tracked(struct derived *derived, const char *path);
bool derived_is_ignored(struct derived *derived, const char *path); /* and has no precious name */

/*
 * A wider test, for what a tool's daemon writes as it goes: a file or directory that git does not
 * track, and that has a build name, or is ignored and named like a log or a hidden state file.
 * Databases and .env files are never that.
 */
bool derived_is_byproduct(struct derived *derived, const char *path);
