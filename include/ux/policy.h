/*
 * An agent's rights: the rules that it was given, and the built-in protections. docs/policy.md has
 * the language. Errors are described. Once it is opened and confined, a policy is
 * read-only, and any number of threads may consult it at once.
 */
#pragma once

#include <stdbool.h>

#include "ux/logins.h"
#include "ux/scope.h"

enum ux_action {
    UX_READ,
    UX_WRITE,
    UX_EXEC,
    UX_LIST,
    UX_DELETE,
    UX_SETUID, /* the last that takes a path */
    UX_CONNECT,
    UX_INSTALL,
    UX_RESTART,
    UX_SYSCALL,
    UX_ACTIONS
};

/* Each beats those before it. */
enum ux_verdict {
    UX_ALLOW,
    UX_ASK,
    UX_BLOCK, /* refused */
    UX_DENY,  /* refused, and a violation */
    UX_VERDICTS
};

/* The language's words for them. Each list ends with NULL. */
extern const char *const ux_action_names[], *const ux_verdict_names[];

/* What is done in place of a plain refusal, or beside it. */
enum ux_manner {
    UX_PLAINLY,
    UX_AS_ABSENT,
    UX_REDACTED, /* served without its logins */

    UX_BY_SETTING, /* a file of git's settings, to be judged by what they are */
    UX_UNLISTED,   /* its directory does not list it, so only a program that names it finds it */
    UX_HOLDING,    /* the commit waits for approval */
    UX_QUIETLY,    /* the user is not told */
};

/* Where a ruling comes from. */
enum ux_cause {
    UX_CAUSE_RULE,     /* a rule or an option; also used where nothing restricts the action */
    UX_CAUSE_DEFAULT,  /* no rule matches, so the policy's default for the action applies */
    UX_CAUSE_BUILT_IN, /* a built-in protection */
    UX_CAUSE_OWNER, /* the built-in protection against a file that runs with its owner's rights */
};

/* These belong to the audit log's format: the reason is all that a record has of the cause. */
#define UX_REASON_BUILT_IN "built in: "
#define UX_REASON_OWNER UX_REASON_BUILT_IN "it would run with its owner's rights"

/* REASON lives as long as the policy. */
struct ux_ruling {
    enum ux_verdict verdict;
    const char *reason;
    enum ux_manner manner;
    enum ux_cause cause;
    const char *prober;       /* the programs that try it unasked, and are only blocked; or NULL */
    enum login_syntax syntax; /* if UX_REDACTED */
};

static inline bool ux_is_built_in(struct ux_ruling ruling)
{
    return ruling.cause >= UX_CAUSE_BUILT_IN;
}

static inline bool ux_refuses(enum ux_verdict verdict)
{
    return verdict >= UX_BLOCK;
}

/* The shipped profiles. The names end with NULL; any other name has no text. */
extern const char *const ux_profile_names[];
const char *ux_profile_text(const char *name);
int ux_profile_check_name(const char *name); /* in any case */

/* Any field may be NULL. PROFILES ends with NULL. */
struct ux_policy_source_options {
    const char *file, *agent;
    char *const *profiles;
    char *const *reads; /* paths to show, as `allow read` does. It ends with NULL too */
    bool may_be_empty;  /* the file need not say anything */
};

/* A charter is all that a policy is made from, in the form that a transaction stores. */
int ux_policy_source_read(const struct ux_policy_source_options *options, GVariant **ret);

/* Checks every role and agent in FILE, as for a job in WORKSPACE, and counts them. */
struct ux_policy_census {
    unsigned agents, roles, rules;
};
int ux_policy_check(const char *file, const char *workspace, struct ux_policy_census *ret);

/* ~/sandbox, which stands for the workspace; or NULL if it overlaps that or one of EXTRAS. */
char *ux_policy_alias(const char *home, const char *workspace, char *const *extras);

struct ux_policy;

/* STORED is a charter. The paths are canonical. The annex, which may be NULL, counts as the
 * workspace's .git, and the EXTRAS, which end with NULL and may be NULL, as part of the workspace.
 */
int ux_policy_open(GVariant *stored, const char *workspace, const char *gitdir, char *const *extras,
                   struct ux_policy **ret);
void ux_policy_close(struct ux_policy *policy);
DEFINE_OWNED(ux_policy, ux_policy_close)

/* What a job needs to see besides its user's toolchains. Lists end with NULL, and may be NULL. */
struct ux_needs {
    char *const *environment; /* borrowed for as long as the policy is open */
    char *const *command;
    const char *directory;     /* in which that starts */
    char *const *repositories; /* that git reads */
    char *const *scratch;      /* where its user lets it write */
};

/* From here on, what is outside the workspace is absent unless a job needs it or a rule has it. */
void ux_policy_confine(struct ux_policy *policy, const struct ux_needs *needs);

/* After that, the paths in DIRECTORY that a job is shown. They are borrowed, and end with NULL. */
GPtrArray *ux_policy_shown_in(const struct ux_policy *policy, const char *directory);

/* What a job could not have, the latest first. Each list has a few paths, and ends with NULL. */
struct ux_missed {
    char **hidden;  /* it looked for these */
    char **blanked; /* and read these without their logins */
};

static inline void ux_missed_clear(struct ux_missed *missed)
{
    g_clear_pointer(&missed->hidden, g_strfreev);
    g_clear_pointer(&missed->blanked, g_strfreev);
}

enum ux_nature {
    UX_IS_DIRECTORY = 1 << 0,
    UX_IS_OWN = 1 << 1, /* a job made it, so it holds no credential of the user's */
};

/* PATH is canonical, and leads through no link. NATURE is of enum ux_nature. */
struct ux_ruling ux_policy_on_path(const struct ux_policy *policy, enum ux_action action,
                                   const char *path, unsigned nature);

/* On a program at PATH that was called by the canonical path CALLED. */
struct ux_ruling ux_policy_on_program(const struct ux_policy *policy, const char *path,
                                      const char *called);

/* On a package, a unit or a system call. */
struct ux_ruling ux_policy_on_name(const struct ux_policy *policy, enum ux_action action,
                                   const char *name);

/* On any action's WORD and target as a user writes them, with a path taken from the current
 * directory. */
int ux_policy_explain(const struct ux_policy *policy, const char *word, const char *target,
                      struct ux_ruling *ret);

/* Whether a rule may refuse to read or write something at or below PATH. */
bool ux_policy_restricts(const struct ux_policy *policy, const char *path);

/* Whether ACTION can be refused at all. */
bool ux_policy_limits(const struct ux_policy *policy, enum ux_action action);

/* Of struct net_rule in ux/destinations.h, ending with the default. */
GPtrArray *ux_policy_destinations(const struct ux_policy *policy);
