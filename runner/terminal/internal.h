/* The two parts of a terminal that run beside the loop: its restorer and its output. */
#pragma once

#include <termios.h>

#include "terminal/terminal.h"
#include "ux/error.h"
#include "ux/scope.h"

/* Starts out zeroed. */
struct restorer {
    pid_t pid;
    int socket;
};

/* Tells the restorer which modes to restore, and starts it if need be. */
void restorer_update(struct restorer *restorer, int terminal, const struct termios *before,
                     const struct termios *raw);
void restorer_stop(struct restorer *restorer);

/* Any thread may use this. All but the first function wait while the user's terminal is full. */
struct output;

/* Starts copying from MASTER to TERMINAL, and borrows both. The error is not described. */
int terminal_output_open(int master, int terminal, struct output **ret);

/* Shows what the job has written so far, unless the output is paused. */
void terminal_output_flush(struct output *output);

/*
 * Shows TEXT plainly, whatever modes the job left on, and then no more of the job's output. If the
 * job HAS_SCREEN, the text gets a screen of its own, and the job's comes back when the output
 * resumes.
 */
void terminal_output_pause(struct output *output, const char *text, bool has_screen);
void terminal_output_resume(struct output *output);

/* Shows the rest, and turns off the modes that the job left on. It must not be paused. */
void terminal_output_close(struct output *output);
