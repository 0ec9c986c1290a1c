/*
 * A trial runs on a copy of a sealed stage. The copy has no record, so nothing can commit it, and
 * it is swept as soon as its lock is gone, however that comes about.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "daemon/server.h"

int trial_new_stage(struct ux_server *server, const char *snapshot)
{
    AUTO(catalog_edit_clear) struct catalog_edit unused = {0};
    struct record *record = server->record;

    server->is_unrecorded = true;
    TRY(lifecycle_new_stage(server->store, record, true, &unused, &server->stage));
    g_free(record->snapshot);
    record->snapshot = g_strdup(snapshot);

    g_autofree char *path = record_stage_path(server->store, record->stage);
    server->claim =
        TRY_AS(SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), "cannot open %s", path);
    return TRY_AS(SYS(flock(server->claim, LOCK_EX)), "cannot lock %s", path);
}

char *trial_snapshot_of(const struct record *original)
{
    return *original->snapshot
               ? g_strdup_printf("../%" PRIu64 "/%s", original->stage, original->snapshot)
               : g_strdup("");
}

int trial_begin(struct ux_server *server, struct ux_workspace *workspace, const char *name)
{
    struct stage_counters counters = {0};

    TRY(transaction_read(workspace, name, false, &server->original));
    server->record = g_steal_pointer(&server->original->record);

    g_autofree char *snapshot = trial_snapshot_of(server->record);
    {
        STORE_LOCK(server->store);
        TRY(trial_new_stage(server, snapshot));
    }
    TRY_AS(stage_copy(server->original->stage, server->original->image->generation, server->stage)
               ?: stage_counters(server->stage, &counters),
           "cannot copy the stage of %s", name);
    server->start = counters.generation;
    return 0;
}

int trial_end(struct ux_server *server)
{
    STORE_LOCK(server->store);
    fd_close(&server->claim);
    fd_close(&server->hold);
    sweep_stages(server->store);
    return 0;
}
