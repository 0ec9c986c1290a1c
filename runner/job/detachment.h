/*
 * The standard streams of a job that outlives its terminal. The job writes to a file in the store.
 * So does its supervisor, but only once the job has started: until then the user is waiting for
 * errors.
 */
#pragma once

#include "ux/server.h"

struct detachment {
    int output, errors; /* that file and the user's standard error, or -1 */
    char *path;
};

/* Before init is forked: points all three streams away from the user. Errors are described. */
int detachment_begin(struct ux_server *server, struct detachment *ret);

/* After the fork: standard error is the user's again. */
void detachment_pause(const struct detachment *detachment);

/* Once the job has started: it no longer is. */
void detachment_finish(struct detachment *detachment);

void detachment_clear(struct detachment *detachment);
