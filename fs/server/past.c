#include "server/past.h"

#include "server/server.h"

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
    TRY(server_copy_stage(server->store, name, options.mountpoint, NULL, &server->txn));
    TRY(server_attach_policy(server, &options));
    TRY(server_open_view(server, &options));
    *ret = g_steal_pointer(&server);
    return 0;
}
