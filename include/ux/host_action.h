/*
 * An errand is something that is done on the host for a transaction: a package that was installed
 * for it, or a unit to restart after its commit. This is how a store keeps track of them, so that
 * no crash loses one. ux/followup.h carries them out. Errors are described.
 *
 * A transaction's errands become a duty at its commit point, with its verification, and stay so
 * until that is ended. An install that neither a transaction nor a duty has is an orphan, and is to
 * be undone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "ux/scope.h"

struct ux_workspace;

struct ux_host_action {
    const char *verb; /* install, or one that systemd/unit.h knows */
    const char *target;
    const char *ticket; /* by which uxd knows an install; empty for the rest */
    bool is_scripted;   /* a package's script asked for it, whatever state the unit is in */
};

/* A list owns its strings. */
GPtrArray *ux_host_actions_new(void);
const struct ux_host_action *ux_host_actions_add(GPtrArray *host_actions,
                                                 const struct ux_host_action *action);
bool ux_host_actions_have(GPtrArray *host_actions, const struct ux_host_action *action);

static inline bool ux_host_action_is_install(const struct ux_host_action *action)
{
    return *action->ticket != '\0';
}

/* What a commit is to record as its duty. Zeroed, it records none. */
struct ux_postcommit_plan {
    uint64_t task;
    GPtrArray *host_actions; /* besides the transaction's own; may be NULL */
    const char *verify;      /* the command that is to pass afterwards, or NULL */
    const char *variables;   /* for that: each NAME=VALUE or NAME, shell-quoted. Or NULL */
    bool skips_queue;        /* the transaction's restarts are dropped */
    bool is_final; /* it takes back a revision that failed, and so is never undone itself */
};

struct ux_postcommit_task {
    uint64_t id, revision; /* the second is 0 if nothing changed */
    int claim;
    char *transaction, *agent;
    GPtrArray *host_actions;
    char *verify, *variables; /* as its order had them, or NULL */
    bool is_final;
    bool is_recorded; /* the catalog has it */
};
void ux_postcommit_task_free(struct ux_postcommit_task *task);
DEFINE_OWNED(ux_postcommit_task, ux_postcommit_task_free)

/* A new id, which is this process's until the duty is freed. It has no errands until it is read. */
int ux_postcommit_task_claim(struct ux_workspace *workspace, struct ux_postcommit_task **ret);
int ux_postcommit_task_read(struct ux_workspace *workspace, struct ux_postcommit_task *task);

/* Records ERRANDS as a duty that follows no commit. */
int ux_postcommit_task_record(struct ux_workspace *workspace, struct ux_postcommit_task *task,
                              GPtrArray *host_actions);

/* Claims, and reads, those whose process has died. */
int ux_postcommit_task_find_abandoned(struct ux_workspace *workspace, GPtrArray **ret);

/* If its revision STANDS, then so do its installs. */
int ux_postcommit_task_end(struct ux_workspace *workspace, const struct ux_postcommit_task *task,
                           bool stands);

struct ux_orphan {
    char *transaction, *agent, *package, *ticket;
};

/* Newest first. The installs of a transaction that is refused count too. */
int ux_orphans_find(struct ux_workspace *workspace, GPtrArray **ret);
int ux_orphan_forget(struct ux_workspace *workspace, const struct ux_orphan *orphan);
