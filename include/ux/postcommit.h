/*
 * What follows a commit on the host: its restarts, then its verification, and an undo if either
 * fails. Call ux_postcommit_prepare() before the commit, give the commit the plan, and call
 * ux_postcommit_run() afterwards. docs/privilege.md has the rules. Errors are described.
 */
#pragma once

#include "ux/history.h"

enum ux_verify_step {
    UX_STOPPING, /* ahead of an undo or a restore */
    UX_RESTARTING,
    UX_VALIDATING,
    UX_ROLLING_BACK,
    UX_RESTARTING_AGAIN,
    UX_REVALIDATING, /* so that a service which the command reloads reads the old files again */
};

/* What is to follow a commit. Any pointer may be NULL. */
struct ux_verification {
    const char *command;
    int output;       /* the descriptor for the command's output and errors */
    GPtrArray *units; /* to restart, besides those that the transaction has queued */
    bool skips_queue; /* skip the queued restarts, and those for the reversal */
    bool is_final;    /* the commit undoes a failed commit, and is never undone itself */
    const struct ux_reversal *reversal; /* if the commit is an undo or a restore */
    /* Called before each step. ACTION is NULL unless the step acts on a unit. */
    void (*progress)(void *context, enum ux_verify_step step, const struct ux_host_action *action);
    void *context;
};

/* The outcome. The caller zeroes it, and the other fields are set only if `status` is not 0. */
struct ux_verified {
    /*
     * The command's exit status, or 1 for a failed restart: on the new files, and after the undo.
     */
    int status, status_after;
    uint64_t undone_by;
    uint64_t replaced; /* how many later edits the undo displaced; history has them */
    char unit[256];    /* the unit that did not come up, or empty */
    char why[512];
};

struct ux_postcommit;

/* Borrows WORKSPACE and VERIFICATION. */
struct ux_postcommit *ux_postcommit_new(struct ux_workspace *workspace,
                                        const struct ux_verification *verification);
void ux_postcommit_free(struct ux_postcommit *postcommit);
DEFINE_OWNED(ux_postcommit, ux_postcommit_free)

/*
 * Call this before the commit of TRANSACTION, which may be NULL. It has polkit authorize each
 * restart, perhaps by asking the user. If polkit does not, ux_is_refusal() is true of the error. A
 * commit that IS_PARTIAL leaves the transaction's queued restarts for a later commit.
 */
int ux_postcommit_prepare(struct ux_postcommit *postcommit, const char *transaction,
                          bool is_partial);

/* What the commit is to record. Valid after ux_postcommit_prepare(), and borrowed. */
const struct ux_postcommit_plan *ux_postcommit_get_plan(const struct ux_postcommit *postcommit);

/*
 * As ux_history_reverse(), after ux_postcommit_prepare(). As root, it first stops the units that
 * are to stay stopped, and those units of the plan that have an affected file open. If the reversal
 * fails, the units are started again.
 */
int ux_postcommit_reverse(struct ux_postcommit *postcommit, const struct ux_reversal *reversal,
                          const struct ux_commit_options *options, struct ux_commit_result *result);

/*
 * Lists the host actions that are to follow REVERSAL: one for each service that the reversed
 * revisions acted on.
 */
int ux_reversal_host_actions(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                             GPtrArray **ret);

/*
 * Whether the PREVIEW of REVERSAL has conflicts, all of them over files that are open in services
 * which ux_postcommit_reverse() would stop.
 */
bool ux_reversal_stops_openers(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                               const struct ux_commit_result *preview);

/*
 * Call this after the commit. REVISION is 0 if nothing changed. A failed restart or verification is
 * reported in RESULT, and is no error. Returns -EINTR if SIGTERM or SIGHUP interrupted the
 * verification: the signal is still pending, and a later ux_postcommit_catch_up() continues.
 */
int ux_postcommit_run(struct ux_postcommit *postcommit, uint64_t revision,
                      struct ux_verified *result);

/*
 * Carries out the restarts and verifications that were interrupted, and undoes the installs that no
 * transaction needs any more. It reports through ux_notify(), and leaves ux_error() unchanged.
 */
void ux_postcommit_catch_up(struct ux_workspace *workspace);
