/* What the runner does with a follow-up, besides what ux/followup.h has. Errors are described. */
#pragma once

#include "hostaction/broker.h"
#include "ux/postcommit.h"

struct ux_postcommit {
    struct ux_workspace *workspace;
    const struct ux_verification *verification;
    struct broker broker; /* a job's requests use it too, so that one password does for all */
    struct ux_postcommit_plan plan; /* for the next commit to record */
    struct ux_postcommit_task *task;
    GPtrArray *restarts; /* the errands for the verification's reversal and units */
    GPtrArray *stopped;  /* those that would start what was stopped ahead of the last reversal */
    char *transaction, *agent;
    bool skips_restarts;  /* polkit no longer allows them, or nothing calls for them */
    char *variables;      /* for the verification, should another process have to finish it */
    bool is_resumed;      /* this is that other process */
    char *why_not_undone; /* why a late one has let a revision stand though it failed, or NULL */
};

/* Has polkit allow each restart in ERRANDS, and records that. */
int postcommit_authorize(struct ux_postcommit *postcommit, GPtrArray *host_actions);

struct ux_audit_writer *postcommit_open_audit(const struct ux_postcommit *postcommit);
void postcommit_announce(const struct ux_postcommit *postcommit, enum ux_verify_step step,
                         const struct ux_host_action *action);

/*
 * reversal.c: has polkit asked about ERRANDS, which follow an undo or a restore, in the name of the
 * agent that last had one of those units restarted. What lets an agent restart a service thus lets
 * its user take that back.
 */
int postcommit_adopt_agent(struct ux_postcommit *postcommit, GPtrArray *host_actions);

/* Says whose errands are to come. */
void postcommit_name(struct ux_postcommit *postcommit, const char *transaction, const char *agent);
