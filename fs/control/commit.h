/* The parameters and the result of the control socket's `commit` method. See docs/control.md. */
#pragma once

#include "ux/commit_json.h"
#include "ux/host_action.h"

json_t *control_encode_commit(const struct ux_commit_options *options,
                              const struct ux_postcommit_plan *after_commit);

/* What `commit` is asked to do. It starts out zeroed. */
struct control_commit {
    struct ux_commit_options options;
    struct ux_postcommit_plan after_commit;
    struct ux_settled checked;
};
void control_commit_clear(struct control_commit *commit);

/* COMMIT then borrows the strings in PARAMS, and needs clearing even after an error, which is
 * described. */
int control_decode_commit(json_t *params, struct control_commit *commit);

/* Adds to OBJECT what `uxfs commit --json` prints, and what else the client needs of RESULT. */
void control_encode_result(json_t *object, const struct ux_commit_result *result);
void control_decode_result(json_t *object, struct ux_commit_result *result);
