#pragma once

#include <glib.h>
#include <stdbool.h>

/* A line for each entry under TOP, with its type, mode, owner, contents, xattrs and hard links. */
char *dump_tree(const char *top, bool times);
