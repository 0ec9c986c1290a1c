/* Which of the user's variables a job may inherit. docs/jobs.md has the rules. */
#pragma once

#include <stdbool.h>

/* Whether the variable cannot be a secret, and refers to nothing on the host that a job lacks. */
bool variables_is_harmless(const char *name, const char *value);

/* Whether NAME is one that tools rely on, such as PATH, and so is withheld only for its value. */
bool variables_is_expected(const char *name);

/* Whether NAME differs from one process to the next, though no one sets it. */
bool variables_is_automatic(const char *name);
