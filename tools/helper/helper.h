/*
 * The helper, which runs in a job with the job's rights. It reads one JSON object from standard
 * input, and may print one. It is apart from uxfs since an agent starts it several times in each
 * turn, and uxfs takes three times as long to load. Errors are described.
 */
#pragma once

#include "ux/error.h"
#include "ux/job.h"

/* Answers an event of Claude Code's or Codex's hooks. OUTPUT stays empty if there is nothing to
 * say. */
int hook_answer(json_t *input, json_t *output);

/* The methods of `uxfs serve` that have these names. */
int disk_read(json_t *params, json_t *result);
int disk_write(json_t *params, json_t *result);
int disk_list(json_t *params, json_t *result);
