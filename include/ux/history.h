/*
 * A workspace's revisions, and going back to them. docs/history.md has what is kept. Errors are
 * described.
 */
#pragma once

#include "ux/server.h"
#include "ux/workspace.h"

/* A string that does not apply is empty. */
struct ux_revision {
    uint64_t number, target; /* the second is what it undid or restored */
    int64_t time;            /* seconds since the epoch */
    const char *kind;        /* commit, undo, restore or snapshot */
    const char *person, *transaction, *agent, *approver, *message;
    const char **commands; /* of the runs whose writes it has, oldest first, ending with NULL */
    uint64_t bytes;        /* of what it displaced */
    bool has_snapshot;
    size_t count;     /* of its changes */
    const char **git; /* lines as in a commit's result, ending with NULL */
    GVariant *record, *changes;
};

/* The oldest revision that is kept, and the newest. The state before the oldest can be had too. */
int ux_history_range(struct ux_workspace *workspace, uint64_t *first, uint64_t *last);

/* What all of them displaced, and the store still has. */
int ux_history_size(struct ux_workspace *workspace, uint64_t *ret);

/* The number in a WORD such as r3, if that state can be had. */
int ux_history_parse(struct ux_workspace *workspace, const char *word, uint64_t *ret);

int ux_revision_get(struct ux_workspace *workspace, uint64_t number, struct ux_revision **ret);
struct ux_change ux_revision_change(const struct ux_revision *revision,
                                    size_t index); /* points into it */
/* All of those. Only WITH_SIZES do the files that it left have theirs. Free the array. */
GPtrArray *ux_revision_list(struct ux_workspace *workspace, const struct ux_revision *revision,
                            bool with_sizes);
GPtrArray *ux_revision_errands(const struct ux_revision *revision); /* that were to follow it */
void ux_revision_free(struct ux_revision *revision);
DEFINE_OWNED(ux_revision, ux_revision_free)

/*
 * What one revision did, and all that differs between two. HIDDEN gains the paths at which an
 * outside edit stands in place of what should be there.
 */
int ux_history_show(struct ux_workspace *workspace, uint64_t number, GPtrArray *hidden,
                    struct ux_changes **ret);
int ux_history_diff(struct ux_workspace *workspace, uint64_t from, uint64_t to, GPtrArray *hidden,
                    struct ux_changes **ret);

/* Records the workspace as it is now. Only on Btrfs. */
int ux_history_snapshot(struct ux_workspace *workspace, const char *message,
                        struct ux_commit_result *result);

struct ux_reversal {
    bool is_undo; /* of that one revision; otherwise back to the state that it left */
    uint64_t revision;
    const char *const *paths; /* to restore, ending with NULL; or NULL for all */
    bool is_forced;           /* an undo replaces later edits, as a restore does */
    GPtrArray *hidden;        /* as above; may be NULL */
};

/*
 * The paths to restore, for what SPEC matches of all that differs from REVISION. There may be none.
 * A word that matches only what is the same in both has matched all the same.
 */
int ux_history_select(struct ux_workspace *workspace, uint64_t revision, struct ux_pathspec *spec,
                      char ***ret);

/* The newest revision that is no snapshot. */
int ux_history_last_change(struct ux_workspace *workspace, uint64_t *ret);

/* In these three, if RESULT has conflicts then nothing was done, and *RET is not set. */
int ux_history_reverse(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       const struct ux_commit_options *options, struct ux_commit_result *result);
int ux_history_preview(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       struct ux_commit_result *result, struct ux_changes **ret);

/* Makes it an open transaction, to be checked and committed like any other. Gives its name. */
int ux_history_stage(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                     struct ux_commit_result *result, char **ret);

/* Serves REVISION read-only. Of the GIVEN options, only those for a mount count. */
int ux_history_mount(struct ux_workspace *workspace, uint64_t revision,
                     const struct ux_server_options *given, GPtrArray *hidden,
                     struct ux_server **ret);
