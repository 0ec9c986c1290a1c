/*
 * Which processes hold a file: have it open for writing, have it mapped from such a descriptor, or
 * have it locked. One that only reads a file, runs it or maps it privately does not hold it.
 */
#pragma once

#include "ux/scope.h"

/* What /proc says of all processes. It is read once, and only if a file calls for it. */
struct openers;

struct openers *openers_new(void);
void openers_free(struct openers *openers);
DEFINE_OWNED(openers, openers_free)

/*
 * FD is a regular file, open to read or with O_PATH. Returns words such as "open for writing in
 * sqlite3 (process 12)", for g_free(), or NULL if no other process holds it. A process of another
 * user's that writes without a lock to a file of another user's is seen only by root.
 */
char *openers_describe(struct openers *openers, int fd);

/* Whether anyone has FD's file open for writing. Fails unless the caller owns it or is root. */
int openers_test_writer(int fd);
