/*
 * A policy source is everything that a policy is compiled from. A transaction stores it as a
 * GVariant (STORED below), so that a resumed run has the same rules.
 */
#pragma once

#include "policy/document.h"
#include "ux/json.h"

/* A decoded source. The strings point into the GVariant, and are empty where they do not apply. */
struct policy_source {
    const char *file; /* absolute, with its links unresolved */
    /* `label` is the file's name as the user gave it, for messages. */
    const char *label, *text, *agent, *home;
    const char **profiles, **reads;
    GPtrArray *own_profiles; /* of struct own_profile: the user's own that it may use */
};

struct policy_source policy_source_decode(GVariant *stored);
void policy_source_clear(struct policy_source *policy_source);
const char *policy_source_agent(GVariant *stored); /* empty if there is none, or STORED is NULL */
bool policy_source_has_file(GVariant *stored);
bool policy_source_may_have_volatiles(GVariant *stored); /* far quicker than compiling */
json_t *policy_source_describe(GVariant *stored);        /* as fields of an audit record */

/*
 * The source for a transaction that has the source OLD, or NULL, and is now given NEW. A new file
 * replaces the old one, as does the text of a profile that the user names again. Profiles and reads
 * accumulate. Fails if the agent would change. Errors are described.
 */
int policy_source_renew(GVariant *old, GVariant *new, GVariant **ret);

/*
 * Remembers the source's file as a policy, so that a change to it holds a later job's commit.
 * Errors are described.
 */
int policy_source_remember(GVariant *stored);

/* The paths of all the remembered files. The caller owns the array. */
GPtrArray *policy_source_remembered(void);

/* The directory for the persistent state of a nameless agent whose policy is FILE. For g_free(). */
char *policy_source_persistent_root(const char *file);

/* Remembers that FILE is now at MOVED. Its persistent state follows, unless FILE still exists. */
int policy_source_move(const char *file, const char *moved);
