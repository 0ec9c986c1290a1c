/*
 * Undoing a revision of a system that has gone on running, and installing, since. docs/system.md
 * has the rules.
 */
#pragma once

#include "history/past/past.h"
#include "policy/volatiles.h"

/*
 * PAST is the undo of REVISION, and is surveyed. FOUND has its conflicts, and may gain more. Each
 * path that this deals with joins the set SETTLED. If its clash is real, RESULT gains a conflict
 * that says why. RESULT also names the data that stays. Errors are described.
 */
int system_settle(struct past *past, uint64_t revision, struct volatiles *volatiles,
                  GPtrArray *found, GHashTable *settled, struct ux_commit_result *result);
