/*
 * What a running job needs the user's leave for. A question goes to the terminal, if there is one,
 * and `uxfs approve` or `reject` can answer it from anywhere. No answer in time is no.
 */
#pragma once

#include "job/supervise.h"
#include "terminal/terminal.h"

struct questions;

/* SOCKET is the relay's: see net_questions(). TERMINAL may be NULL. Both are borrowed. */
struct questions *questions_new(struct job *job, int socket, struct terminal *terminal);
void questions_free(struct questions *questions);

/* Fills in what to wait for, and returns for how many milliseconds at most, or -1. */
int questions_watch(const struct questions *questions, struct pollfd *fd);
void questions_serve(struct questions *questions, const struct pollfd *fd);

/* Adds a question about ERRAND, which must last until TAKE is given the answer. */
typedef void question_taker(void *context, bool yes, bool was_answered);
void questions_ask(struct questions *questions, const struct ux_host_action *action,
                   question_taker *take, void *context);
