/* What a transaction stores of its policy, and the files that policies were read from. */
#pragma once

#include "policy/document.h"
#include "ux/json.h"

/* Points into a charter. A string that does not apply is empty. */
struct policy_source {
    const char *file; /* absolute, as it was given */
    const char *label, *text, *agent, *home;
    const char **profiles, **reads;
};

struct policy_source policy_source_decode(GVariant *stored);
void policy_source_clear(struct policy_source *policy_source);
const char *policy_source_agent(GVariant *stored); /* empty if there is none, or STORED is NULL */
bool policy_source_has_file(GVariant *stored);
bool policy_source_may_have_volatiles(GVariant *stored); /* far quicker than opening its policy */
json_t *policy_source_describe(GVariant *stored);        /* as fields of an audit record */

/* The charter of a transaction that has OLD, which may be NULL, once it is given NEW. Described. */
int policy_source_renew(GVariant *old, GVariant *new, GVariant **ret);

/* Notes that a file is a policy, so that no job changes it unasked. Described. */
int policy_source_remember(GVariant *stored);
GPtrArray *policy_source_remembered(void); /* their paths */

/* Where an agent with no name keeps its files, under the policy FILE. */
char *policy_source_persistent_root(const char *file);

/* Remembers that FILE has MOVED. Unless it is also still there, those files go with it. */
int policy_source_follow(const char *file, const char *moved);
