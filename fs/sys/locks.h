/* Waiting for another process, unless it has been stopped, as by Ctrl-Z. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool locks_process_is_stopped(pid_t process);

/* Describes that the stopped PROCESS has WHAT, with the remedy. Returns -EDEADLK. */
int locks_refuse_stopped(pid_t process, const char *what);

/* flock(2), but -EDEADLK once a holder has been stopped for a second or two. Not described. */
int file_lock_patiently(int fd, int operation);
pid_t file_lock_stopped_holder(int fd); /* or 0 */
