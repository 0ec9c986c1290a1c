/* A compiled policy. Private to fs/policy. */
#pragma once

#include "policy/patterns.h"
#include "policy/policy.h"
#include "policy/policy_source.h"
#include "ux/error.h"
#include "ux/path.h"

/* A rule, or a protection. Its strings belong to a document, or are constants. */
struct clause {
    enum ux_action action;
    struct ux_ruling ruling; /* a protection that allows, plainly, is an exemption */
    const char *target;      /* a rule's, as written. A protection's word: see policy_lifts() */
    const struct clause *excepts; /* the rule that does not hold where this one matches, or NULL */
};

/* What may match below a path. */
enum trait {
    GRANTS_READ = 1 << 0,
    GRANTS_WRITE = 1 << 1,
    REFUSES = 1 << 2, /* to read or write, by a rule */
    PROTECTS = 1 << 3,
    HAS_STARTUP_FILE = 1 << 4,
    BLANKS = 1 << 5,      /* a file of settings that is listed by its place */
    DENIES_READ = 1 << 6, /* by a rule */
};

struct ux_policy {
    char *workspace, *gitdir, *home, *agent, *persistent_root;
    char *alias;           /* ~/sandbox, or NULL if that does not stand for the workspace */
    GPtrArray *git_extras; /* the extra directories that are git directories; borrowed */
    char **extras;
    GPtrArray *committed; /* the workspace, the extras and the gitdir; borrowed, ends with NULL */
    GPtrArray *documents, *clauses, *destinations, *persistent;
    GPtrArray *volatiles;      /* the targets of those statements, with ~ expanded */
    const char *keep_overlap;  /* a statement whose path overlaps the workspace, or NULL */
    GPtrArray *agent_profiles; /* the struct agent of each of its profiles that is an agent's */
    GPtrArray *granted;        /* the paths at which rules that allow reading begin */
    struct home_view view;     /* it has no visibility until ux_policy_confine() */
    char **caches, **agents;
    struct patterns *paths, *names;
    struct ux_ruling defaults[UX_ACTIONS]; /* with no reason where the file sets none */
    char *no_right_reason;                 /* the reason for a named agent's default */
    unsigned limited;                      /* a bit for each action that some rule refuses */
    GHashTable *links;   /* path -> where it leads, "" if no link, NULL if missing */
    GHashTable *guarded; /* the set of directories whose files may be links */
};

struct match {
    GPtrArray *found; /* the clauses that match a path */
    unsigned below;   /* the traits of those that may match below it */
};

struct match policy_match(const struct ux_policy *policy, const char *path);

static inline void match_clear(struct match *match)
{
    g_ptr_array_unref(match->found);
}

#define MATCH(name, policy, path) AUTO(match_clear) struct match name = policy_match(policy, path)

/* judge.c: whether a clause in FOUND exempts from PROTECTION, or is that itself. */
bool clause_is_exempted(const struct clause *protection, GPtrArray *found);
void clause_apply_exceptions(GPtrArray *found);

/* compile.c. Returns the policy's own copy. */
struct clause *clause_add(struct ux_policy *policy, struct clause clause);
void place_readable(struct ux_policy *policy, const char *path, const char *reason);

/* places.c. A pattern that is not absolute is taken from TOP, and one with ~ from the home.
 * A rule's target that IS_WIDE covers what it would in .gitignore. */
void place_pattern(struct ux_policy *policy, struct clause *clause, const char *top,
                   const char *pattern);
void place_rule(struct ux_policy *policy, struct clause *clause, bool is_wide);
void place_in_other_homes(struct ux_policy *policy, struct clause *clause, const char *pattern,
                          GPtrArray *homes);
void place_file(struct ux_policy *policy, struct clause *clause, const char *path);
void place_tree(struct ux_policy *policy, struct clause *clause, const char *path);
void place_linked_files(struct ux_policy *policy); /* once all else is placed */
char *place_anchor(const struct ux_policy *policy, const char *top, const char *path);
char *place_resolve(const struct ux_policy *policy, const char *top, const char *path);

/* protections.c */
void protections_add(struct ux_policy *policy, const char *policy_file);

/* redact.c. HOMES are those beside the policy's own. */
void redact_add(struct ux_policy *policy, GPtrArray *homes);
void redact_add_moved(struct ux_policy *policy, char *const *environment); /* by its variables */
void redact_add_script(void *policy, const char *path);
void redact_add_agent(struct ux_policy *policy, const char *directory);

/* registries.c: the destinations that one of registry_names stands for. */
GPtrArray *registry_destinations(const struct ux_policy *policy, const char *name);
