/* Telling the variables that were set for this command from those that every command gets. */
#pragma once

#include <glib.h>

/* Removes from NAMES, which are of variables in this process's environment, those of the second
 * kind. */
void invocation_remove_inherited(GPtrArray *names);
