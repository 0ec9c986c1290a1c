/*
 * A workspace's revisions, and going back to them. docs/history.md says what is stored. Errors are
 * described.
 */
#pragma once

#include "ux/server.h"
#include "ux/workspace.h"

/* In a comparison of states, this stands for the workspace as it is. */
#define UX_REVISION_NOW UINT64_MAX

/* A string that does not apply is empty. */
struct ux_revision {
    uint64_t number, target; /* `target` is the revision that it undid or restored */
    int64_t time;            /* seconds since the epoch */
    enum ux_revision_kind kind;
    const char *person, *transaction, *agent, *approver, *message;

    /* The commands of the runs that it committed, oldest first, ending with NULL. */
    const char **commands;
    const char **prompts; /* of the agent's turns that it committed, likewise */

    /* What removing the revision would free, once the older ones are gone. */
    uint64_t bytes;

    bool has_snapshot; /* its state has every file, whatever its size */
    size_t count;      /* how many changes it has */
    const char **git;  /* lines as in a commit's result, ending with NULL */
    GVariant *record, *changes;
};

/*
 * The oldest revision that is retained, and the newest. The state before the oldest is available
 * too.
 */
int ux_history_range(struct ux_workspace *workspace, uint64_t *first, uint64_t *last);

/* The sum of all revisions' `bytes`; and the size of the packs, which have the newest state too. */
int ux_history_size(struct ux_workspace *workspace, uint64_t *revisions, uint64_t *packed);

/* The number in a WORD such as r3. Fails unless that state is available. */
int ux_history_parse(struct ux_workspace *workspace, const char *word, uint64_t *ret);

int ux_revision_get(struct ux_workspace *workspace, uint64_t number, struct ux_revision **ret);

/* The change at INDEX, which is less than `count`. Its strings point into REVISION. */
struct ux_change ux_revision_change(const struct ux_revision *revision, size_t index);

/* An array of each struct ux_change, whose strings point into REVISION. Free the array. */
GPtrArray *ux_revision_list(const struct ux_revision *revision);

/* The host actions that were to follow the commit. Free the array. */
GPtrArray *ux_revision_host_actions(const struct ux_revision *revision);
void ux_revision_free(struct ux_revision *revision);
DEFINE_OWNED(ux_revision, ux_revision_free)

/*
 * The changes that one revision made. A change for which history lacks a version is left out, and
 * MISSING gains its canonical path. If MISSING is NULL, such a change is listed like any other.
 */
int ux_history_show(struct ux_workspace *workspace, uint64_t number, GPtrArray *missing,
                    struct ux_changes **ret);

/* A tree to compare: a transaction as it is or at a savepoint, or else a revision. */
struct ux_state {
    const char *transaction, *label; /* either may be NULL */
    uint64_t revision;
};

/* All that differs in the workspace between two such trees. */
int ux_history_compare(struct ux_workspace *workspace, const struct ux_state *from,
                       const struct ux_state *to, struct ux_changes **ret);

/* All that differs between two states. MISSING is as for ux_history_show(). */
int ux_history_diff(struct ux_workspace *workspace, uint64_t from, uint64_t to, GPtrArray *missing,
                    struct ux_changes **ret);

/* Describes the error that history lacks versions of PATHS. Returns -ENODATA. */
int ux_history_refuse_missing(const char *workspace, GPtrArray *paths);

struct ux_snapshot {
    const char *message;

    /* Make no revision if it would record nothing new. */
    bool if_changed;

    /* Make none unless the workspace is a Btrfs subvolume, where no file has to be read. */
    bool if_instant;

    /* Gains the paths of the files that could not be read. May be NULL. */
    GPtrArray *missed;
};

/* Records the workspace as it is now. */
int ux_history_snapshot(struct ux_workspace *workspace, const struct ux_snapshot *snapshot,
                        struct ux_commit_result *result);

/* Packs the pending revisions, or waits for the process that is doing that. */
int ux_history_pack(struct ux_workspace *workspace);

/*
 * A program calls ux_history_enable_packer() first, with its arguments. After each commit the
 * program then starts itself again under this name, to pack in the background. In that second
 * process the call does the packing, and exits.
 */
#define UX_PACKER_NAME "uxfs-pack"
void ux_history_enable_packer(int argc, char **argv);

/* An undo or a restore. Paths are canonical, and each list ends with NULL or is NULL. */
struct ux_reversal {
    /* Undo that one revision. Otherwise, restore the state that it left. */
    bool is_undo;

    uint64_t revision;
    const char *const *paths; /* only these go back */

    /* The pathspecs as the user gave them; see ux_pathspec_spell(). */
    const char *const *named;

    const char *const *ours;   /* in conflicts here, history's version wins */
    const char *const *theirs; /* in conflicts here, the workspace's version wins */
    bool is_forced;            /* an undo replaces later edits, as a restore does */
};

/* All that REVERSAL would take back if it had no paths. */
int ux_history_list_reversed(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                             struct ux_changes **ret);

/*
 * The paths that SPEC matches among those changes, which may be none. For a restore, a pathspec
 * also counts as matched if it names only files that are the same in both states.
 */
int ux_history_select(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                      struct ux_pathspec *spec, char ***ret);

/* The newest revision that is not a snapshot. */
int ux_history_last_change(struct ux_workspace *workspace, uint64_t *ret);

/* Commits REVERSAL as a new revision. If RESULT has conflicts, nothing was done. */
int ux_history_reverse(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result);

/* The changes that REVERSAL would make. If RESULT has conflicts, *RET is not set. */
int ux_history_preview(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       struct ux_commit_result *result, struct ux_changes **ret);

/*
 * Stages REVERSAL as an open transaction, to be checked and committed like any other. *RET gets its
 * name, for g_free(), unless RESULT has conflicts.
 */
int ux_history_stage(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                     struct ux_commit_result *result, char **ret);

/*
 * Serves the state of REVISION as a read-only view. Of the GIVEN options, only those for a mount
 * are used. It fails if history lacks a version that matters, unless it SKIPS_MISSING.
 */
int ux_history_mount(struct ux_workspace *workspace, uint64_t revision,
                     const struct ux_server_options *given, bool skips_missing,
                     struct ux_server **ret);
