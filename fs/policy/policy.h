/* The queries on a policy that only fs/ needs, beyond those of ux/policy.h. Paths are canonical. */
#pragma once

#include "home/home.h"
#include "ux/policy.h"

/* The paths of the `keep` statements, ending with NULL. */
const char *const *policy_persistent_paths(const struct ux_policy *policy);

/* The directory that stores those paths, as if it were /. NULL with no agent and no policy file. */
const char *policy_persistent_root(const struct ux_policy *policy);

/*
 * Fails if a persistent path was left out because it overlaps the workspace. Errors are described.
 */
int policy_check_persistent(const struct ux_policy *policy);

/*
 * What the job is shown, after ux_policy_confine(). The home_ functions change the policy through
 * this pointer, so pass it to them only before other threads have the policy.
 */
const struct home_job *policy_home_job(const struct ux_policy *policy);

/* After ux_policy_confine(): the job's caches, as a transaction's record lists them. */
char *const *policy_caches(const struct ux_policy *policy);

/* Likewise its agents, each as three strings: name, directory and settings file. */
char *const *policy_agents(const struct ux_policy *policy);

/*
 * The ruling on looking up the host's entry at PATH, which has MODE. Its manner says whether the
 * entry is absent or unlisted.
 */
struct ux_ruling policy_on_lookup(const struct ux_policy *policy, const char *path, mode_t mode);

/* Whether a job sees everything below PATH, apart from what a built-in protection hides. */
bool policy_shows_all(const struct ux_policy *policy, const char *path);

/*
 * Checks the policy file's absolute paths against the workspace as it is now. Errors are described.
 */
int policy_check_paths(const struct ux_policy *policy);

/* The targets of the `volatile` statements, for volatiles_add(). Ends with NULL. */
const char *const *policy_volatiles(const struct ux_policy *policy);

/* Listing is refused only where the agent has no right at or below the directory. */
struct ux_ruling policy_on_listing(const struct ux_policy *policy, const char *path);

/* Whether PATH is a link that the rules were carried through, and so is safe to follow. */
bool policy_follows(const struct ux_policy *policy, const char *path);

/* Whether a rule, a default or a protection may refuse anything below PATH. */
bool policy_may_refuse(const struct ux_policy *policy, const char *path);

/* The syntax by which the logins in a file at PATH are blanked, or 0 if they are not blanked. */
enum login_syntax policy_syntax_at(const struct ux_policy *policy, const char *path);

/* Whether moving the directory FROM to TO may change how a file below it is blanked. */
bool policy_move_alters_blanking(const struct ux_policy *policy, const char *from, const char *to);

/* Whether a link at PATH would decide where a start-up file is. */
bool policy_leads_to_startup(const struct ux_policy *policy, const char *path);

/* Whether a rule allows writing PATH and has WORD in its target, which lifts a protection. */
bool policy_lifts(const struct ux_policy *policy, const char *path, const char *word);
