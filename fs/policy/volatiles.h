/*
 * The paths that `volatile` statements cover, and the logs, caches and run-time files of the system
 * if the workspace holds those. The statements outlive their policy, since an undo needs them.
 */
#pragma once

#include <stdbool.h>

#include "ux/scope.h"

struct volatiles;

struct volatiles *volatiles_new(const char *workspace);
void volatiles_free(struct volatiles *volatiles);
DEFINE_OWNED(volatiles, volatiles_free)

/* TARGETS are as policy_volatiles() gives them. One that is there already is left out. */
void volatiles_add(struct volatiles *volatiles, const char *const *targets);
const char *const *volatiles_targets(const struct volatiles *volatiles); /* not the system's */

/* PATH is canonical. */
bool volatiles_cover(struct volatiles *volatiles, const char *path);
