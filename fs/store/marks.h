/*
 * What has been found about a stage, in files beside it. They can be written without the store's
 * lock, and so in the middle of a run. STAGE is its directory. Errors are not described.
 */
#pragma once

#include <stdint.h>

#include "ux/review.h"

enum mark {
    MARK_VIOLATIONS,
    MARK_FAILED_CHECK,
    MARK_HOLDS, /* on what a job tried, and was refused */
    MARK_SHOWN, /* the digest that a person was last shown */
};

/* Makes *REASONS if need be. */
void marks_add_reason(GPtrArray **reasons, const char *action, const char *target,
                      const char *reason);

bool marks_is_set(const char *stage, enum mark mark);
int marks_clear(const char *stage, enum mark mark);

/* Adds a reason, durably. If this fails half way, the mark is set all the same. */
int marks_add(const char *stage, enum mark mark, const struct ux_reason *reason);
int marks_read(const char *stage, enum mark mark, GPtrArray **reasons);

/* All that stands against a stage, for a stage that is to be made from it later. */
int marks_export(const char *stage, GVariant **ret);
int marks_import(const char *stage, GVariant *marks); /* which may be NULL */

int marks_set_shown(const char *stage, const char *digest);
char *marks_shown(const char *stage); /* or NULL */

/*
 * A file that a process was writing when it had to be ended. Unlike the marks above, this one
 * belongs to a part of the stage: to what was written AFTER that generation. Adding it is durable.
 */
int marks_add_unfinished(const char *stage, uint32_t after, const char *path, const char *reason);
int marks_read_unfinished(const char *stage, GPtrArray **reasons);

/* Call once the stage has gone back to GENERATION. If this fails, a commit is held for nothing. */
void marks_rewind(const char *stage, uint32_t generation);
