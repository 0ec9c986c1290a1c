/*
 * Marks record what has been found against a stage, in files in the stage's directory, whose path
 * is STAGE. They need no lock, so they can be written in the middle of a run. Errors are left for
 * the caller to describe.
 */
#pragma once

#include <stdint.h>

#include "ux/review.h"

enum mark {
    MARK_VIOLATIONS,
    MARK_FAILED_CHECK,
    MARK_HOLDS, /* holds for actions that a job tried and was refused */
    MARK_SHOWN, /* the digest that a person was last shown */
};

/* Appends a struct ux_reason to *REASONS, and makes the list first if it is NULL. */
void marks_add_reason(GPtrArray **reasons, const char *action, const char *target,
                      const char *reason);

/* A mark that cannot be checked counts as set. */
bool marks_is_set(const char *stage, enum mark mark);
int marks_clear(const char *stage, enum mark mark);

/* Adds a reason, durably. If this fails half way, the mark is set all the same. */
int marks_add(const char *stage, enum mark mark, const struct ux_reason *reason);

/* Appends the mark's reasons to *REASONS, as marks_add_reason() does. */
int marks_read(const char *stage, enum mark mark, GPtrArray **reasons);

/* Removes the mark's reasons that IS_OVER is true of, atomically. Returns how many are left. */
typedef bool marks_judge(void *context, const struct ux_reason *reason);
int marks_remove(const char *stage, enum mark mark, marks_judge *is_over, void *context);

/* Encodes all violations, holds and unfinished files, so that the trash can store them. */
int marks_export(const char *stage, GVariant **ret);

/* Adds exported MARKS to another stage. MARKS may be NULL. */
int marks_import(const char *stage, GVariant *marks);

/* Records the digest of the changes that a person was shown. */
int marks_set_shown(const char *stage, const char *digest);
char *marks_shown(const char *stage); /* The digest that was last shown, or NULL. */

/*
 * Durably records that a process was writing the file at PATH when it had to be killed. Unlike the
 * marks above, this mark applies only to what was written after the generation AFTER.
 */
int marks_add_unfinished(const char *stage, uint32_t after, const char *path, const char *reason);
int marks_read_unfinished(const char *stage, GPtrArray **reasons);

/*
 * Removes the unfinished marks that a rewind to GENERATION has made obsolete. If this fails, the
 * only harm is a needless hold on the commit.
 */
void marks_rewind(const char *stage, uint32_t generation);
