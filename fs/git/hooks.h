/* What would make git, on the host, run a job's code. */
#pragma once

#include "change/list.h"
#include "policy/policy.h"

struct git_reviewer {
    struct ux_changes *changes;
    struct ux_policy *policy;
    void (*hold)(void *context, const char *path, const char *reason);
    void *context;
};
void hooks_review(const struct git_reviewer *reviewer);
