/* Checking that every version in history is intact. */
#pragma once

#include "revision/archive.h"

/*
 * Adds to FAULTS a struct ux_error for each path that has a damaged version, with the revisions
 * that it affects, and for each damaged pack. It takes the store's lock itself, and only for a
 * moment.
 */
int verify_history(struct store *store, GPtrArray *faults);

/*
 * Adds to FAULTS that PATH is damaged in COUNT REVISIONS, which are sorted. PATH is shown as given.
 */
void verify_add_fault(GPtrArray *faults, const char *path, const uint64_t *revisions,
                      unsigned count);
