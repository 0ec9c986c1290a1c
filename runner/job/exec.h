/* What the two callers of a further command share. Errors are described. */
#pragma once

#include "sandbox/sandbox.h"
#include "ux/job.h"

enum {
    EXEC_OVERDUE =
        2 * G_USEC_PER_SEC, /* the job can stop a monitor, and so keep it from its limit */
};

struct exec_request {
    const struct ux_exec_options *options;
    int streams[3];
    bool on_terminal[3];
    json_int_t refusals; /* is set to how many the job has had before the command */
};

/* Has the supervisor start the command, and returns the link to its monitor. */
int exec_start(int connection, struct exec_request *request);
