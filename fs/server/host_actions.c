/* The host actions that a job asks for. */
#include "policy/policy_source.h"
#include "server/server.h"

GPtrArray *ux_server_host_actions(const struct ux_server *server)
{
    return server->txn->record->host_actions;
}

bool ux_server_has_work(const struct ux_server *server)
{
    return server->has_work || server->txn->record->host_actions->len > 0;
}

const char *ux_server_agent(const struct ux_server *server)
{
    return policy_source_agent(server->txn->record->policy_source);
}

int ux_server_add_host_action(struct ux_server *server, const struct ux_host_action *action)
{
    struct record *record = server->txn->record;
    struct catalog_edit edit = {0};

    STORE_LOCK(server->store);
    ux_host_actions_add(record->host_actions, action);
    record_set(&edit, record);
    if (ux_host_action_is_install(action))
        catalog_set(&edit, CATALOG_INSTALL, action->ticket,
                    g_variant_new_parsed(
                        "{'transaction': <%s>, 'agent': <%s>, 'package': <%s>, 'ticket': <%s>}",
                        record->name, ux_server_agent(server), action->target, action->ticket));

    const int r = catalog_write(server->store, &edit);
    if (r < 0)
        record_forget_host_actions(record, record->host_actions->len - 1);
    return r;
}

/*
 * The install stays in the transaction's list, since savepoints count its entries. It is skipped
 * there because the catalog has no record of it.
 */
int ux_server_remove_install(struct ux_server *server, const char *ticket)
{
    STORE_LOCK(server->store);
    return catalog_put(server->store, CATALOG_INSTALL, ticket, NULL);
}
