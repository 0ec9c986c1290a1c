/* Finding the values of secret variables in what a commit would write. */
#pragma once

#include "diff/list.h"

struct secrets_reviewer {
    struct ux_changes *changes;
    char *const *fingerprints; /* as a transaction stores them */
    void (*hold)(void *context, const char *path, const char *reason);
    void *context;
};

/*
 * Calls `hold` for each change that puts a secret's value where it was not before: in contents,
 * extended attributes or a name. Secrets are masked in the paths that `hold` is given.
 */
void secrets_review(const struct secrets_reviewer *reviewer);
