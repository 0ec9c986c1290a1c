/*
 * The user's terminal, joined to the job's own. The job never has the user's terminal open.
 *
 * While the two are engaged, the user's terminal is raw and every key goes to the job, Ctrl-C
 * included. A job that has the terminal to itself is engaged from the start. In a pipeline a pager
 * may want the keys, so there the job is engaged only once it reads, or once a line is typed that
 * no other program has asked for.
 *
 * A terminal belongs to the loop's thread. The functions accept NULL for no terminal, except those
 * that need an open question.
 */
#pragma once

#include "ux/loop.h"

struct terminal;

/* NULL if no standard stream is a terminal. STREAMS gets which of them are this terminal. */
struct terminal *terminal_open(struct ux_loop *loop, bool streams[3]);

/* Takes MASTER, the job's terminal, and starts to show its output. Errors are described. */
int terminal_attach(struct terminal *terminal, int master);

/* A new descriptor for the job's own terminal, or -1. */
int terminal_copy_inner(const struct terminal *terminal);

/* Notes that the job was stopped for using its terminal, and so wants the keys. */
void terminal_note_wanted(struct terminal *terminal);

/* Engages if the job wants the keys and uxrun is in the foreground. True if it is engaged. */
bool terminal_update(struct terminal *terminal);
bool terminal_is_engaged(const struct terminal *terminal);

/* Whether the job draws a screen of its own, as an editor or an agent does, on which no line fits.
 */
bool terminal_has_screen(const struct terminal *terminal);

/*
 * Tells the loop what the terminal is waiting for now. Call it before each wait of the loop. Unless
 * it TAKES_KEYS, what is typed stays in the user's terminal.
 */
void terminal_watch(struct terminal *terminal, bool takes_keys);

/* Shows all that the job has written. This may block, so it is for the worker. */
void terminal_flush(const struct terminal *terminal);

/* Restores the user's modes, until the next terminal_update(). */
void terminal_release(struct terminal *terminal);

/* Gives the job's terminal the size of the user's. */
void terminal_resize(struct terminal *terminal);

/*
 * Has the worker show PROMPT. Until the question ends, the job's output is paused and the job gets
 * no key. A job that has a screen gets it back whole. False if there is no terminal, or uxrun may
 * not use it now.
 */
bool terminal_begin_question(struct terminal *terminal, const char *prompt);

/* Begins a question that another program will ask and read the answer to. */
bool terminal_lend(struct terminal *terminal);

/* The line that was typed in answer, for g_free(); or NULL if there is none yet. */
char *terminal_take_answer(struct terminal *terminal);
void terminal_end_question(struct terminal *terminal);

/*
 * Shows the rest of the output, restores the modes, and returns any typed lines that the job left
 * unread, for g_free(). The job must be gone, and the loop must not be running.
 */
char *terminal_close(struct terminal *terminal);
