/* Finding the values of secret variables in what a commit would write. */
#pragma once

#include "diff/list.h"

struct secrets_reviewer {
    struct ux_changes *changes;
    char *const *fingerprints; /* as a transaction stores them */
    void (*hold)(void *context, const char *path, const char *reason);
    void *context;
};

/* Holds each change that brings a value where it was not before. No PATH that it gives has one. */
void secrets_review(const struct secrets_reviewer *reviewer);
