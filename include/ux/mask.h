/*
 * Masks secrets in what is recorded or printed. docs/audit.md has the rules. Any thread may call
 * these functions. Results are for g_free(), and are NULL if TEXT is NULL.
 */
#pragma once

#include "ux/json.h"

/*
 * From now on, this process masks the value of each NAME=VALUE in VARIABLES, which ends with NULL.
 * The set of values is global, because no line that the process writes should contain one,
 * whichever module writes the line.
 */
void ux_mask_variables(char *const *variables);

/* TEXT with $NAME in place of each such value, and *** where its syntax shows a secret. */
char *ux_mask(const char *text);

/* Masks only the variables' values. For a text such as a path, where `key=1` is no assignment. */
char *ux_mask_values(const char *text);

/* Masks in place, at any depth, the members of VALUE that can contain a job's or a user's text. */
void ux_mask_json(json_t *value);
