/*
 * An agent's rights: the rules that it was given, and the built-in protections. docs/policy.md
 * describes the language. Errors are described.
 *
 * One thread opens a policy and confines it. After that set-up the policy is read-only, so any
 * number of threads may consult it at once without a lock.
 */
#pragma once

#include <stdbool.h>

#include "ux/json.h"
#include "ux/logins.h"
#include "ux/scope.h"

enum ux_action {
    UX_READ,
    UX_WRITE,
    UX_EXEC,
    UX_LIST,
    UX_DELETE,
    UX_SETUID, /* the last action whose target is a path */
    UX_CONNECT,
    UX_INSTALL,
    UX_RESTART,
    UX_SYSCALL,
    UX_ACTIONS
};

/* In order of strictness: where several rules match, the greatest verdict wins. */
enum ux_verdict {
    UX_ALLOW,
    UX_ASK,
    UX_BLOCK, /* refused */
    UX_DENY,  /* refused, and a violation */
    UX_VERDICTS
};

/* The keyword for each action and each verdict. Both lists end with NULL. */
extern const char *const ux_action_names[], *const ux_verdict_names[];

/* How a ruling is carried out, where that differs from simply allowing or refusing. */
enum ux_manner {
    UX_PLAINLY,
    UX_AS_ABSENT, /* the job sees no such file */
    UX_REDACTED,  /* the file is served with its logins blanked */

