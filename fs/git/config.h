/* A repository's settings (git-config(1)), line by line. A GBytes may be NULL, for no file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Gives THEIRS the settings that OURS added to BASE, and takes out those that it removed. A line
 * never leaves its section, so the result has no setting that neither side had. *CLASH gets the
 * name of a setting that both changed, if there is one; ours wins those only if it OVERRULES.
 */
GBytes *config_merge(GBytes *base, GBytes *ours, GBytes *theirs, bool ours_wins, char **conflict);

/* The last value of a KEY such as "core.worktree", in lower case and with no subsection; or NULL.
 */
char *config_find(GBytes *file, const char *key);

/*
 * If NEW has a promisor remote that OLD lacks, takes out of both what git needs to fetch missing
 * objects from it, so that a merge leaves that alone. Returns whether it has.
 */
bool config_strip_promisors(GBytes **old, GBytes **new);
