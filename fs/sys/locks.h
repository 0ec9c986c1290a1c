/* Waiting for another process, but not for one that has been stopped, as by Ctrl-Z. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool locks_process_is_stopped(pid_t process);

/* Describes the error that the stopped PROCESS has WHAT, with a remedy. Returns -EDEADLK. */
int locks_refuse_stopped(pid_t process, const char *what);

/*
 * As a blocking flock(2), but fails with -EDEADLK once a holder of the lock has been stopped for a
 * second or two. The error is not described.
 */
int file_lock_patiently(int fd, int operation);

/* A stopped process that holds a flock(2) on FD's file, or 0. */
pid_t file_lock_stopped_holder(int fd);
