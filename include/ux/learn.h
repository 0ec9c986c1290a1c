/* The smallest policy that would have allowed a transaction's runs. Errors are described. */
#pragma once

struct ux_learnt {
    char *text;       /* the policy, for g_free(). It is safe to print on a terminal */
    unsigned widened; /* how many of its rules are for what was refused or held */
};

/* Learns the policy of the transaction NAME from the audit log in STORE, WORKSPACE's store. */
int ux_policy_learn(const char *store, const char *workspace, const char *name,
                    struct ux_learnt *ret);