    UX_BY_SETTING, /* a git config file: each setting that changes is judged by itself */
    UX_UNLISTED,   /* left out of listings, so a job finds the file only by naming it */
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

/*
 * The audit log depends on these texts: a record has no field for the cause, so ux_audit_decode()
 * recovers it from the reason.
 */
#define UX_REASON_BUILT_IN "built in: "
#define UX_REASON_OWNER UX_REASON_BUILT_IN "it would run with its owner's rights"

/* What a policy decides about one action. The strings live as long as the policy. */
struct ux_ruling { /* NOLINT(*Padding): initializers give the verdict and the reason first */
    enum ux_verdict verdict;
    const char *reason;
    enum ux_manner manner;
    enum ux_cause cause;
    /* Programs that try the file unasked, for which it is only blocked; or NULL. */
    const char *prober;
    enum login_syntax syntax; /* the file's syntax, if the manner is UX_REDACTED */
};

static inline bool ux_is_built_in(struct ux_ruling ruling)
{
    return ruling.cause >= UX_CAUSE_BUILT_IN;
}

static inline bool ux_refuses(enum ux_verdict verdict)
{
    return verdict >= UX_BLOCK;
}

/* The names of the shipped profiles, ending with NULL. */
extern const char *const ux_profile_names[];

/* The rules of the shipped profile NAME, which is in lower case; or NULL if there is none. */
const char *ux_profile_text(const char *name);

/* The names of the shipped profiles and of the user's own, sorted. For g_strfreev(). */
char **ux_profile_list(void);

/* Reads and checks the user's own profile NAME. Both results are NULL if there is none. */
int ux_profile_read_own(const char *name, char **file, char **text);

/* Whether NAME is the profile of a coding agent. */
bool ux_profile_is_agents(const char *name);

/* The arguments, with spaces between them, by which that agent goes on with its last conversation.
 */
const char *ux_profile_continuation(const char *name);

/* The agent's or user's own profile that has PROGRAM's last name, for g_free(); or NULL. */
char *ux_profile_for_program(const char *program);

/* Fails, with a suggestion, unless NAME is a profile's name in upper or lower case. */
int ux_profile_check_name(const char *name);

/* Any pointer may be NULL. The lists end with NULL. */
struct ux_policy_source_options {
    const char *file, *agent;
    char *const *profiles;
    char *const *reads; /* paths to show to the job, as `allow read` does */
    bool may_be_empty;  /* a file with no statement is not an error */
    /* One of `profiles` that the user did not name, so a transaction keeps its text for it. */
    const char *implied_profile;
};

/*
 * Reads and checks what OPTIONS name, and returns a policy source: everything that a policy is
 * compiled from, in the form that a transaction stores. The caller unrefs it.
 */
int ux_policy_source_read(const struct ux_policy_source_options *options, GVariant **ret);

/* Checks every role and agent in FILE, as for a job in WORKSPACE, and counts them. */
struct ux_policy_census {
    unsigned agents, roles, rules;
};
int ux_policy_check(const char *file, const char *workspace, struct ux_policy_census *ret);

/*
 * The path ~/sandbox, which stands for the workspace, for g_free(). NULL if that path overlaps the
 * workspace or one of EXTRAS.
 */
char *ux_policy_alias(const char *home, const char *workspace, char *const *extras);

struct ux_policy;

/*
 * Compiles the policy source STORED. The paths are canonical. GITDIR, an external git directory or
 * NULL, counts as the workspace's .git. EXTRAS, which ends with NULL and may be NULL, count as part
 * of the workspace.
 */
int ux_policy_open(GVariant *stored, const char *workspace, const char *gitdir, char *const *extras,
                   struct ux_policy **ret);
void ux_policy_close(struct ux_policy *policy);
DEFINE_OWNED(ux_policy, ux_policy_close)

/* What a job needs to see besides its user's toolchains. Lists end with NULL, and may be NULL. */
struct ux_needs {
    char *const *environment; /* borrowed for as long as the policy is open */
    char *const *command;
    const char *directory;     /* the directory in which the command starts */
    char *const *repositories; /* git directories outside the workspace that git has to read */
    char *const *scratch;      /* places outside the workspace where the user lets the job write */
};

/*
 * Hides everything outside the workspace, except what the job needs and what a rule allows. Call it
 * at most once, before any other thread has the policy.
 */
void ux_policy_confine(struct ux_policy *policy, const struct ux_needs *needs);

/*
 * After ux_policy_confine(): the paths in DIRECTORY that a job is shown. The caller owns the array,
 * which ends with NULL, and the strings are the policy's.
 */
GPtrArray *ux_policy_shown_in(const struct ux_policy *policy, const char *directory);

/* What was withheld from a job, the latest first. Each list has a few paths, and ends with NULL. */
struct ux_missed {
    char **hidden;  /* paths that the job looked for, and that are hidden from it */
    char **blanked; /* files that it read with their logins blanked */
};

static inline void ux_missed_clear(struct ux_missed *missed)
{
    g_clear_pointer(&missed->hidden, g_strfreev);
    g_clear_pointer(&missed->blanked, g_strfreev);
}

/* Facts about a file that affect the ruling on it. */
enum ux_nature {
    UX_IS_DIRECTORY = 1 << 0,
    UX_IS_OWN = 1 << 1, /* a job made the file, so it has no credential of the user's */
};

/*
 * The ruling on ACTION at PATH, which is canonical and passes through no symbolic link. NATURE is a
 * set of enum ux_nature.
 */
struct ux_ruling ux_policy_on_path(const struct ux_policy *policy, enum ux_action action,
                                   const char *path, unsigned nature);

/*
 * The ruling on running the program at the real PATH. CALLED is the path by which the job named it,
 * whose last name may be a link. A rule that refuses either path applies.
 */
struct ux_ruling ux_policy_on_program(const struct ux_policy *policy, const char *path,
                                      const char *called);

/* The ruling on installing a package, restarting a unit or making a system call. */
struct ux_ruling ux_policy_on_name(const struct ux_policy *policy, enum ux_action action,
                                   const char *name);

/*
 * The ruling on an action and a target as a user types them: WORD is the action's keyword, and a
 * relative path starts at the current directory. Fails if either is malformed.
 */
int ux_policy_explain(const struct ux_policy *policy, const char *word, const char *target,
                      struct ux_ruling *ret);

/* Whether a rule may refuse to read or write something at or below PATH. */
bool ux_policy_restricts(const struct ux_policy *policy, const char *path);

/* Whether a statement may refuse ACTION, or for UX_EXEC, a named agent's default may. */
bool ux_policy_limits(const struct ux_policy *policy, enum ux_action action);

/* The `connect` rules (struct net_rule of ux/destinations.h), the default last. Borrowed. */
GPtrArray *ux_policy_destinations(const struct ux_policy *policy);

/* The hosts that PROFILE lets a job in WORKSPACE connect to, sorted. For g_strfreev(). */
int ux_registry_hosts(const char *profile, const char *workspace, char *const *extras, char ***ret);

/*
 * What the user has answered, for the canonical WORKSPACE, when offered a registry's profile. The
 * object has {"allowed": BOOLEAN, "hosts": [HOST...]} under each profile's name.
 */
json_t *ux_registry_answers(const char *workspace);

/* Replaces those answers, in a place that no job can write. NULL forgets them. */
int ux_registry_save_answers(const char *workspace, const json_t *answers);
