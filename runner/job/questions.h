/*
 * Asking the user's permission for what a running job wants to do. A question goes to the terminal,
 * if there is one, and `uxfs approve` or `reject` can answer it from anywhere. No answer in time
 * means no. Questions belong to the loop's thread.
 */
#pragma once

#include "job/supervise.h"
#include "terminal/terminal.h"

struct questions;

/* SOCKET is the relay's: see net_questions(). TERMINAL may be NULL. Both are borrowed. */
struct questions *questions_new(struct job *job, int socket, struct terminal *terminal);
void questions_free(struct questions *questions);

/* Takes a typed answer, shows the next question, and refuses those whose time is up. Call it before
 * each wait of the loop. */
void questions_update(struct questions *questions);

/* Adds a question about ACTION. TAKE gets the answer, unless the job ends first. */
typedef void question_taker(void *context, bool yes, bool was_answered);
void questions_ask(struct questions *questions, const struct ux_host_action *action,
                   question_taker *take, void *context);
