/*
 * Finds the changes that would make a program on the host run a job's code without the user asking
 * for that. docs/autorun.md has the rules.
 */
#pragma once

#include "git/hooks.h"

/*
 * Calls the reviewer's `hold` for each such change, unless a policy rule allows the file by name.
 */
void autorun_review(const struct git_reviewer *reviewer);
