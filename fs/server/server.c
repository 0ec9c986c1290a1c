/* What all parts of a server share: its base, copying a stage, sealing its view, and closing it. */
#include "server/server.h"
#include "sys/mounts.h"
#include "ux/rpc.h"

int server_check_mountpoint(const struct store *store, const char *mountpoint)
{
    const char *hidden = ux_path_below(store->workspace, mountpoint) ? store->workspace
                         : ux_path_below(store->path, mountpoint)    ? store->path
                                                                     : NULL;
    g_autoptr(GHashTable) mounts = NULL;

    if (hidden)
        return ux_remedy(ux_refuse(-EINVAL, "a view on %s would hide %s", mountpoint, hidden),
                         "mount it on another directory, or use uxrun, which shows a job the view "
                         "at the workspace's own path");
    TRY(mounts_read(&mounts));

    const struct mount *mount = mounts_containing(mounts, mountpoint);
    if (mount && strcmp(mount->type, VIEW_FILESYSTEM) == 0)
        return ux_remedy(ux_refuse(-EBUSY, "a view is already mounted on %s", mount->path),
                         "unmount it with `uxfs unmount`, or name another mount point");
    return session_check_device();
}

int server_open_base(const struct txn *txn, const struct ux_server_options *job, struct base **ret)
{
    const char *const own[] = {txn->record->mountpoint, NULL};
    g_autoptr(GPtrArray) masked = g_ptr_array_new_null_terminated(1, NULL, true),
                         exposed = g_ptr_array_new_null_terminated(1, NULL, true);

    if (!job)
        return txn_open_base(txn, &(struct base_options){.masked = own}, ret);
    for (const char *const *path = job->exposed; *path; path++)
        g_ptr_array_add(exposed, (void *)*path);
    for (const char *const *path = job->masked; *path; path++) {
        GPtrArray *shown = ux_policy_shown_in(txn->policy, *path);

        if (!g_ptr_array_find_with_equal_func(shown, *path, g_str_equal, NULL))
            g_ptr_array_add(masked, (void *)*path);
        g_ptr_array_extend_and_steal(exposed, shown);
    }

    const struct base_options options = {
        .masked = UX_STRV(masked), .exposed = UX_STRV(exposed), .alias = job->alias};
    return txn_open_base(txn, &options, ret);
}

int server_copy_stage(struct store *store, const char *name, const char *mountpoint,
                      const struct txn *job, struct txn **ret)
{
    struct record *record = record_new(name);

    record_set_text(&record->mountpoint, mountpoint);
    if (job) {
        record->stage = job->record->stage;
        record->base = job->record->base;
        record_set_text(&record->parent, job->record->parent);
        record_set_text(&record->snapshot, job->record->snapshot);
        record_set_text(&record->gitdir, job->record->gitdir);
        record_set_list(&record->extras, job->record->extras);
        record->sources = job->record->sources ? g_variant_ref(job->record->sources) : NULL;
    }
    {
        STORE_LOCK(store);
        TRY(txn_begin_copy(store, record, true, ret));
    }
    return job ? TRY_AS(stage_copy(job->stage, STAGE_LATEST, (*ret)->stage),
                        "cannot copy the stage of %s", name)
               : 0;
}

const char *server_restart_remedy(const struct ux_server *server)
{
    return server_has_mountpoint(server) ? "unmount it, and mount it again"
                                         : "end the job with `uxfs stop`, and start it again";
}

int server_seal(struct ux_server *server, uint32_t *ret)
{
    const int r = view_seal(server->view, ret);

    if (r < 0 && server->has_failed)
        return ux_remedy(
            ux_refuse(-ENOTRECOVERABLE, "the view of %s cannot go on", server->txn->record->name),
            "%s", server_restart_remedy(server));
    if (r < 0)
        return store_fail(server->store, r, "the stage");
    txn_pin(server->txn, *ret);
    return 0;
}

const char *ux_server_name(const struct ux_server *server)
{
    return server->txn->record->name;
}

struct ux_loop *ux_server_loop(const struct ux_server *server)
{
    return server->loop;
}

uint64_t ux_server_requests(const struct ux_server *server)
{
    return server->session ? session_requests(server->session) : server->requests;
}

char *const *ux_server_extras(const struct ux_server *server)
{
    return server->txn->record->extras;
}

bool ux_server_met_limit(const struct ux_server *server)
{
    return server->met_limit;
}

bool ux_server_is_resumed(const struct ux_server *server)
{
    return !server_is_copy(server) && server->before->state != TXN_NEW;
}

bool ux_server_has_staged(struct ux_server *server, const char *path)
{
    view_lock(server->view);
    bool staged = view_has_staged(server->view, path);
    view_unlock(server->view);
    return staged;
}

void server_settle_caches(struct ux_server *server)
{
    session_catch_up(server->session);
    if (server_has_mountpoint(server))
        session_await_events(server->session);
}

void server_flush_mappings(struct ux_server *server)
{
    if (!server_has_mountpoint(server)) {
        session_flush_mappings(server->session);
        return;
    }
    view_lock(server->view);
    view_notice_files(server->view);
    view_unlock(server->view);
    session_notify(server->session);
}

void ux_server_checkpoint(struct ux_server *server)
{
    uint32_t unpinned;

    view_lock(server->view);
    view_seal(server->view, &unpinned);
    view_unlock(server->view);
}

void ux_server_catch_up(struct ux_server *server)
{
    session_catch_up(server->session);
}

void ux_server_close(struct ux_server *server)
{
    ux_loop_remove(&server->unmounted);
    ux_loop_remove(&server->refresh);
    g_clear_pointer(&server->guests, g_ptr_array_unref);
    if (server->session)
        session_stop(server->session);
    view_close(server->view);
    session_close(server->session);
    g_clear_pointer(&server->control, ux_rpc_close);
    txn_free(server->txn);
    reading_free(server->original);
    g_clear_pointer(&server->old_policies, g_ptr_array_unref);
    record_free(server->before);
    ux_missed_clear(&server->missed);
    if (server->past)
        server->past->free(server->past);
    ux_loop_free(server->loop);
    g_free(server);
}
