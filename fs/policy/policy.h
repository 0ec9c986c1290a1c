/* What the rest of fs/ asks of a policy, beside ux/policy.h. Paths are canonical. */
#pragma once

#include "home/home.h"
#include "ux/policy.h"

/* The paths that are kept, ending with NULL, and the directory that stands for / to hold them. */
const char *const *policy_persistent_paths(const struct ux_policy *policy);
const char *policy_persistent_root(const struct ux_policy *policy);
int policy_check_persistent(
    const struct ux_policy *policy); /* that none had to be left out. Described */

/* These are good after ux_policy_confine(). The lists are as a transaction's record has them. */
const struct home_view *policy_home_view(const struct ux_policy *policy);
char *const *policy_caches(const struct ux_policy *policy);
char *const *policy_agents(const struct ux_policy *policy);

/* The ruling on the host's entry at PATH, which has MODE, if it is absent or unlisted. */
struct ux_ruling policy_on_lookup(const struct ux_policy *policy, const char *path, mode_t mode);

/* Whether a job sees all that is below PATH, as far as no protection hides it. */
bool policy_shows_all(const struct ux_policy *policy, const char *path);

/* Whether the paths in its file make sense in its workspace, as that is now. Described. */
int policy_check_paths(const struct ux_policy *policy);

/* The targets of its `volatile` statements, for volatiles_new(). Ends with NULL. */
const char *const *policy_volatiles(const struct ux_policy *policy);

/* Listing is refused only where the agent has no right at or below the directory. */
struct ux_ruling policy_on_listing(const struct ux_policy *policy, const char *path);

/* Whether PATH is a link that the rules were carried through, and so is safe to follow. */
bool policy_follows(const struct ux_policy *policy, const char *path);

/* Whether a rule, a default or a protection may refuse anything below PATH. */
bool policy_may_refuse(const struct ux_policy *policy, const char *path);

/* The syntax by which the logins in a file at PATH are blanked, if they are. */
enum login_syntax policy_syntax_at(const struct ux_policy *policy, const char *path);

/* Whether that may change for a file below a directory that moves. */
bool policy_move_alters_blanking(const struct ux_policy *policy, const char *from, const char *to);

/* Whether a link at PATH would decide where a start-up file is. */
bool policy_leads_to_startup(const struct ux_policy *policy, const char *path);

/* Whether a rule allows writing PATH, and has WORD in it. That is what lifts a protection. */
bool policy_lifts(const struct ux_policy *policy, const char *path, const char *word);
