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

/* The names and tags of WORKSPACE and of the directories above it are disregarded. */
struct derived *derived_new(const char *workspace);
void derived_free(struct derived *derived);
DEFINE_OWNED(derived, derived_free)

/*
 * Notes that a job wrote PATH. If it is a CACHEDIR.TAG or a file of ignore rules, it is then
 * disregarded.
 */
void derived_distrust(struct derived *derived, const char *path);

/* Whether PATH is derived. */
bool derived_covers(struct derived *derived, const char *path, bool is_directory);

/*
 * Returns the derived tree of PATH, for g_free(): the outermost derived directory that PATH is, or
 * is in. Returns NULL if there is none, or if PATH is in a cache.
 */
char *derived_find_tree(struct derived *derived, const char *path, bool is_directory);

/* Whether DIRECTORY is named like a cache whose entries are independent, such as __pycache__. */
bool derived_is_cache(const char *directory);

/* Whether PATH is named like a database or a .env file. */
bool derived_has_precious_name(const char *path);
bool derived_is_build_directory(const char *directory); /* by its name alone */

/* Whether TREE has installed packages, which no build brings up to date with the sources. */
bool derived_is_installed(const char *tree);

/*
 * Whether PATH has a build name or is under a CACHEDIR.TAG, whatever git says. This and the next
 * two functions are parts of derived_covers(), and are only for guesses that can lose no data.
 */
bool derived_has_name(struct derived *derived, const char *path);
bool derived_is_tracked(struct derived *derived, const char *path);
bool derived_is_ignored(struct derived *derived, const char *path); /* and has no precious name */

/*
 * A wider test than derived_covers(), for what a tool's daemon writes as it runs. Such a file or
 * directory is not tracked by git. It either has a build name, or is ignored and named like a log
 * or a hidden state file. A database or a .env file counts only if it is derived.
 */
bool derived_is_byproduct(struct derived *derived, const char *path);
