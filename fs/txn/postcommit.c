/* Recording, at the commit point, the host actions and the verification that are to follow. */
#include "policy/policy_source.h"
#include "txn/commit.h"

GPtrArray *txn_list_host_actions(const struct record *record,
                                 const struct ux_postcommit_plan *after_commit)
{
    GPtrArray *host_actions = ux_host_actions_new();

    if (record)
        EACH (const struct ux_host_action, action, record->host_actions)
            if (ux_host_action_is_install(action) || !after_commit->skips_queue)
                ux_host_actions_add(host_actions, action);
    EACH (const struct ux_host_action, action, after_commit->host_actions)
        if (!ux_host_actions_have(host_actions, action))
            ux_host_actions_add(host_actions, action);
    return host_actions;
}

void txn_record_postcommit(const struct record *record,
                           const struct ux_postcommit_plan *after_commit,
                           const struct commit_hooks *hooks, uint64_t revision)
{
    GPtrArray *host_actions = hooks->host_actions;

    if (after_commit->task &&
        (host_actions->len > 0 || after_commit->verify || after_commit->is_final))
        catalog_set(
            hooks->edit, CATALOG_POSTCOMMIT_TASK, catalog_number(after_commit->task).text,
            host_actions->len == 0 && !after_commit->verify
                ? NULL
                : g_variant_new_parsed("{'id': <%t>, 'revision': <%t>, 'final': <%b>, "
                                       "'transaction': <%s>, 'agent': <%s>, 'errands': <%*>, "
                                       "'verify': <%^ay>, 'variables': <%^ay>}",
                                       after_commit->task, revision, after_commit->is_final,
                                       record->name, policy_source_agent(record->policy_source),
                                       host_actions_encode(host_actions),
                                       after_commit->verify ?: "", after_commit->variables ?: ""));
}
