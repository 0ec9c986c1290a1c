/* Private to runner/terminal. */
#pragma once

#include <termios.h>

#include "terminal/terminal.h"
#include "ux/error.h"
#include "ux/scope.h"

/* guard.c: a process that restores the terminal if this one is killed. Starts out zeroed. */
struct guard {
    pid_t pid;
    int socket;
};

void guard_tell(struct guard *guard, int terminal, const struct termios *before,
                const struct termios *raw);
void guard_dismiss(struct guard *guard);

/* screen.c: the thread that shows what the job writes. */
struct screen;

int screen_open(int master, int terminal, struct screen **ret); /* borrows both */
void screen_flush(struct screen *screen);
/* Shows TEXT plainly, whatever the job left on, and no more of the job's output until resumed. */
void screen_interrupt(struct screen *screen, const char *text);
void screen_resume(struct screen *screen);
void screen_close(struct screen *screen); /* turns off the modes that the job left on */
