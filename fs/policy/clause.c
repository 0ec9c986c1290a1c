/* Clauses, and the two ways in which one cancels another: exceptions and exemptions. */
#include "policy/internal.h"

struct clause *clause_add(struct ux_policy *policy, struct clause clause)
{
    g_ptr_array_add(policy->clauses, g_memdup2(&clause, sizeof clause));
    return policy->clauses->pdata[policy->clauses->len - 1];
}

/* A removal moves the later elements, so the search starts again after each. */
void clause_apply_exceptions(GPtrArray *found)
{
    for (unsigned i = 0; i < found->len;) {
        const struct clause *rule = ((const struct clause *)found->pdata[i++])->excepts;

        if (!rule)
            continue;
        g_ptr_array_remove_index(found, i - 1);
        while (g_ptr_array_remove(found, (void *)rule))
            continue;
        i = 0;
    }
}

bool clause_is_exempted(const struct clause *protection, GPtrArray *found)
{
    EACH (const struct clause, clause, found)
        if (ux_is_built_in(protection->ruling) && ux_is_built_in(clause->ruling) &&
            clause->ruling.verdict == UX_ALLOW && clause->ruling.manner == UX_PLAINLY &&
            clause->action == protection->action && clause->target == protection->target)
            return true;
    return false;
}
