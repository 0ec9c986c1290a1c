/* Keeping the values of variables out of the log. */
#pragma once

#include <glib.h>

/* Those of VARIABLES, each NAME=VALUE, that are long enough to be told from ordinary text. */
GPtrArray *secrets_new(char *const *variables);

/* TEXT with $NAME for each value of SECRETS, which may be NULL, and cut to a record's limit. */
char *secrets_remove(GPtrArray *secrets, const char *text);

/* A command line without the values of its NAME=VALUE words. */
char *secrets_drop_assignments(const char *command);
