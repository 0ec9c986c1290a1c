/* A savepoint is a pin on a generation, so making one copies nothing. */
#include <string.h>

#include "audit/trail.h"
#include "daemon/control.h"
#include "daemon/server.h"

enum {
    LONGEST_LABEL = 200
};

static void note(struct ux_trail *trail, const char *kind, const char *label)
{
    json_t *fields = json_object();

    ux_json_set_bytes(fields, "target", label);
    trail_add(trail, kind, fields);
    if (trail_flush(trail, true) < 0)
        g_message("%s", ux_error()->message);
}

static int mark(struct txn *txn, const char *label, uint32_t generation)
{
    STORE_LOCK(txn->store);
    record_add_savepoint(txn->record, label, generation);
    TRY(record_put(txn->store, txn->record));
    TRY(txn_load_pins(txn));
    note(txn->trail, "savepoint", label);
    return 0;
}

static int find(const struct record *record, const char *label, const struct savepoint **ret)
{
    *ret = record_find_savepoint(record, label);
    if (*ret)
        return 0;
    return ux_remedy(ux_refuse(-ENOENT, "%s has no savepoint '%.200s'", record->name, label),
                     "`uxfs status %s` lists those that it has", record->name);
}

static int rewind_to(struct txn *txn, const struct savepoint *savepoint, uint64_t *dropped)
{
    TRY(txn_rewind(txn, savepoint, "rewind", dropped));
    note(txn->trail, "rewind", savepoint->label);
    return 0;
}

int savepoint_serve_mark(struct ux_server *server, const char *label)
{
    uint32_t generation;

    server_flush_mappings(server);
    view_lock(server->view);
    int r = server_seal(server, &generation);
    view_unlock(server->view);
    TRY(r);
    r = mark(server->txn, label, generation);
    if (r == 0) /* otherwise the record has it all the same, and may be written later */
        txn_unpin(server->txn, generation);
    return r;
}

/* Once the stage may have changed, the view must follow it, whatever else has failed. */
static int rewind_view(struct ux_server *server, const struct savepoint *savepoint,
                       uint64_t *dropped)
{
    uint32_t generation;

    view_rebase_begin(server->view);
    /* On a full disk, what cannot be written is lost with the rest. */
    int r = server_seal(server, &generation);
    if (r == 0)
        txn_unpin(server->txn, generation);
    else
        TRY(r == -ENOSPC ? 0 : r);
    TRY(store_lock(server->store));
    r = rewind_to(server->txn, savepoint, dropped);
    store_unlock(server->store); /* a reload may list remotes */

    const struct ux_error cause = *ux_error();
    const int reloaded = r < 0 ? r : view_reload(server->view, NULL, server->txn->stage, false);
    if (reloaded == 0)
        return 0;
    view_fail(server->view, reloaded);
    *ux_error() = cause;
    return ux_remedy(r < 0 ? r : store_fail(server->store, reloaded, "the stage"),
                     "unmount the view, and rewind again");
}

int savepoint_serve_rewind(struct ux_server *server, const char *label, uint64_t *dropped)
{
    const struct savepoint *savepoint;

    if (!server->mounted)
        return ux_remedy(transaction_refuse_busy(server->txn->record), "wait for that job to end");
    TRY(find(server->txn->record, label, &savepoint));
    server_flush_mappings(server);
    if (!server->txn->record->sources) /* as in rotation.c */
        TRY(store_lock(server->store));
    view_lock(server->view);
    int r = rewind_view(server, savepoint, dropped);
    view_unlock(server->view);
    store_unlock(server->store);
    session_notify(server->session);
    return r;
}

/* Unless its server has done OP, the transaction is left claimed and open. */
static int reach(struct ux_workspace *workspace, const char *name, const char *op,
                 const char *label, struct reached *reached)
{
    if (!*label || strlen(label) > LONGEST_LABEL || !g_utf8_validate(label, -1, NULL))
        return ux_remedy(
            ux_refuse(-EINVAL, "a label is from 1 to %d bytes of UTF-8", LONGEST_LABEL),
            "give one such as step-3");
    TRY(transaction_reach(workspace->store, name,
                          g_variant_new_parsed("{'op': <%s>, 'label': <%^ay>}", op, label),
                          reached));
    if (reached->reply)
        return 0;
    reached->txn->trail = trail_new(workspace->store, reached->txn->record);
    return reach_open(reached);
}

int ux_transaction_savepoint(struct ux_workspace *workspace, const char *name, const char *label)
{
    AUTO(reached_clear) struct reached reached = {.connection = -1};
    uint32_t generation;

    TRY(reach(workspace, name, "savepoint", label, &reached));
    if (reached.reply)
        return 0;
    TRY(txn_newest_generation(reached.txn, &generation));
    return mark(reached.txn, label, generation);
}

int ux_transaction_rewind(struct ux_workspace *workspace, const char *name, const char *label,
                          uint64_t *dropped)
{
    AUTO(reached_clear) struct reached reached = {.connection = -1};
    const struct savepoint *savepoint;

    *dropped = 0;
    TRY(reach(workspace, name, "rewind", label, &reached));
    STORE_LOCK(workspace->store);
    if (reached.reply) {
        g_variant_lookup(reached.reply, "dropped", "t", dropped);
    } else {
        TRY(find(reached.txn->record, label, &savepoint));
        TRY(txn_verify(reached.txn, STAGE_LATEST));
        TRY(rewind_to(reached.txn, savepoint, dropped));
    }
    reached_clear(&reached);
    trash_tidy(workspace->store, dropped);
    return 0;
}
