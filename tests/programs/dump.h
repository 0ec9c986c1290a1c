#pragma once

#include <glib.h>
#include <stdbool.h>

/* A line for each entry under TOP, with its type, mode, owner, contents, xattrs and hard links. */
char *dump_tree(const char *top, bool times);

/*
 * A dump with times. A regular file whose time is later than in the dump EARLIER, and not in the
 * future, gets its time from there, unless that is before SINCE, in seconds.
 */
char *dump_tree_renewed(const char *top, const char *earlier, double since);
