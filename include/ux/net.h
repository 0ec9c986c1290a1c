/* What a job may reach, and what it tried to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "ux/event.h"

/* Lists end with NULL, and may be NULL. */
struct ux_net_options {
    char *const *allowed;   /* NAME, *.NAME, ADDRESS or ADDRESS/BITS, each with an optional :PORT */
    char *const *published; /* PORT, or HOST-PORT:JOB-PORT */
    bool ssh_agent;
};

/*
 * One use of the network by a job. A string that does not apply is NULL. `name`, `method` and
 * `path` are the job's own bytes, so escape them before printing.
 */
struct ux_net_event {
    int64_t time; /* microseconds since the epoch */
    enum ux_event_kind kind;
    char *name, *address;
    unsigned port;
    char *refusal;           /* why it was refused */
    char *failure;           /* why it did not work, though it was allowed */
    uint64_t sent, received; /* by the job */
    char *method, *path;     /* of a plain HTTP request, or of a connection's first request */
    bool is_noted;           /* the audit log has the event already, without its byte counts */
};
