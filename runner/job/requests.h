/* A job's requests for host actions, one at a time. All but the waiting is on the main thread. */
#pragma once

#include "job/questions.h"

struct requests;

struct requests *requests_new(struct job *job, struct questions *questions,
                              struct terminal *terminal);
void requests_listen(struct requests *requests, int listener); /* takes it */

/* Cancels what is in progress. */
void requests_free(struct requests *requests);

void requests_watch(const struct requests *requests, struct pollfd *fd);
void requests_serve(struct requests *requests, const struct pollfd *fd);

/* For watch_collect(), with the requests for its CONTEXT: queues what a package's script asks of
 * systemctl. */
void requests_overhear(void *context, const struct ux_event *event);
