/* Telling the variables that were set for this command from those that every command gets. */
#pragma once

#include <glib.h>

/*
 * NAMES are those of variables in this process's environment. Removes the ones that every command
 * inherits, leaving the ones that were set explicitly for this command.
 */
void invocation_remove_inherited(GPtrArray *names);
