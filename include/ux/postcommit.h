/*
 * What follows a commit, on the host: its restarts, then its verification, and if either fails, the
 * undo. docs/privilege.md has the rules. Errors are described.
 */
#pragma once

#include "ux/history.h"

enum ux_verify_step {
    UX_STOPPING, /* ahead of an undo or a restore */
    UX_RESTARTING,
    UX_VALIDATING,
    UX_ROLLING_BACK,
    UX_RESTARTING_AGAIN,
    UX_REVALIDATING, /* so that a service which it reloads takes up the old files again */
};

/* Any pointer may be NULL. */
struct ux_verification {
    const char *command;
    int output;       /* for both of its streams */
    GPtrArray *units; /* to restart, besides those that the transaction has queued */
    bool skips_queue; /* and not those, nor the reversal's */
    bool is_final;    /* the commit takes back a failed one, and so is never undone itself */
    const struct ux_reversal *reversal; /* if the commit is an undo or a restore */
    /* ERRAND is NULL but for a restart. */
    void (*progress)(void *context, enum ux_verify_step step, const struct ux_host_action *action);
    void *context;
};

/* Starts out zeroed. The rest is set only if STATUS is not 0. */
struct ux_verified {
    int status, status_after; /* the command's, or 1 for a restart */
    uint64_t undone_by;
    uint64_t replaced; /* later edits that the undo has displaced, and keeps */
    char unit[256];    /* the one that did not come up, or empty */
    char why[512];
};

struct ux_postcommit;

/* Borrows both. */
struct ux_postcommit *ux_postcommit_new(struct ux_workspace *workspace,
                                        const struct ux_verification *verification);
void ux_postcommit_free(struct ux_postcommit *postcommit);
DEFINE_OWNED(ux_postcommit, ux_postcommit_free)

/*
 * Before the commit of TRANSACTION, which may be NULL. Has polkit allow each restart, perhaps by
 * asking the user, and ux_is_refusal() knows the error if it does not. A commit that IS_PARTIAL
 * leaves the transaction's own restarts for later.
 */
int ux_postcommit_prepare(struct ux_postcommit *postcommit, const char *transaction,
                          bool is_partial);

/* What the commit is to record, once this has been prepared. */
const struct ux_postcommit_plan *ux_postcommit_get_plan(const struct ux_postcommit *postcommit);

/*
 * As ux_history_reverse(), once this has been prepared. As root it first stops the units
 * that are to stay stopped, and those of its errands that hold a file. If it fails, they run again.
 */
int ux_postcommit_reverse(struct ux_postcommit *postcommit, const struct ux_reversal *reversal,
                          const struct ux_commit_options *options, struct ux_commit_result *result);

/* What is to follow REVERSAL, for the services that the revisions which it takes back acted on. */
int ux_reversal_host_actions(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                             GPtrArray **ret);

/* Whether its PREVIEW has conflicts, but only over files that such a service will let go of. */
bool ux_reversal_stops_openers(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                               const struct ux_commit_result *preview);

/*
 * After that commit. REVISION is 0 if nothing changed. -EINTR if SIGTERM or SIGHUP cut the
 * verification short: the signal is still pending, and a later ux_postcommit_catch_up() goes on.
 */
int ux_postcommit_run(struct ux_postcommit *postcommit, uint64_t revision,
                      struct ux_verified *result);

/*
 * Carries out the restarts and verifications that were cut short, and undoes installs that no
 * transaction wants. What the user should know goes to ux_notify(). Leaves ux_error() as it was.
 */
void ux_postcommit_catch_up(struct ux_workspace *workspace);
