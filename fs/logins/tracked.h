/* Recognizes the logins that a job could get from git anyway. */
#pragma once

#include "source/base.h"

/*
 * Whether TEXT, the contents of the base's file at PATH, is in the index of a work tree that
 * overlaps the workspace. Blanking such a file would hide nothing, and git would report the blanks
 * as a change by the job.
 */
bool logins_are_tracked(struct base *base, const char *path, GBytes *text);

/* Reads the base's regular file at PATH. NULL if it cannot be read, or has more than MOST bytes. */
GBytes *logins_read_base(struct base *base, const char *path, uint64_t most);
