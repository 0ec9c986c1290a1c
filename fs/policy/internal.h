/* The structure of a compiled policy, and the calls between the files that build and consult it. */
#pragma once

#include "policy/patterns.h"
#include "policy/policy.h"
#include "policy/policy_source.h"
#include "ux/error.h"
#include "ux/path.h"

/* A rule, a rule's exception or a built-in protection. A clause does not own its strings. */
struct clause {
    enum ux_action action;
    struct ux_ruling ruling; /* a built-in clause that plainly allows is an exemption */
    /* A rule's target as written, or the interned word that lifts a protection. */
    const char *target;
    const struct clause *excepts; /* for an exception, the rule that it cancels; otherwise NULL */
};

/* The kinds of clause that may match at or below a path. */
enum trait {
    GRANTS_READ = 1 << 0,
    GRANTS_WRITE = 1 << 1,
    REFUSES = 1 << 2,          /* a rule refuses reading, writing or deleting */
    PROTECTS = 1 << 3,         /* a built-in protection refuses something */
    HAS_STARTUP_FILE = 1 << 4, /* a protected start-up file, at a fixed path */
    BLANKS = 1 << 5,           /* a settings file whose logins are blanked, at a fixed path */
    DENIES_READ = 1 << 6,      /* a rule denies reading */
};

struct ux_policy {
    char *workspace, *gitdir, *home, *agent, *persistent_root;
    char *alias;           /* ~/sandbox, or NULL if that does not stand for the workspace */
    GPtrArray *git_extras; /* the extra directories that are git directories; borrowed */
    char **extras;
    GPtrArray *committed; /* the workspace, the extras and the gitdir; borrowed, ends with NULL */
    GPtrArray *documents, *clauses, *destinations, *persistent;
    GPtrArray *volatiles;      /* the targets of `volatile` statements, with ~ expanded */
    const char *keep_overlap;  /* names a persistent path that overlaps the workspace; or NULL */
    GPtrArray *agent_profiles; /* the struct agent of each profile that is an agent's */
    GPtrArray *granted;        /* the paths at which rules that allow reading begin */
    struct home_job view;      /* it has no visibility until ux_policy_confine() */
    char **caches, **agents;
    struct patterns *paths, *names;
    struct ux_ruling defaults[UX_ACTIONS]; /* the reason is NULL where there is no default */
    char *no_right_reason;                 /* the reason for a named agent's default */
    unsigned limited;                      /* a bit for each action that some rule refuses */
    GHashTable *links;   /* path -> its target; "" if it is no link, NULL if it is missing */
    GHashTable *guarded; /* the set of directories that place_linked_files() has to search */
};

struct match {
    GPtrArray *found; /* the clauses that match a path */
    unsigned below;   /* the traits of those that may match below it */
};

/* judge.c: matches PATH against all path clauses, and applies the exceptions. Use MATCH(). */
struct match policy_match(const struct ux_policy *policy, const char *path);

static inline void match_clear(struct match *match)
{
    g_ptr_array_unref(match->found);
}

#define MATCH(name, policy, path) AUTO(match_clear) struct match name = policy_match(policy, path)

/* clause.c: whether FOUND has an exemption from PROTECTION. An exemption exempts itself. */
bool clause_is_exempted(const struct clause *protection, GPtrArray *found);

/* Removes from FOUND every exception, and the rules that those cancel. */
void clause_apply_exceptions(GPtrArray *found);

/* Adds a copy of CLAUSE to the policy, and returns the copy. */
struct clause *clause_add(struct ux_policy *policy, struct clause clause);

/* place.c: adds a rule that allows reading PATH and everything below it. */
void place_readable(struct ux_policy *policy, const char *path, const char *reason);

/* Makes CLAUSE match PATTERN. A relative pattern starts at TOP, and one with ~ at the home. */
void place_pattern(struct ux_policy *policy, struct clause *clause, const char *top,
                   const char *pattern);

/* Places a rule at its own target. If IS_WIDE, the target covers what it would in .gitignore. */
void place_rule(struct ux_policy *policy, struct clause *clause, bool is_wide);

/* If PATTERN starts with ~, places it in every home under /home, and in each of HOMES. */
void place_in_other_homes(struct ux_policy *policy, struct clause *clause, const char *pattern,
                          GPtrArray *homes);

/* Makes CLAUSE match the canonical PATH, whose stars are no wildcards. */
void place_file(struct ux_policy *policy, struct clause *clause, const char *path);

/* As place_file(), for PATH and everything below it. */
void place_directory(struct ux_policy *policy, struct clause *clause, const char *path);

/* Extends each restriction that matches a link to a file to that file. Call it after placing. */
void place_linked_files(struct ux_policy *policy);

/* PATH made absolute and canonical, with ~ and ~/sandbox expanded. For g_free(). */
char *place_anchor(const struct ux_policy *policy, const char *top, const char *path);

/* As place_anchor(), with symbolic links resolved too. */
char *place_resolve(const struct ux_policy *policy, const char *top, const char *path);

/* protections.c: adds all the built-in protections. POLICY_FILE is empty if there is no file. */
void protections_add(struct ux_policy *policy, const char *policy_file);

/* Lets the job read all within the canonical PATH, in spite of the protections that have WORD. */
void protections_exempt(struct ux_policy *policy, const char *path, const char *word);

/* redact.c: adds the usual settings files, in the policy's home and in the other HOMES. */
void redact_add(struct ux_policy *policy, GPtrArray *homes);

/* Adds the settings files that variables in ENVIRONMENT have moved from their usual places. */
void redact_add_moved(struct ux_policy *policy, char *const *environment);

/* Adds the file at PATH. This is the callback of the policy's struct home_job. */
void redact_add_file(void *policy, enum login_syntax syntax, const char *path);

/* Adds the settings files in an agent's DIRECTORY. */
void redact_add_agent(struct ux_policy *policy, const char *directory);

/* registry.c: the destinations (strings) that NAME, such as @npm, stands for. */
GPtrArray *registry_destinations(const struct ux_policy *policy, const char *name);

/* Makes a change to the settings that those come from wait for approval. */
void registry_protect(struct ux_policy *policy);

/* registry_settings.c: each adds to URLS those that the user's settings for its tools name. */
void registry_read_npm(const struct ux_policy *policy, GPtrArray *urls);
void registry_read_pip(const struct ux_policy *policy, GPtrArray *urls);
void registry_read_cargo(const struct ux_policy *policy, GPtrArray *urls);
void registry_read_go(const struct ux_policy *policy, GPtrArray *urls);
