/* A served transaction's policy, audit writer and review. */
#include "audit/writer.h"
#include "diff/derived.h"
#include "persist/persist.h"
#include "policy/policy_source.h"
#include "server/server.h"
#include "store/marks.h"
#include "txn/approval.h"

static int confine(struct ux_server *server, const struct ux_server_options *options)
{
    struct ux_needs needs = server->needs = options->needs;
    struct txn *txn = server->txn;

    needs.scratch = txn->record->given_up;
    ux_policy_confine(txn->policy, &needs);
    return persist_prepare(txn->store, txn->record, txn->policy);
}

int server_attach_policy(struct ux_server *server, const struct ux_server_options *options)
{
    struct record *record = server->txn->record;

    if (options->policy_source) {
        GVariant *renewed;
        TRY(policy_source_renew(record->policy_source, options->policy_source, &renewed));
        g_clear_pointer(&record->policy_source, g_variant_unref);
        record->policy_source = renewed;
        TRY(policy_source_remember(renewed));
    }
    if (record->policy_source) /* without a policy, a view refuses and records nothing */
        TRY(approval_open_policy(server->store, record, &server->txn->policy));
    if (options->policy_source && policy_source_has_file(options->policy_source))
        TRY(policy_check_paths(server->txn->policy));
    if (!server_has_mountpoint(server))
        TRY(confine(server, options));
    server->txn->audit = audit_new_writer(server->store, record);
    return 0;
}

/* A mount proceeds even if the log cannot be written, since it may be how the user makes room. */
int server_begin_audit(struct ux_server *server, const struct ux_server_options *options)
{
    if (server->mode == SERVER_FOLLOWING || server->mode == SERVER_PAST)
        return 0;
    GVariant *source = server->txn->record->policy_source;
    json_t *fields = source ? policy_source_describe(source) : json_object();

    if (server_has_mountpoint(server))
        ux_json_set_bytes(fields, "mountpoint", options->mountpoint);
    if (server->mode == SERVER_TRIAL)
        json_object_set_new(fields, "detail", json_string("trial"));
    int r = audit_begin_run(server->txn->audit, options->command, fields);
    return server_has_mountpoint(server) ? 0 : r;
}

const struct ux_policy *ux_server_policy(const struct ux_server *server)
{
    return server->txn->policy;
}

struct ux_audit *ux_server_audit(const struct ux_server *server)
{
    return server->txn->audit;
}

void ux_server_join_init(struct ux_server *server, int directory, int announcer)
{
    session_set_helper(server->session, announcer);
    view_lock(server->view);
    view_set_proc_directory(server->view, directory);
    view_unlock(server->view);
}

void ux_server_observe(struct ux_server *server, ux_change_observer *observe, void *context)
{
    session_observe(server->session, observe, context);
}

int ux_server_hold_unfinished(struct ux_server *server, const char *path, const char *reason)
{
    const struct record *record = server->txn->record;
    g_autofree char *stage = record_stage_path(server->store, record->stage);
    uint32_t after = server->start.generation;

    EACH (const struct savepoint, savepoint, record->savepoints)
        after = MAX(after, savepoint->generation);
    return TRY_AS(marks_add_unfinished(stage, after, path, reason),
                  "cannot record in %s that %s is unfinished", stage, path);
}

bool ux_server_is_violated(const struct ux_server *server)
{
    return audit_is_violated(server->txn->audit);
}

int ux_server_review(struct ux_server *server, bool waits, struct ux_review *ret)
{
    OWNED(reading) reading = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(reading_open(server->txn, STAGE_LATEST, false, &reading));
    TRY(reading_effect(&reading, &changes));
    return approval_review(server->txn, changes, waits, ret);
}

int ux_server_save_persistent(struct ux_server *server, bool is_held)
{
    return server_is_copy(server) ? 0 : approval_save_persistent(server->txn, NULL, is_held);
}

struct ux_missed ux_server_take_missed(struct ux_server *server)
{
    const struct ux_missed missed = server->missed;

    server->missed = (struct ux_missed){0};
    return missed;
}

bool ux_server_has_agent(const struct ux_server *server)
{
    return *server->txn->record->agents;
}

const char *ux_server_find_work(const struct ux_server *server, GPtrArray *paths)
{
    OWNED(derived) derived = derived_new(server->store->workspace);

    EACH (const char, path, paths)
        if (!derived_is_byproduct(derived, path))
            return path;
    return NULL;
}
