#include "server/past.h"

#include "server/server.h"

static int begin_copy(struct ux_server *server, const char *name, const char *mountpoint)
{
    STORE_LOCK(server->store);
    struct record *record = record_new(name);

    record_set_text(&record->mountpoint, mountpoint);
    return txn_begin_copy(server->store, record, true, &server->txn);
}

int server_open_past(struct ux_workspace *workspace, const char *name, struct source_tree *tree,
                     const struct ux_server_options *given, struct ux_server **ret)
{
    g_autofree char *flags = g_strconcat(given->mount_options ?: "ro", ",ro", NULL);
    const struct ux_server_options options = {.mountpoint = given->mountpoint,
                                              .mount_options = flags};
    OWNED(ux_server) server = NULL;
    const int r = server_new(workspace, SERVER_PAST, &options, &server);

    if (r < 0) {
        tree->free(tree);
        return r;
    }
    server->past = tree;
    TRY(begin_copy(server, name, options.mountpoint));
    TRY(server_attach_policy(server, &options));
    TRY(server_open_view(server, &options));
    *ret = g_steal_pointer(&server);
    return 0;
}
