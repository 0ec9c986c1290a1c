/* Checking every version that history has. */
#pragma once

#include "revision/archive.h"

/*
 * Adds to FAULTS a struct ux_error for each path that has a damaged version, with the revisions
 * that it affects, and for each damaged pack. It takes the store's lock itself, and only for a
 * moment.
 */
int verify_history(struct store *store, GPtrArray *faults);

/* Adds the fault for PATH, as it is to be shown, in COUNT REVISIONS, which are in order. */
void verify_add_fault(GPtrArray *faults, const char *path, const uint64_t *revisions,
                      unsigned count);
