/*
 * The paths that `volatile` statements cover, and the system's logs, caches and run-time files if
 * the workspace contains those. This is separate from the policy because an undo needs the
 * statements after the policy is gone.
 */
#pragma once

#include <stdbool.h>

#include "ux/scope.h"

struct volatiles;

struct volatiles *volatiles_new(const char *workspace);
void volatiles_free(struct volatiles *volatiles);
DEFINE_OWNED(volatiles, volatiles_free)

/* Adds TARGETS, as policy_volatiles() gives them. A target that was added before is skipped. */
void volatiles_add(struct volatiles *volatiles, const char *const *targets);
const char *const *volatiles_targets(const struct volatiles *volatiles); /* without the defaults */

/* Whether the canonical PATH is volatile. */
bool volatiles_cover(struct volatiles *volatiles, const char *path);
