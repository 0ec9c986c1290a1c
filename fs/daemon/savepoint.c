/* A savepoint is a generation that is held for as long as the stage lasts, so making one copies
 * nothing. */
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

static int mark(struct store *store, struct record *record, struct ux_trail *trail,
                const char *label, uint32_t generation)
{
    STORE_LOCK(store);
    record_add_savepoint(record, label, generation);
    TRY(record_put(store, record));
    note(trail, "savepoint", label);
    return 0;
}

/* The later savepoints go first, so that no crash leaves one whose rows are gone. */
static int rewind_stage(const struct claimed *claimed, struct record *record, const char *label)
{
    const struct savepoint *savepoint = record_find_savepoint(record, label);

    if (!savepoint)
        return ux_remedy(ux_refuse(-ENOENT, "%s has no savepoint '%.200s'", record->name, label),
                         "`uxfs status %s` lists those that it has", record->name);

    const uint32_t generation = savepoint->generation;
    if (record_rewind(record, savepoint))
        TRY(record_put(claimed->store, record));
    int r = stage_rewind(claimed->stage, generation);
    if (r < 0)
        return store_fail(claimed->store, r, "the stage");
    note(claimed->trail, "rewind", label);
    return 0;
}

int savepoint_serve_mark(struct ux_server *server, const char *label)
{
    uint32_t generation;

    server_flush_mappings(server);
    view_lock(server->view);
    int r = view_seal(server->view, &generation);
    view_unlock(server->view);
    return r < 0 ? store_fail(server->store, r, "the stage")
                 : mark(server->store, server->record, server->trail, label, generation);
}

/* Once rows may be gone, the view must follow the stage, whatever else has failed. */
static int rewind_view(struct ux_server *server, const char *label)
{
    const struct claimed claimed = server_claimed(server);

    view_rebase_begin(server->view);
    int r = rewind_stage(&claimed, server->record, label);
    if (r == -ENOENT)
        return r;

    const struct ux_error cause = *ux_error();
    int reloaded = r < 0 ? r : view_reload(server->view, NULL, server->stage, false);
    view_hold(server->view, record_newest_savepoint(server->record));
    if (reloaded == 0)
        return 0;
    view_fail(server->view, reloaded);
    *ux_error() = cause;
    return ux_remedy(r < 0 ? r : store_fail(server->store, reloaded, "the stage"),
                     "unmount the view, and rewind again");
}

int savepoint_serve_rewind(struct ux_server *server, const char *label)
{
    if (!server->mounted)
        return ux_remedy(transaction_refuse_busy(server->record), "wait for that job to end");
    server_flush_mappings(server);
    TRY(store_lock(server->store));
    view_lock(server->view);
    int r = rewind_view(server, label);
    view_unlock(server->view);
    store_unlock(server->store);
    session_notify(server->session);
    return r;
}

static int act(struct ux_workspace *workspace, const char *name, const char *op, const char *label)
{
    AUTO(reached_clear) struct reached reached = {.fd = -1};
    struct store *store = workspace->store;
    struct stage_counters counters;
    OWNED(stage) stage = NULL;

    if (!*label || strlen(label) > LONGEST_LABEL || !g_utf8_validate(label, -1, NULL))
        return ux_remedy(
            ux_refuse(-EINVAL, "a label is from 1 to %d bytes of UTF-8", LONGEST_LABEL),
            "give one such as step-3");
    TRY(transaction_reach(store, name, true,
                          g_variant_new_parsed("{'op': <%s>, 'label': <%^ay>}", op, label),
                          &reached));
    if (reached.reply)
        return 0;
    TRY(transaction_check_recovered(reached.record));
    TRY(lifecycle_open_stage(store, reached.record, &stage));

    OWNED(ux_trail) trail = trail_new(store, reached.record);
    if (strcmp(op, "rewind") == 0) {
        STORE_LOCK(store);
        return rewind_stage(&(struct claimed){store, reached.record, stage, NULL, trail},
                            reached.record, label);
    }
    TRY_AS(stage_counters(stage, &counters), "cannot read the stage of %s", name);
    return mark(store, reached.record, trail, label,
                MAX(counters.generation, record_newest_savepoint(reached.record)));
}

int ux_transaction_savepoint(struct ux_workspace *workspace, const char *name, const char *label)
{
    return act(workspace, name, "savepoint", label);
}

int ux_transaction_rewind(struct ux_workspace *workspace, const char *name, const char *label)
{
    return act(workspace, name, "rewind", label);
}
