/*
 * A host action is something that is done on the host for a transaction: a package that is
 * installed for it, or a unit to restart after its commit. The store records host actions, so that
 * no crash loses one, and ux/postcommit.h carries them out. Errors are described.
 *
 * At the commit point, a transaction's host actions and its --verify command become a post-commit
 * task, which stays in the catalog until it is ended. An install that belongs to neither a
 * transaction nor a task is an orphan, and is to be undone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "ux/scope.h"

struct ux_workspace;

struct ux_host_action {
    const char *verb; /* "install", or a verb that systemd/unit.h knows */
    const char *target;
    const char *ticket; /* uxd's id for an install; empty for other actions */
    bool is_scripted;   /* a package's script asked for it, whatever state the unit is in */
};

/* An empty list of struct ux_host_action. The list owns its elements and their strings. */
GPtrArray *ux_host_actions_new(void);

/* Appends a copy of ACTION, and returns the copy. */
const struct ux_host_action *ux_host_actions_add(GPtrArray *host_actions,
                                                 const struct ux_host_action *action);

/* Whether the list's last action on ACTION's target makes ACTION redundant. */
bool ux_host_actions_have(GPtrArray *host_actions, const struct ux_host_action *action);

static inline bool ux_host_action_is_install(const struct ux_host_action *action)
{
    return *action->ticket != '\0';
}

/* The post-commit task that a commit is to record. A zeroed plan records none. */
struct ux_postcommit_plan {
    /* The id from ux_postcommit_task_claim(). */
    uint64_t task;
    GPtrArray *host_actions; /* besides the transaction's own; may be NULL */
    const char *verify;      /* the command that is to pass afterwards, or NULL */
    /* VERIFY's environment: each NAME=VALUE or NAME, shell-quoted. May be NULL. */
    const char *variables;
    bool skips_queue; /* the transaction's restarts are dropped */
    /* This commit undoes a revision that failed, so it must not be undone in turn. */
    bool is_final;
};

struct ux_postcommit_task {
    uint64_t id, revision; /* the revision is 0 if the commit changed nothing */
    /* The descriptor whose lock tells other processes that this task is not abandoned. */
    int claim;
    char *transaction, *agent;
    GPtrArray *host_actions;
    char *verify, *variables; /* as in the plan, or NULL */
    bool is_final;
    bool is_recorded; /* the task is in the catalog */
};
void ux_postcommit_task_free(struct ux_postcommit_task *task);
DEFINE_OWNED(ux_postcommit_task, ux_postcommit_task_free)

/* Makes an empty task with a new id, which this process claims until it frees the task. */
int ux_postcommit_task_claim(struct ux_workspace *workspace, struct ux_postcommit_task **ret);

/* Fills in TASK with what a commit recorded under its id, if the commit recorded anything. */
int ux_postcommit_task_read(struct ux_workspace *workspace, struct ux_postcommit_task *task);

/* Records HOST_ACTIONS as a task that follows no commit. */
int ux_postcommit_task_record(struct ux_workspace *workspace, struct ux_postcommit_task *task,
                              GPtrArray *host_actions);

/* Claims and reads the tasks whose process has died. */
int ux_postcommit_task_find_abandoned(struct ux_workspace *workspace, GPtrArray **ret);

/*
 * Removes TASK from the catalog. If its revision STANDS, its installs become permanent. Otherwise
 * they become orphans.
 */
int ux_postcommit_task_end(struct ux_workspace *workspace, const struct ux_postcommit_task *task,
                           bool stands);

struct ux_orphan {
    char *transaction, *agent, *package, *ticket;
};

/* Lists the orphans, newest first. The installs of a refused transaction count as orphans too. */
int ux_orphans_find(struct ux_workspace *workspace, GPtrArray **ret);

/* Removes the record of an orphan, once its install has been undone. */
int ux_orphan_forget(struct ux_workspace *workspace, const struct ux_orphan *orphan);
