/* The rights that a run needed, and the fewest rules that give them. Paths are absolute. */
#pragma once

#include "ux/learn.h"
#include "ux/policy.h"
#include "ux/text.h"

/* Starts out zeroed, but for the workspace. */
struct lesson {
    const char *workspace;
    char *agent;
    GTree *rights[UX_ACTIONS]; /* a target -> why it was refused or held, or "" */
    GHashTable *fates;         /* a path -> enum fate */
};

enum fate {
    FATE_MADE = 1 << 0,
    FATE_GONE = 1 << 1,
};

void lesson_begin(struct lesson *lesson, const char *agent); /* forgets all so far */
void lesson_clear(struct lesson *lesson);

/* REFUSAL is NULL if it was allowed. */
void lesson_add(struct lesson *lesson, enum ux_action action, const char *target,
                const char *refusal);
void lesson_note_whole(struct lesson *lesson, const char *path, enum fate fate);
struct ux_learnt lesson_write(struct lesson *lesson);

static inline bool lesson_is_protection(const char *refusal)
{
    return refusal && g_str_has_prefix(refusal, "built in: ");
}
