/*
 * A workspace's revisions, and going back to them. docs/history.md has what is kept. Errors are
 * described.
 */
#pragma once

#include "ux/server.h"
#include "ux/workspace.h"

/* Stands for the workspace as it is, where a state is compared. */
#define UX_REVISION_NOW UINT64_MAX

/* A string that does not apply is empty. */
struct ux_revision {
    uint64_t number, target; /* the second is what it undid or restored */
    int64_t time;            /* seconds since the epoch */
    enum ux_revision_kind kind;
    const char *person, *transaction, *agent, *approver, *message;
    const char **commands; /* of the runs whose writes it has, oldest first, ending with NULL */
    uint64_t bytes;        /* that removing it would free, once the older ones are gone */
    bool has_snapshot;     /* its state has every file, whatever its size */
    size_t count;          /* of its changes */
    const char **git;      /* lines as in a commit's result, ending with NULL */
    GVariant *record, *changes;
};

/* The oldest revision that is kept, and the newest. The state before the oldest can be had too. */
int ux_history_range(struct ux_workspace *workspace, uint64_t *first, uint64_t *last);

/* The sum of their bytes; and the size of the packs, which have the newest state too. */
int ux_history_size(struct ux_workspace *workspace, uint64_t *kept, uint64_t *packed);

/* The number in a WORD such as r3, if that state can be had. */
int ux_history_parse(struct ux_workspace *workspace, const char *word, uint64_t *ret);

int ux_revision_get(struct ux_workspace *workspace, uint64_t number, struct ux_revision **ret);
struct ux_change ux_revision_change(const struct ux_revision *revision,
                                    size_t index);               /* points into it */
GPtrArray *ux_revision_list(const struct ux_revision *revision); /* all of those. Free the array */
GPtrArray *
ux_revision_host_actions(const struct ux_revision *revision); /* that were to follow it */
void ux_revision_free(struct ux_revision *revision);
DEFINE_OWNED(ux_revision, ux_revision_free)

/*
 * What one revision did, and all that differs between two states. A change for which history lacks
 * a version is left out, and MISSING gains its canonical path. With no MISSING, it is listed.
 */
int ux_history_show(struct ux_workspace *workspace, uint64_t number, GPtrArray *missing,
                    struct ux_changes **ret);
int ux_history_diff(struct ux_workspace *workspace, uint64_t from, uint64_t to, GPtrArray *missing,
                    struct ux_changes **ret);

/* Describes that those PATHS are missing. Returns -ENODATA. */
int ux_history_refuse_missing(const char *workspace, GPtrArray *paths);

struct ux_snapshot {
    const char *message;
    bool if_changed;   /* make no revision if it would hold nothing new */
    bool if_instant;   /* nor unless the workspace is a Btrfs subvolume, where no file is read */
    GPtrArray *missed; /* gains the paths of the files that could not be read. May be NULL */
};

/* Records the workspace as it is now. */
int ux_history_snapshot(struct ux_workspace *workspace, const struct ux_snapshot *snapshot,
                        struct ux_commit_result *result);

/* Packs what recent commits have left, or waits for the process that is doing that. */
int ux_history_pack(struct ux_workspace *workspace);

/*
 * A program calls this first with its arguments. Its commits then start it again, by the name
 * below, to pack them in the background. If that is how it was started, this does the work and
 * exits.
 */
#define UX_PACKER_NAME "uxfs-pack"
void ux_history_enable_packer(int argc, char **argv);

/* Paths are canonical, and each list ends with NULL or is NULL. */
struct ux_reversal {
    bool is_undo; /* of that one revision; otherwise back to the state that it left */
    uint64_t revision;
    const char *const *paths;  /* only these go back */
    const char *const *named;  /* the user's own words for them; see ux_pathspec_spell() */
    const char *const *ours;   /* settle conflicts here for history */
    const char *const *theirs; /* and here for the workspace */
    bool is_forced;            /* an undo replaces later edits, as a restore does */
};

/* All that REVERSAL would take back if it had no paths. */
int ux_history_list_reversed(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                             struct ux_changes **ret);

/*
 * The paths for what SPEC matches of that. There may be none. For a restore, a word that matches
 * only what is the same in both states has matched all the same.
 */
int ux_history_select(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                      struct ux_pathspec *spec, char ***ret);

/* The newest revision that is no snapshot. */
int ux_history_last_change(struct ux_workspace *workspace, uint64_t *ret);

/* In these three, if RESULT has conflicts then nothing was done, and *RET is not set. */
int ux_history_reverse(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       const struct ux_commit_options *options,
                       const struct ux_postcommit_plan *after_commit,
                       struct ux_commit_result *result);
int ux_history_preview(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                       struct ux_commit_result *result, struct ux_changes **ret);

/* Makes it an open transaction, to be checked and committed like any other. Gives its name. */
int ux_history_stage(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                     struct ux_commit_result *result, char **ret);

/* Serves REVISION read-only. Of the GIVEN options, only those for a mount count. */
int ux_history_mount(struct ux_workspace *workspace, uint64_t revision,
                     const struct ux_server_options *given, bool skips_missing,
                     struct ux_server **ret);
