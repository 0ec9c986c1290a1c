/* The rights that a run needed, and the fewest rules that give them. Paths are absolute. */
#pragma once

#include "ux/learn.h"
#include "ux/policy.h"
#include "ux/text.h"

/* Starts out zeroed, but for the workspace. */
struct learned {
    const char *workspace;
    char *agent;
    GTree *rights[UX_ACTIONS]; /* a target -> the struct ux_ruling that it got */
    GHashTable *lifecycles;    /* a path -> a set of enum lifecycle */
};

enum lifecycle {
    PATH_CREATED = 1 << 0,
    PATH_REMOVED = 1 << 1,
};

/* Forgets everything so far. */
void learned_rules_begin(struct learned *learned, const char *agent);
void learned_rules_clear(struct learned *learned);

/* Adds the right to do ACTION on TARGET. RULING is what the run got when it tried that. */
void learned_rules_add(struct learned *learned, enum ux_action action, const char *target,
                       struct ux_ruling ruling);

/* Notes that the run created or removed PATH, so that one rule can cover all below it. */
void learned_rules_note_lifecycle(struct learned *learned, const char *path,
                                  enum lifecycle lifecycle);

/* Writes the policy. This widens the rights in LEARNED, so call it once. */
struct ux_learnt learned_rules_write(struct learned *learned);
