/* What a restore leaves alone, for the services and the people that go on using the workspace. */
#pragma once

#include "history/past/past.h"
#include "policy/volatiles.h"

/*
 * Changes the target tree of the restore TRANSITION, so that it has the workspace's own volatile
 * files, and the service data that was changed outside uxfs. RESULT names that data. What REVERSAL
 * asks for by name goes back all the same. docs/system.md has the rules. Errors are described.
 */
int running_leave(struct transition *transition, const struct ux_reversal *reversal,
                  struct volatiles *volatiles, struct ux_commit_result *result);
