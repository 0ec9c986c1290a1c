/* Answering a job's requests for host actions, one at a time. All that the job sends is hostile. */
#pragma once

#include "job/questions.h"

struct requests;

/* Takes LISTENER, and answers while the server's loop runs. TERMINAL may be NULL. Errors are
 * described. */
int requests_new(struct job *job, struct questions *questions, struct terminal *terminal,
                 int listener, struct requests **ret);

/* Cancels the request in progress. The loop must not be running. */
void requests_free(struct requests *requests);

/* Queues what a package's script asks of systemctl. It is for watch_collect() on the worker, with
 * the requests as its CONTEXT. */
void requests_overhear(void *context, const struct ux_event *event);
