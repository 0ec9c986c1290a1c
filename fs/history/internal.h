/* What the files of fs/history share. The caller holds the store's lock. Errors are described. */
#pragma once

#include <inttypes.h>
#include <string.h>

#include "history/past/past.h"

/*
 * parents.c: adds to PATHS, a set that owns its strings, each directory that the transition would
 * remove and that contains only those paths.
 */
int parents_add_emptied(const struct transition *transition, GHashTable *paths);

/*
 * Changes both trees so that the other directories that lead to PATHS are neither moved nor
 * removed. If any paths are NAMED, a directory outside those also retains its mode, owner and
 * xattrs.
 */
int parents_preserve(struct transition *transition, GHashTable *paths, const char *const *named);

/* reversal.c: makes the image for REVERSAL. RESULT gains its conflicts. */
int history_plan_reversal(struct past *past, const struct ux_reversal *reversal,
                          struct ux_commit_result *result);

/* edits.c: adds to RESULT each path that an undo would change, and that has been edited since. */
int edits_find(const struct transition *transition, struct ux_commit_result *result);

/* match.c: adds to MISSING each path that needs a version which history lacks. */
int match_find_missing(const struct transition *transition, GPtrArray *missing);

/* Edits the image so that committing it would carry out TRANSITION. */
int match_trees(const struct transition *transition);

/* missing_rules.c: the rules that decide whether a version which history lacks matters. */
struct missing_rules {
    struct base *base;
    struct volatiles *volatiles;
    struct derived *derived;
};
int missing_rules_begin(struct past *past, uint64_t revision, struct missing_rules *ret);
void missing_rules_clear(struct missing_rules *rules);

/*
 * Whether the version of PATH may be missing, because git, a build or a service looks after it.
 * *WHOLE is then the directory that has to stay as it is along with PATH, for g_free(), or NULL.
 */
bool missing_rules_tolerate(struct missing_rules *rules, const char *path, char **whole);

/* sqlite_logs.c: leaves alone the logs that an undo must not touch. RESULT may gain conflicts. */
int sqlite_logs_find_orphans(const struct transition *transition, struct ux_commit_result *result);

/* After match_trees(), removes the later logs from beside each database that has gone back. */
int sqlite_logs_drop_later(const struct transition *transition);

/*
 * waive.c: removes from RESULT the conflicts of undoing REVISION that do not matter. A volatile
 * path, or one that has the old bytes again, stays as it is. A derived file is replaced or removed
 * like any other.
 */
int waive_conflicts(struct past *past, uint64_t revision, struct ux_commit_result *result);

/* sources.c: attaches the sources to NOW, and takes back what was published to them. */
int sources_take_back(struct past *now, const struct ux_reversal *reversal,
                      struct ux_commit_result *result);

/*
 * Lists the files of sources that the revisions after FROM, up to TO, changed. It asks no remote.
 */
int sources_list(const struct past *past, uint64_t from, uint64_t to, struct lister *lister);

/* Returns whether PATH is in a source. */
int sources_contain(struct store *store, const char *path);

/* compare.c: the state of REVISION, which may be UX_REVISION_NOW. The caller owns *RET. */
int history_state(struct past *past, uint64_t revision, struct tree_entry **ret);

/* Two trees, the old one first, and the revisions that they are from. */
struct comparison {
    uint64_t revisions[2];
    struct tree_entry *trees[2];
    GPtrArray *missing;
};

/* The change list for COMPARISON, which borrows PAST. `missing` is as for ux_history_diff(). */
int history_compare(struct past *past, const struct comparison *comparison,
                    struct ux_changes **ret);

/* revisions.c: fails, with a remedy, unless the state that REVISION left is available. */
int history_check_state(struct store *store, uint64_t revision);

/* The same for the record of REVISION, which the state before the oldest revision lacks. */
int history_check_revision(struct store *store, uint64_t revision);

/* Returns whether `uxfs snapshot` made REVISION. */
int history_is_snapshot(struct store *store, uint64_t revision);

/* mount.c: the workspace as it was at REVISION, without the files that history lacks. */
int history_open_tree(struct store *store, uint64_t revision, struct source_tree **ret);
