/* What the runner does with a follow-up, besides what ux/followup.h has. Errors are described. */
#pragma once

#include "privilege/broker.h"
#include "ux/followup.h"

struct ux_followup {
    struct ux_workspace *workspace;
    const struct ux_verification *verification;
    struct broker broker; /* a job's requests use it too, so that one password does for all */
    struct ux_duty *duty;
    GPtrArray *ordered; /* the errands for the verification's reversal and units */
    GPtrArray *stopped; /* those that would start what was stopped ahead of the last reversal */
    char *transaction, *agent;
    bool skips_restarts; /* polkit no longer allows them, or nothing calls for them */
    char *variables;     /* for the verification, should another process have to finish it */
    bool is_late;        /* this is that other process */
    char *doubt;         /* why a late one has let a revision stand though it failed, or NULL */
};

/* Has polkit allow each restart in ERRANDS, and records that. */
int followup_authorize(struct ux_followup *followup, GPtrArray *errands);

struct ux_trail *followup_open_trail(const struct ux_followup *followup);
void followup_announce(const struct ux_followup *followup, enum ux_verify_step step,
                       const struct ux_errand *errand);

/*
 * reversal.c: has polkit asked about ERRANDS, which follow an undo or a restore, in the name of the
 * agent that last had one of those units restarted. What lets an agent restart a service thus lets
 * its user take that back.
 */
int followup_adopt_agent(struct ux_followup *followup, GPtrArray *errands);

/* Says whose errands are to come. */
void followup_name(struct ux_followup *followup, const char *transaction, const char *agent);
