/*
 * Undoing a revision of a system that has gone on running, and installing, since. docs/system.md
 * has the rules.
 */
#pragma once

#include "history/past/past.h"
#include "policy/volatiles.h"

/*
 * Resolves the conflicts of an undo in the system's shared files, such as dpkg's status. PAST has
 * the undo of REVISION, which has RECORD, after image_survey(). FOUND has its conflicts, and may
 * gain more. Each path that this deals with joins the set SETTLED, and RESULT gains a conflict for
 * it if it cannot be merged. RESULT also names the data that stays. Errors are described.
 */
int system_settle(struct past *past, uint64_t revision, GVariant *record,
                  struct volatiles *volatiles, GPtrArray *found, GHashTable *settled,
                  struct ux_commit_result *result);
