/* Showing a running job's view on the host, writable: both ends of the method `attach`. */

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "control/reach.h"
#include "server/server.h"
#include "txn/mounts.h"
#include "ux/announce.h"
#include "workspace/workspace.h"

struct ux_guest {
    char *mountpoint, *source;
    int connection, announcer;
};

/* The session lasts as long as the client's connection, or until the job ends. */
static void detach(struct ux_rpc_call *call)
{
    const struct ux_server *server = call->context;

    if (server->guests)
        g_ptr_array_remove(server->guests, *(struct session **)call->reserved);
}

int server_on_attach(struct ux_rpc_call *call)
{
    const char *mountpoint = ux_json_get_bytes(call->params, "mountpoint");
    struct ux_server *server = call->context;
    struct session *session;

    if (server->mode != SERVER_JOB)
        return reach_refuse_busy(server->txn->record);
    if (!mountpoint || call->request.fd_count != 2)
        return ux_refuse(UX_USAGE, "attach takes a mount point and two descriptors");
    TRY(session_open(&(struct session_options){server->view, STAGE_WORKSPACE,
                                               .shows_foreign_owner = true, .host = server->session,
                                               .guest_mountpoint = mountpoint,
                                               .fd = fd_take(&call->request.fds[0])},
                     &session));
    session_set_helper(session, fd_take(&call->request.fds[1]));

    server->guests = server->guests ?: ux_list_of(session_close);
    g_ptr_array_add(server->guests, session);
    call->reserved = g_memdup2(&session, sizeof(struct session *));
    call->release = detach;
    return 0;
}

static bool is_mounted(const struct ux_guest *guest)
{
    g_autoptr(GHashTable) mounts = NULL;
    const struct mount *mount =
        mounts_read(&mounts) == 0 ? g_hash_table_lookup(mounts, guest->mountpoint) : NULL;

    return mount && strcmp(mount->source, guest->source) == 0;
}

void ux_guest_close(struct ux_guest *guest)
{
    PRESERVE_ERROR();

    if (is_mounted(guest))
        session_unmount(guest->mountpoint, true);
    fd_close(&guest->announcer);
    fd_close(&guest->connection);
    g_free(guest->mountpoint);
    g_free(guest->source);
    g_free(guest);
}

/* This process keeps no descriptor of the mount, so that the mount fails if the job's server dies.
 */
int ux_guest_open(struct ux_workspace *workspace, const struct ux_server_options *options,
                  struct ux_guest **ret)
{
    g_autofree char *flags =
        g_strconcat(options->mount_options ?: "rw", ",noexec,nosuid,nodev", NULL);
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    int pair[2];

    TRY(server_check_mountpoint(workspace->store, options->mountpoint));
    TRY_AS(SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)), "cannot mount");
    AUTO_FD theirs = pair[1];
    OWNED(ux_guest)
    guest = NEW(ux_guest, g_strdup(options->mountpoint),
                txn_mount_source(options->name, workspace->store->workspace), -1, pair[0]);

    guest->connection = TRY(reach_job(workspace->store->path, options->name));
    AUTO_FD device = TRY(session_mount(&(struct session_options){
        .mountpoint = options->mountpoint, .source = guest->source, .mount_options = flags}));
    TRY(ux_rpc_call(guest->connection, "attach",
                    ux_json_object("mountpoint", options->mountpoint, NULL),
                    (int[]){device, theirs}, 2, &reply, &(json_t *){NULL}));
    *ret = g_steal_pointer(&guest);
    return 0;
}

void ux_guest_run(struct ux_guest *guest, int signals)
{
    AUTO_FD table = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    struct pollfd fds[] = {{signals, POLLIN}, {guest->announcer, POLLIN}, {table, POLLPRI}};

    for (bool goes_on = is_mounted(guest); goes_on;)
        goes_on = TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) > 0 && !fds[0].revents &&
                  (!fds[2].revents || is_mounted(guest)) &&
                  (!fds[1].revents || ux_announce_serve(guest->announcer, guest->mountpoint));
}
