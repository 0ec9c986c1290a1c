/*
 * Finding the processes that may be changing a file: those that have it open for writing, have it
 * mapped from such a descriptor, or have it locked. A process that only reads a file, runs it or
 * maps it privately does not count.
 */
#pragma once

#include "ux/scope.h"

/* A cache of the open files of all processes. /proc is read at most once, and only if needed. */
struct openers;

struct openers *openers_new(void);
void openers_free(struct openers *openers);
DEFINE_OWNED(openers, openers_free)

/*
 * Describes another process that may be changing the regular file FD, in words such as "open for
 * writing in sqlite3 (process 12)". Returns NULL if there is none; free the result with g_free().
 * FD is open for reading, or with O_PATH. If both the file and the process belong to other users,
 * and the process takes no lock, only root can detect it.
 */
char *openers_describe(struct openers *openers, int fd);

/* Whether any process has FD's file open for writing. Only the file's owner and root may ask. */
int openers_test_writer(int fd);
