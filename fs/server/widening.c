/* Giving a job that is running more rights, and noting what a later command brings into it. */

#include <fcntl.h>

#include "audit/writer.h"
#include "policy/policy_source.h"
#include "secrets/secret.h"
#include "server/server.h"
#include "txn/approval.h"
#include "ux/destinations.h"
#include "ux/mask.h"

static int put_record(struct ux_server *server)
{
    STORE_LOCK(server->store);

    return server_is_copy(server) ? 0 : record_put(server->store, server->txn->record);
}

int ux_server_record_allowance(struct ux_server *server, const char *action, const char *target,
                               const char *by)
{
    g_autofree char *what = g_strconcat(action, " ", target, NULL);

    return ux_audit_record(server->txn->audit, UX_EVENT_ALLOW, NULL,
                           ux_json_object("target", what, "by", by, NULL));
}

static int remove_marks(struct ux_server *server, marks_judge *is_over, void *context)
{
    return TRY_AS(audit_remove_marks(server->txn->audit, is_over, context),
                  "that is allowed now, but the earlier attempts still hold the commit");
}

static bool is_allowed_connection(void *rules, const struct ux_reason *reason)
{
    const enum ux_event_kind kind = ux_event_find(reason->action);

    return (kind == UX_EVENT_LOOKUP || kind == UX_EVENT_CONNECT) &&
           destinations_explain(rules, reason->target).verdict == UX_ALLOW;
}

int ux_server_note_connect(struct ux_server *server, const char *destination, GPtrArray *rules)
{
    char *const list[] = {(char *)destination, NULL};

    EACH (const struct net_rule, rule, ux_policy_destinations(server->txn->policy))
        if (!rule->is_default && ux_refuses(rule->ruling.verdict))
            g_ptr_array_add(rules, destinations_copy(rule));
    destinations_add_default(rules, "*", (struct ux_ruling){UX_DENY, NO_RULE_REASON});
    record_add_to_list(&server->txn->record->allowed, list);
    TRY(put_record(server));
    return remove_marks(server, is_allowed_connection, rules);
}

static bool is_allowed_read(void *policy, const struct ux_reason *reason)
{
    return ux_event_find(reason->action) == UX_EVENT_READ &&
           !ux_refuses(ux_policy_on_path(policy, UX_READ, reason->target, 0).verdict);
}

static int open_wider(struct ux_server *server, const char *path, GVariant **source,
                      struct ux_policy **ret)
{
    OWNED(record) record = record_copy(server->txn->record);
    struct ux_needs needs = server->needs;
    g_autoptr(GVariant) added = NULL;

    TRY(ux_policy_source_read(
        &(struct ux_policy_source_options){.reads = (char *[]){(char *)path, NULL}}, &added));
    TRY(policy_source_renew(record->policy_source, added, source));
    g_variant_unref(record->policy_source);
    record->policy_source = g_variant_ref(*source);
    TRY(approval_open_policy(server->store, record, ret));
    needs.scratch = record->given_up;
    ux_policy_confine(*ret, &needs);
    return 0;
}

int ux_server_allow_read(struct ux_server *server, const char *path, const char *by)
{
    g_autoptr(GVariant) source = NULL;
    OWNED(ux_policy) policy = NULL;
    struct txn *txn = server->txn;

    TRY(open_wider(server, path, &source, &policy));
    const struct ux_ruling ruling = ux_policy_on_path(
        policy, UX_READ, path, g_file_test(path, G_FILE_TEST_IS_DIR) ? UX_IS_DIRECTORY : 0);
    if (ux_refuses(ruling.verdict))
        return ux_remedy(
            ux_refuse(UX_NOT_ALLOWED, "the job's policy still refuses that: %s", ruling.reason),
            "a rule that refuses always wins; name the file itself, or change the rule and start "
            "the job again");
    TRY(ux_server_record_allowance(server, "read", path, by));
    g_variant_unref(txn->record->policy_source);
    txn->record->policy_source = g_steal_pointer(&source);
    TRY(put_record(server));

    server->old_policies = server->old_policies ?: ux_list_of(ux_policy_close);
    g_ptr_array_add(server->old_policies, txn->policy);
    txn->policy = g_steal_pointer(&policy);
    view_lock(server->view);
    view_widen(server->view, txn->policy, path);
    view_unlock(server->view);
    session_notify(server->session);
    return remove_marks(server, is_allowed_read, txn->policy);
}

/* The record is written when the job ends, or sooner for another reason. */
void ux_server_note_joined(struct ux_server *server, const char *directory, const char *command)
{
    g_autofree char *masked = ux_mask(command);

    ux_audit_note(server->txn->audit, &(struct ux_event){UX_EVENT_JOIN, directory, command});
    record_add_joined(server->txn->record, masked);
}

int ux_server_add_secrets(struct ux_server *server, char *const *secrets)
{
    char ***fingerprints = &server->txn->record->secrets;
    const unsigned before = g_strv_length(*fingerprints);

    ux_mask_variables(secrets);
    secrets_add_fingerprints(fingerprints, secrets);
    return g_strv_length(*fingerprints) > before ? put_record(server) : 0;
}

int ux_server_open_output(const struct ux_server *server, char **path)
{
    g_autofree char *stage = record_stage_path(server->store, server->txn->record->stage);

    *path = ux_path_join(stage, "output");
    return TRY_AS(SYS(open(*path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)),
                  "cannot open %s", *path);
}
