/*
 * A trial runs on a copy of a sealed stage. The copy has no record, so nothing can commit it, and
 * it is swept as soon as its lock is gone, however that comes about.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "daemon/server.h"

int trial_begin(struct ux_server *server, struct ux_workspace *workspace, const char *name)
{
    AUTO(catalog_edit_clear) struct catalog_edit unused = {0};
    struct store *store = server->store;

    TRY(transaction_read(workspace, name, false, &server->original));
    server->record = g_steal_pointer(&server->original->record);

    struct record *record = server->record;
    g_autofree char *snapshot =
        *record->snapshot ? g_strdup_printf("../%" PRIu64 "/%s", record->stage, record->snapshot)
                          : g_strdup("");
    {
        STORE_LOCK(store);
        TRY(lifecycle_new_stage(store, record, true, &unused, &server->stage));
        g_autofree char *path = record_stage_path(store, record->stage);
        server->claim =
            TRY_AS(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", path);
        TRY_AS(SYS(flock(server->claim, LOCK_EX)), "cannot lock %s", path);
    }
    g_free(record->snapshot);
    record->snapshot = g_steal_pointer(&snapshot);
    return TRY_AS(
        stage_copy(server->original->stage, server->original->image->generation, server->stage),
        "cannot copy the stage of %s", name);
}

int trial_end(struct ux_server *server)
{
    STORE_LOCK(server->store);
    fd_close(&server->claim);
    sweep_stages(server->store);
    return 0;
}
