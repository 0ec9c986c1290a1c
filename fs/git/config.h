/*
 * Merges and edits a repository's config file (git-config(1)) setting by setting, so that its
 * layout and comments survive. Any GBytes may be NULL, for a file that does not exist.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Returns THEIRS with the changes that OURS made to BASE. A line never leaves its section, so the
 * result has no setting that neither side had. *CONFLICT gets the name of a setting that both sides
 * changed differently, or NULL. For such settings the result has their value, unless OURS_WINS.
 */
GBytes *config_merge(GBytes *base, GBytes *ours, GBytes *theirs, bool ours_wins, char **conflict);

/*
 * Returns whether *NEW has a promisor remote that *OLD lacks. If so, replaces both files with
 * copies that lack the settings that git needs to fetch missing objects from that remote, so that a
 * merge of the two leaves those settings alone.
 */
bool config_strip_promisors(GBytes **old, GBytes **new);
