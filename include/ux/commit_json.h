/* The result of a commit as JSON. `--json` and the control protocol both use these encoders. */
#pragma once

#include "ux/commit.h"
#include "ux/json.h"

/* An array of objects with `path` and `reason`. */
json_t *ux_json_conflicts(const struct ux_commit_result *result);

/* Adds `stale_inputs`, `given_up` and `git`. */
void ux_json_add_notes(json_t *object, const struct ux_commit_result *result);

/* Adds `violations`, `holds` and `digest`. */
void ux_json_add_review(json_t *object, const struct ux_review *review);

/* Adds `revision`, `conflicts`, `pending`, the notes, `dropped` and the review. */
void ux_json_add_commit(json_t *object, const struct ux_commit_result *result);
