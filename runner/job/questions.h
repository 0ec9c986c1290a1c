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

/* Adds a question about ACTION. TAKE gets the answer, unless the job ends first. BY is NULL if no
 * one answered. */
typedef void question_taker(void *context, bool yes, const char *by);
void questions_ask(struct questions *questions, const struct ux_host_action *action,
                   question_taker *take, void *context);

/* Takes an answer that another command has brought, and gives the question. Errors are described.
 */
int questions_answer(struct questions *questions, const struct ux_answer *answer, char **answered);

/* Says yes to the connections that the rule for DESTINATION covers, since BY has just allowed that.
 */
void questions_allow(struct questions *questions, const char *destination, const char *by);

/* Those that are waiting, as objects with an `action`, a `target` and the `seconds` that are left.
 */
json_t *questions_list(const struct questions *questions);
