/*
 * The user's terminal, joined to the job's own. The job never holds the user's.
 *
 * While the two are engaged, the user's is raw and every key goes to the job, Ctrl-C included. That
 * is from the start if the job has the terminal to itself. In a pipeline, a pager may want the
 * keys, so there it is once the job reads, or a line is typed that no one else has asked for.
 */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>

struct terminal;

enum {
    TERMINAL_FDS = 2
};

/* NULL if none of the standard streams is a terminal. STREAMS gets which of them are this one. */
struct terminal *terminal_open(bool streams[3]);

/* The rest do nothing for a NULL terminal. This one takes MASTER, and describes its errors. */
int terminal_attach(struct terminal *terminal, int master);

/* A new descriptor for the job's own terminal, or -1. */
int terminal_copy_inner(const struct terminal *terminal);

/* The job has been stopped for wanting its terminal. */
void terminal_note_wanted(struct terminal *terminal);

/* Engages if that is due and this process is in the foreground. Returns whether it is engaged. */
bool terminal_update(struct terminal *terminal);
bool terminal_is_engaged(const struct terminal *terminal);

/* Shows all that the job has written, and gives the terminal back until the next update. */
void terminal_release(struct terminal *terminal);
void terminal_resize(struct terminal *terminal);

/* Fills in what to wait for. Returns for how many milliseconds at most, or -1. */
int terminal_watch(const struct terminal *terminal, struct pollfd fds[TERMINAL_FDS]);
void terminal_serve(struct terminal *terminal, const struct pollfd fds[TERMINAL_FDS]);

/*
 * Shows PROMPT, and until the question ends, holds back the job's output and gives it no key. False
 * if there is no terminal, or it is not this process's to use now.
 */
bool terminal_begin_question(struct terminal *terminal, const char *prompt);
bool terminal_lend(struct terminal *terminal);         /* the same, for another program to ask on */
char *terminal_take_answer(struct terminal *terminal); /* a line, once terminal_serve() has one */
void terminal_end_question(struct terminal *terminal);

/* Once the job is gone: shows the rest, restores all, and returns any lines that it left unread. */
char *terminal_close(struct terminal *terminal);
