/*
 * Work that goes on in a detached process after the command has ended.
 *
 * A process with threads cannot safely fork() and then allocate, since another thread may have held
 * a lock at that moment. So the program starts itself again with posix_spawn(), under the task's
 * name, and recognizes that name at the start of main().
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    BACKGROUND_FD = 3 /* where the task finds the one descriptor that it inherits */
};

/* A task is a static variable, of which only the first two fields are initialized. */
struct background_task {
    const char *name;             /* the process's argv[0], and its name in ps(1) */
    int (*run)(char **arguments); /* ARGUMENTS has at least one element, and ends with NULL */
    bool is_enabled;
    _Atomic pid_t
        launcher; /* the last child, which forks and exits, and is reaped at the next start */
};

/*
 * Call at the start of main(), before there is any thread. If ARGV shows that this process was
 * started for TASK, runs the task and exits. Otherwise enables background_start() for TASK.
 */
void background_enable(struct background_task *task, char **argv);

/*
 * Starts TASK in a new session, in /, with no descriptor but /dev/null and a copy of FD. ARGUMENTS
 * ends with NULL. Fails with -ENOSYS if TASK is not enabled. The error is not described.
 */
int background_start(struct background_task *task, int fd, char *const *arguments);
