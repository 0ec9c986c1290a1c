/* The smallest policy that would have allowed a transaction's runs. Errors are described. */
#pragma once

struct ux_learnt {
    char *text;       /* for g_free(). It is safe for a terminal */
    unsigned widened; /* how many of its rules are for what was refused or held */
};

/* From the audit log in STORE, which is WORKSPACE's. */
int ux_policy_learn(const char *store, const char *workspace, const char *name,
                    struct ux_learnt *ret);
