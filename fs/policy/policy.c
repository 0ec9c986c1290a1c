/* Simple queries on a compiled policy. Those that have to match a path are in judge.c. */
#include "policy/internal.h"

int policy_check_persistent(const struct ux_policy *policy)
{
    if (!policy->keep_overlap)
        return 0;
    return ux_remedy(ux_refuse(-EINVAL, "%s: it overlaps the workspace %s", policy->keep_overlap,
                               policy->workspace),
                     "what commits cannot be kept: name another path, or another workspace");
}

int policy_check_paths(const struct ux_policy *policy)
{
    return target_check_document(policy->documents->pdata[0], policy->workspace);
}

const char *const *policy_persistent_paths(const struct ux_policy *policy)
{
    return UX_STRV(policy->persistent);
}

const char *const *policy_volatiles(const struct ux_policy *policy)
{
    return UX_STRV(policy->volatiles);
}

const char *policy_persistent_root(const struct ux_policy *policy)
{
    return policy->persistent_root;
}

GPtrArray *ux_policy_destinations(const struct ux_policy *policy)
{
    return policy->destinations;
}

bool ux_policy_limits(const struct ux_policy *policy, enum ux_action action)
{
    return policy->limited & 1 << action;
}

const struct home_job *policy_home_job(const struct ux_policy *policy)
{
    return &policy->view;
}

char *const *policy_caches(const struct ux_policy *policy)
{
    return policy->caches;
}

char *const *policy_agents(const struct ux_policy *policy)
{
    return policy->agents;
}

bool policy_follows(const struct ux_policy *policy, const char *path)
{
    const char *target = g_hash_table_lookup(policy->links, path);
    return target && *target;
}
