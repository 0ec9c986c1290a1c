/* The state behind ux/postcommit.h, and the functions that share it. Errors are described. */
#pragma once

#include "hostaction/broker.h"
#include "ux/postcommit.h"

struct ux_postcommit {
    struct ux_workspace *workspace;
    const struct ux_verification *verification;
    struct broker broker; /* shared with a job's requests, so that one password covers both */
    struct ux_postcommit_plan plan; /* for the next commit to record */
    struct ux_postcommit_task *task;
    GPtrArray *restarts; /* the actions for the verification's reversal and units */
    GPtrArray *stopped;  /* the actions that start the units stopped for the last reversal */
    char *transaction, *agent;
    bool skips_restarts;  /* polkit no longer allows the restarts, or nothing calls for them */
    char *variables;      /* the verification's environment, in case another process resumes */
    bool is_resumed;      /* this process is finishing what an earlier one left */
    char *why_not_undone; /* why a resumed task left a failed revision in place, or NULL */
};

/* Has polkit authorize each restart in HOST_ACTIONS, and records the answers in the audit log. */
int postcommit_authorize(struct ux_postcommit *postcommit, GPtrArray *host_actions);

/* record.c: opens an audit writer for the transaction and its agent. */
struct ux_audit *postcommit_open_audit(const struct ux_postcommit *postcommit);

/* record.c: calls the verification's `progress`, if it has one. */
void postcommit_announce(const struct ux_postcommit *postcommit, enum ux_verify_step step,
                         const struct ux_host_action *action);

/*
 * reversal.c: HOST_ACTIONS follow an undo or a restore, which has no agent. This takes the name of
 * the agent that last had one of those units restarted, for asking polkit. A rule that lets an
 * agent restart a service thus also lets its user undo that agent's commit.
 */
int postcommit_adopt_agent(struct ux_postcommit *postcommit, GPtrArray *host_actions);

/* Sets the transaction and the agent for the audit log and polkit. Either may be NULL. */
void postcommit_set_transaction(struct ux_postcommit *postcommit, const char *transaction,
                                const char *agent);
