/* What kind of revision a commit is to make. */
#pragma once

#include "ux/commit.h"

/* A zeroed intent is that of an ordinary commit. */
struct intent {
    enum ux_revision_kind kind;
    uint64_t target;             /* the revision to undo, or to restore */
    const char *const *restored; /* the paths that a restore is limited to, or NULL */
    bool is_forced;              /* an undo replaces later edits */
};

static inline bool intent_is_reversal(const struct intent *intent)
{
    return intent->kind == UX_REVISION_UNDO || intent->kind == UX_REVISION_RESTORE;
}

/* The kind that is stored as NAME. An empty name is that of an ordinary commit. */
enum ux_revision_kind intent_parse_kind(const char *name);
