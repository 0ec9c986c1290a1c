/* What the files of fs/history share. The caller holds the store's lock. Errors are described. */
#pragma once

#include "history/past/past.h"

/*
 * ways.c. PATHS is a set that owns its strings. The first adds to it each directory that would go,
 * and has nothing but those paths. The second keeps the other directories that lead to them. If
 * any paths are NAMED, a directory outside those also keeps its mode, owner and xattrs.
 */
int ways_add_emptied(const struct passage *passage, GHashTable *paths);
int ways_pin(struct passage *passage, GHashTable *paths, const char *const *named);

/* reversal.c: makes the image for REVERSAL. RESULT gains its conflicts. */
int past_reverse(struct past *past, const struct ux_reversal *reversal,
                 struct ux_commit_result *result);

/* edits.c: adds to RESULT each path that an undo would change, and that has been edited since. */
int edits_find(const struct passage *passage, struct ux_commit_result *result);

/* match.c. The first adds to MISSING each path that needs a version which history lacks. */
int match_find_missing(const struct passage *passage, GPtrArray *missing);
int match_trees(const struct passage *passage);

/*
 * missing.c: whether the version of PATH is not worth a refusal, because git, a build or a service
 * looks after it. *WHOLE is then what has to stay with it, or NULL.
 */
struct spares {
    struct base *base;
    struct volatiles *volatiles;
    struct derived *derived;
};
int spares_begin(struct past *past, uint64_t revision, struct spares *ret);
void spares_clear(struct spares *spares);
bool spares_cover(struct spares *spares, const char *path, char **whole);

/*
 * databases.c. The first leaves alone the logs that an undo must not touch, and may add conflicts
 * to RESULT. The second, after the match, removes later logs from beside a database that has gone
 * back.
 */
int databases_find_orphans(const struct passage *passage, struct ux_commit_result *result);
int databases_drop_later_logs(const struct passage *passage);

/*
 * waive.c: takes out of RESULT the conflicts of undoing REVISION that are none. A volatile path, or
 * one that has the old bytes again, stays as it is. A derived file is replaced or removed like any
 * other.
 */
int waive_conflicts(struct past *past, uint64_t revision, struct ux_commit_result *result);

/*
 * sources.c. The first attaches the sources to NOW, and takes back what was published to them. The
 * second lists the files that the revisions after FROM, up to TO, changed, and asks no remote.
 */
int sources_take_back(struct past *now, const struct ux_reversal *reversal,
                      struct ux_commit_result *result);
int sources_list(const struct past *past, uint64_t from, uint64_t to, struct lister *lister);
int sources_hold(struct store *store, const char *path); /* whether one does */

/* compare.c: the tree of a revision, or of UX_REVISION_NOW, for the caller to release. */
int past_state(struct past *past, uint64_t revision, struct tree_entry **ret);

/* The change list between two trees. It borrows PAST. MISSING is as for ux_history_diff(). */
struct comparison {
    uint64_t revisions[2];
    struct tree_entry *trees[2];
    GPtrArray *missing;
};
int past_compare(struct past *past, const struct comparison *comparison, struct ux_changes **ret);

/* revisions.c: fails, with the remedy, unless the state that REVISION left can be had. */
int history_check_state(struct store *store, uint64_t revision);
int history_check_revision(struct store *store, uint64_t revision);
int history_is_snapshot(struct store *store, uint64_t revision);
